"""Summaries, which the user's agent writes: handing code out for them, and keeping and exchanging them.

They are kept in the memory store, by the hash and name of their code, so they outlive the index.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ember_core.code.build import catch_up
from ember_core.code.index import CodeIndex
from ember_core.code.summary_plan import MAX_CHILDREN, plan, source_for, tokens_for
from ember_core.code.tree import Node, Tree
from ember_core.code.views import Assignment, Described, Refusal
from ember_core.errors import EmberError
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_ids
from ember_core.text.clean import clean, clip, counted
from ember_core.text.limits import MAX_NAME, check_limit
from ember_core.text.secrets import refuse_secrets
from ember_core.text.times import now

MAX_NODES = 200  # handed out at once
MAX_ENTRIES = 5_000  # taken at once
MAX_SUMMARY = 300  # characters
MAX_DESCRIPTION = 4_000
MAX_QUALIFIED_NAME = 4_096
ROW_TYPE = "code_summary"
_COLUMNS = ("hash", "name", "summary", "description", "agent", "written_at")

INSTRUCTIONS = """\
## Code index (Ember)

To find code, run `ember code search "a question or an identifier"` before you grep or open files.
`ember code map` shows the layout, `ember code tree PATH` what is in a folder or file, and
`ember code cat PATH::NAME` one definition. `ember code decisions TOPIC` finds why something was done.

Summaries make these better, and cost tokens. Write them only when asked to:

1. Run `ember code next --estimate` (add `--path PATH` for one folder or file), and tell the user the cost.
   Unless they name a budget, take the one that it gives for the map.
2. Run `ember code next --json --budget TOKENS`. It lists nodes that lack a summary, the most useful first.
   `[]` means that you are done.
3. For each node write a `summary`, one sentence on what it is for, in the words that someone would search
   with. Add a `description` if there is more to know: contracts, side effects, traps. Include no secrets.
4. Pipe them as a JSON array to `ember code describe --stdin`:
   `[{"id": "<the id as given>", "summary": "...", "description": "..."}]`
5. Go back to 2, with the same budget. An id whose code has changed is refused, and comes round again.

Over MCP, `code_search`, `code_map` and `code_describe` do the same.
"""

Key = tuple[str, str]  # content hash, qualified name


class Summary(NamedTuple):
    summary: str
    description: str


def checked_summary(entry: dict[str, Any]) -> Summary:
    """The `summary` and `description` of outside data, made safe to keep. Raises EmberError."""
    summary, description = entry.get("summary"), entry.get("description") or ""
    if not isinstance(summary, str) or not isinstance(description, str) or not clean(summary).strip():
        raise EmberError("`summary` must be a sentence, and `description` text or absent.")
    check_limit("The summary", len(summary), MAX_SUMMARY)
    check_limit("The description", len(description), MAX_DESCRIPTION)
    checked = Summary(" ".join(clean(summary).split()), clean(description).strip())
    refuse_secrets(*checked)
    return checked


def save_summary(
    project: Project, key: Key, summary: Summary, agent: str | None, at: float, *, replace: bool = False
) -> bool:
    """Keep a summary that is to `replace`, or is later than this code's own. Says whether it was kept."""
    project.db.execute(
        "INSERT INTO code_summaries VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET (summary, description, workspace, agent, written_at) = (?3, ?4, ?5, ?6, ?7)"
        " WHERE written_at < ?7 OR ?8",
        (*key, *summary, project.workspace.id, agent, at, replace),
    )
    return bool(project.db.changes())


def find_summaries(project: Project, hashes: Iterable[str]) -> dict[Key, Summary]:
    """Every summary of code with one of these hashes."""
    rows = project.db.execute(
        "SELECT hash, name, summary, description FROM code_summaries"
        " WHERE hash IN (SELECT value FROM json_each(?))",
        (json.dumps(list(hashes)),),
    )
    return {(content, name): Summary(*texts) for content, name, *texts in rows}


def summarised_keys(project: Project) -> set[Key]:
    """What has a summary."""
    return set(project.db.execute("SELECT hash, name FROM code_summaries"))


def export_summaries(project: Project, everywhere: bool = False) -> Iterator[dict[str, Any]]:
    """The summaries written in this workspace, or in any, as rows for `import_summary`."""
    rows = project.db.execute(
        f"SELECT {', '.join(_COLUMNS)} FROM code_summaries"
        " WHERE ? OR workspace IN (SELECT value FROM json_each(?)) ORDER BY written_at, name",
        (everywhere, json.dumps(list(workspace_ids(project.db, project.workspace.id)))),
    )
    return ({"type": ROW_TYPE, **dict(zip(_COLUMNS, row, strict=True))} for row in rows)


def import_summary(project: Project, row: dict[str, Any]) -> bool:
    """Keep an exported row. False if the store has it, or a later one, already. Raises EmberError."""
    content, name, agent, at = map(row.get, ("hash", "name", "agent", "written_at"))
    if not (isinstance(content, str) and len(content) == 32 and content.isalnum() and isinstance(name, str)):
        raise EmberError("A code summary needs the `hash` and `name` that `ember export` wrote.")
    check_limit("The name", len(name), MAX_QUALIFIED_NAME)
    written = at if isinstance(at, int | float) and 0 < at <= now() else 0
    author = clean(agent)[:MAX_NAME] if isinstance(agent, str) else None
    return save_summary(project, (content.lower(), clean(name)), checked_summary(row), author, written)


@dataclass(frozen=True)
class Estimate:
    """Tokens to read and write. `map_tokens` is the budget at which the map has its summaries."""

    nodes: int
    tokens: int
    spent_tokens: int
    map_tokens: int

    def sentence(self) -> str:
        if not self.nodes:
            return "Everything has a summary."
        text = f"Summaries for {counted(self.nodes, 'more node')} take about {_rounded(self.tokens)} tokens"
        text += f", after about {_rounded(self.spent_tokens)} so far." if self.spent_tokens else "."
        if self.map_tokens > self.spent_tokens:
            text += (
                f" A budget of {_rounded(self.map_tokens)} covers the map: the most used files, and folders."
            )
        return text


def _rounded(tokens: int) -> str:
    """Upwards, so that it serves as a budget."""
    return f"{tokens + -tokens % (1_000 if tokens > 10_000 else 100):,}"


class Work:
    """What is to be summarised under a path, in order."""

    def __init__(self, index: CodeIndex, path: str | None = None) -> None:
        catch_up(index)
        self._index, self._tree, done = index, Tree(index), summarised_keys(index.project)
        for_map, rest = plan(index, self._tree, self._tree.find(path))
        costs = [(node, tokens_for(self._tree, node)) for node in for_map + rest]
        self._lacking = [(node, tokens) for node, tokens in costs if node.key not in done]
        spent = sum(tokens for node, tokens in costs if node.key in done)
        map_left = sum(tokens for node, tokens in costs[: len(for_map)] if node.key not in done)
        left = sum(tokens for _, tokens in self._lacking)
        self.estimate = Estimate(len(self._lacking), left, spent, spent + map_left)

    def next_nodes(self, limit: int = 10, budget: int | None = None) -> list[Assignment]:
        """The first nodes that lack a summary. `budget` is in tokens, and counts the summaries that exist."""
        check_limit("The request", limit, MAX_NODES, "nodes")
        chosen, spent = [], self.estimate.spent_tokens
        for node, tokens in self._lacking[: max(limit, 0)]:
            spent += tokens
            if budget is not None and spent > budget:
                break
            chosen.append(self._assignment(node))
        return chosen

    def _assignment(self, node: Node) -> Assignment:
        """A file's or a class's outline names its members, so only those with a summary are listed."""
        children = self._tree.children(node)
        known = find_summaries(self._index.project, [child.hash for child in children])
        listed = sorted(children, key=lambda child: child.key not in known)[:MAX_CHILDREN]
        return {
            "id": node.id,
            "address": node.address,
            "kind": node.kind,
            "path": node.path,
            "start_line": node.start_line,
            "end_line": node.end_line,
            "text": source_for(self._index, self._tree, node),
            "children": [
                {"name": each.name, "kind": each.kind, "summary": next(iter(known.get(each.key, ())), None)}
                for each in listed
                if each.key in known or node.kind == "directory"
            ],
        }


def describe(index: CodeIndex, entries: object, agent: str | None = None) -> Described:
    """Keep each entry's `summary` and `description` for its `id`. Bad entries are refused one by one."""
    if not isinstance(entries, list):
        raise EmberError('Give a JSON array of objects with "id", "summary" and optionally "description".')
    check_limit("The array", len(entries), MAX_ENTRIES, "entries")
    catch_up(index)
    nodes, project, refused = Tree(index), index.project, list[Refusal]()
    with project.db:
        for entry in entries:
            given = entry.get("id") if isinstance(entry, dict) else None
            try:
                key = _node_of(nodes, given).key
                save_summary(project, key, checked_summary(entry), agent, now(), replace=True)
            except EmberError as error:
                refused.append({"id": clip(clean(str(given)), 300), "reason": str(error)})
    left = Work(index).estimate
    saved = len(entries) - len(refused)
    return {"saved": saved, "refused": refused, "remaining": left.nodes, "remaining_tokens": left.tokens}


def _node_of(nodes: Tree, given: object) -> Node:
    if not isinstance(given, str) or "@" not in given:
        raise EmberError("An entry needs an `id` exactly as it was handed out.")
    present = nodes.at(given.strip().rpartition("@")[0])
    for node in present:
        if node.id == given.strip():
            return node
    change = "has changed since this id was handed out" if present else "is gone, or the id is mistyped"
    raise EmberError(f"The code {change}. Ask for the next nodes to get current ids.")
