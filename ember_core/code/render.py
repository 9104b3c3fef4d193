"""The views as compact plain text, for a terminal or an agent."""

from __future__ import annotations

import posixpath
import textwrap
from collections.abc import Iterator

from ember_core.code import views
from ember_core.text.clean import counted, listed

_SHORT_FOLDER = 16  # characters; a longer one that all key files share is said once
_NAMED_PATHS = 3  # for each reason that files are left out


def named(kind: str, symbol: str | None) -> str:
    return (symbol if kind == "text" else f"{kind} {symbol}") if symbol else ""


def hit_with_source(hit: views.Found) -> str:
    is_cut = hit["full_start"] < hit["start_line"] or hit["end_line"] < hit["full_end"]
    extent = f"(lines {hit['full_start']}-{hit['full_end']})" if is_cut else None
    head = "  ".join(
        filter(None, [f"{hit['path']}:{hit['line']}", named(hit["kind"], hit["symbol"]), extent])
    )
    return "\n".join(filter(None, [head, hit["summary"], numbered(hit["text"], hit["start_line"])]))


def numbered(text: str, start: int) -> str:
    """Source with line numbers, less the indentation that all lines share."""
    lines = textwrap.dedent(text).split("\n")
    width = len(str(start + len(lines) - 1))
    return "\n".join(f"{number:>{width + 2}}  {line}".rstrip() for number, line in enumerate(lines, start))


def answer(report: views.Answered) -> str:
    sources = [f"[{source['number']}] {hit_with_source(source)}" for source in report["sources"]]
    return "\n\n".join(filter(None, [report["answer"], report["notice"], *sources]))


def code_map(report: views.CodeMap) -> str:
    place = report["root"] if report["path"] == "." else report["path"]
    extent = f"{counted(report['files'], 'file')}, {counted(report['lines'], 'line')}"
    lines = [with_summary(f"{place[-200:]}: {extent}", report["summary"])]
    lines += [report["about"]] if report["about"] and not report["summary"] else []
    total = sum(each["lines"] for each in report["languages"])
    shares = [f"{each['language']} {each['lines'] / total:.0%}" for each in report["languages"]]
    lines += [f"Languages: {', '.join(shares)}"] if shares else []
    lines += _section("Entry points", [f"{each['path']}: {each['why']}" for each in report["entry_points"]])
    lines += _section("Folders (files)", list(_folders(report["directories"])))
    files = report["key_files"]
    shared = posixpath.commonpath([posixpath.dirname(each["path"]) for each in files] or [""])
    shared = f"{shared}/" if len(shared) > _SHORT_FOLDER else ""
    title = f"Key files{shared and ' in '}{shared} (files that use them)"
    lines += _section(title, [_key_file(each).removeprefix(shared) for each in files])
    return "\n".join(lines)


def _folders(folders: list[views.Directory]) -> Iterator[str]:
    """Each outermost folder, followed by those that are listed inside it."""
    for outer in folders:
        if not any(outer["path"].startswith(f"{each['path']}/") for each in folders):
            for each in folders:
                if f"{each['path']}/".startswith(f"{outer['path']}/"):
                    indent = "" if each is outer else "  "
                    yield with_summary(f"{indent}{each['path']}/ ({each['files']})", each["summary"])


def _key_file(file: views.KeyFile) -> str:
    names = ", ".join(symbol["name"] for symbol in file["symbols"])
    names = "" if file["path"].rpartition("/")[2].startswith(f"{names}.") else names
    return with_summary(f"{file['path']} ({file['referenced_by']}){names and ': '}{names}", file["summary"])


def with_summary(line: str, summary: str | None) -> str:
    return f"{line} - {summary}" if summary else line


def _section(title: str, entries: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {entry}" for entry in entries)] if entries else []


def decisions(found: list[views.Decision]) -> str:
    blocks = [
        f"{each['path']}  {each['title']}" if each["source"] == "document" else _commit(each)
        for each in found
    ]
    texts = [
        f"{head}\n{textwrap.indent(each['text'], '  ')}".rstrip()
        for head, each in zip(blocks, found, strict=True)
    ]
    return "\n\n".join(texts) or "No decision record, and no commit that gives a reason, was found."


def _commit(commit: views.ListedCommit) -> str:
    return f"{commit['commit'][:8]}  {commit['date'][:10]}  {commit['author']}  {commit['title']}"


def _files(commit: views.ListedCommit) -> str:
    more = commit["file_count"] - 5
    return ", ".join(commit["files"][:5]) + (f" and {more:,} more" if more > 0 else "")


def changes(report: views.RecentChanges) -> str:
    if not report["commits"] and not report["uncommitted"]:
        return "There is no git history here."
    lines = [f"Branch: {report['branch'] or 'none'}"]
    lines += [f"Uncommitted: {listed(report['uncommitted'], 15)}"] if report["uncommitted"] else []
    lines += _section("Commits", [f"{_commit(c)}\n    {_files(c)}".rstrip() for c in report["commits"]])
    lines += _section(
        "Changed most often", [f"{each['path']} ({each['commits']})" for each in report["busiest"]]
    )
    return "\n".join(lines)


def status(report: views.IndexStatus) -> str:
    if report["state"] == "missing":
        return f"{report['root']} has no code index yet. `ember code index` builds it."
    if report["path"]:
        return report["path"]["why"]
    changed = f"{counted(report['changed_files'], 'file')} changed since; the next search catches up"
    states = {
        "indexing": "being built",
        "current": "up to date",
        "behind": "vectors are lacking; run `ember code index`",
    }
    vectors = f"{report['embedded']:,} of {report['chunks']:,} chunks, by {report['embedder']}"
    held = {"file": report["files"], "definition": report["definitions"], "chunk": report["chunks"]}
    rows = {
        "Root": report["root"],
        "State": changed
        if report["state"] == "behind" and report["changed_files"]
        else states[report["state"]],
        "Indexed": f"{report['indexed_at'] or 'not completely'} {(report['commit'] or '')[:8]}".rstrip(),
        "Holds": ", ".join(counted(number, noun) for noun, number in held.items()),
        "Vectors": vectors if report["embedder"] else "none, so search is by keyword",
        "Summaries": f"{report['summaries']:,}",
        "Size": f"{report['bytes'] / 1e6:,.1f} MB",
    }
    left_out = [
        f"{each['count']:>5,}  {each['why']}: {', '.join(each['paths'][:_NAMED_PATHS])}"
        + (", …" if each["count"] > _NAMED_PATHS else "")
        for each in report["left_out"]
    ]
    lines = [f"{name:<11}{value}" for name, value in rows.items()]
    return "\n".join(lines + _section("Left out (`ember code status PATH` explains one)", left_out))


def tree(node: views.Branch) -> str:
    return "\n".join(_branch(node, node["address"], 0))


def _branch(node: views.Branch, name: str, level: int) -> Iterator[str]:
    labels = {"directory": f"{name}/", "file": name}
    label = labels.get(node["kind"]) or f"{node['kind']} {name} {node['start_line']}-{node['end_line']}"
    folded = f" (+{node['child_count']})" if node["child_count"] and not node["children"] else ""
    yield "  " * level + with_summary(label + folded, node["summary"])
    for child in node["children"]:
        yield from _branch(child, child["name"], level + 1)


def source(node: views.BranchWithText) -> str:
    """What `cat` gives: the summary, the description, then the code or a directory's entries."""
    body = numbered(node["text"], node["start_line"] or 1) if node["text"] else tree(node).partition("\n")[2]
    return "\n".join(
        filter(None, [with_summary(node["address"], node["summary"]), node["description"], body])
    )


def pending(nodes: list[views.Assignment]) -> str:
    """What `next` hands out, with all that is needed to summarise it."""
    blocks = []
    for node in nodes:
        children = [
            with_summary(f"  {child['kind']} {child['name']}", child["summary"]) for child in node["children"]
        ]
        blocks.append("\n".join(filter(None, [f"id: {node['id']}", *children, node["text"]])))
    return "\n\n".join(blocks)
