"""The YAML at the top of a Markdown file. Not for a hook's ordinary path."""

import json
import re
from typing import Any

import yaml

from ember_core.errors import EmberError
from ember_core.text.limits import check_limit

MAX_CHARACTERS = 2**16
_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.S | re.M)
_PLAIN_VALUE = re.compile(r"""^([\w-]+:[ \t]+|[ \t]*- )([^\s"'\[{|>].*)$""", re.M)
_BARE_GLOB = re.compile(r"(?<=[\[,])\s*(\*[^\s,\[\]\"']*)(?=\s*[,\]])")


class _Loader(yaml.BaseLoader):
    """Every value is text, so `no` and `1.10` stay as written. Aliases could blow a small file up."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="a value that starts with * needs quotes")
        return super().compose_node(parent, index)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """A text's fields, with keys in lower case and without the empty ones, and the text after them."""
    block = _BLOCK.match(text)
    if not block:
        return {}, text
    check_limit("The front matter", len(block[1]), MAX_CHARACTERS)
    fields = _load(block[1]) or {}
    if not isinstance(fields, dict):
        raise EmberError("The front matter is not lines of `key: value`.")
    given = {key.lower(): value for key, value in fields.items() if value not in ("", "null", "~", [])}
    return given, text[block.end() :]


def _load(source: str) -> object:
    """The clients accept `globs: *.ts` and `description: Use: this`, which YAML wants in quotes."""
    quoted = _BARE_GLOB.sub(r'"\1"', source) if ": [" in source else source
    quoted = _PLAIN_VALUE.sub(lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False), quoted)
    problems = []
    for attempt in (source, quoted):
        try:
            return yaml.load(attempt, _Loader)
        except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
            problems.append(getattr(error, "problem", None) or "it cannot be parsed")
    raise EmberError(f"The front matter is not valid YAML: {problems[0]}.")
