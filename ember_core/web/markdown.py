"""Markdown as data. The page builds elements from it, and never parses markup."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

MAX_PARSED = 50_000  # characters; a longer text is a pasted log, and is left as it is

Node = str | dict[str, Any]  # text, or {"tag", "children"} with `href` for a link and `start` for a list

_PARSER = MarkdownIt("js-default")  # tables and strikethrough; HTML stays text


def parsed(text: str) -> list[Node]:
    if len(text) > MAX_PARSED:
        return [{"tag": "p", "children": [text]}]
    return _children(SyntaxTreeNode(_PARSER.parse(text)))


def _children(node: SyntaxTreeNode) -> list[Node]:
    return [each for child in node.children for each in _nodes(child)]


def _nodes(node: SyntaxTreeNode) -> list[Node]:
    if node.type in ("text", "softbreak", "hardbreak"):
        return [node.content if node.type == "text" else "\n"]
    if node.type in ("fence", "code_block", "code_inline"):
        tag = "code" if node.type == "code_inline" else "pre"
        return [{"tag": tag, "children": [node.content.removesuffix("\n")]}]
    if node.type in ("link", "image"):  # an image would be fetched, so it is only linked to
        return _link(str(node.attrs.get("href", node.attrs.get("src"))), _children(node))
    if node.type == "inline" or node.hidden:
        return _children(node)
    start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
    return [{"tag": node.tag, "children": _children(node), **start}]


def _link(address: str, label: list[Node]) -> list[Node]:
    if address.lower().startswith(("https://", "http://")):
        return [{"tag": "a", "href": address, "children": label or [address]}]
    return [*label, f" ({address})"]
