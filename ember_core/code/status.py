"""How complete and how fresh the index is."""

from __future__ import annotations

import os

from ember_core.code.build import is_building, totals
from ember_core.code.index import CodeIndex
from ember_core.code.left_out import by_reason, explain
from ember_core.code.scan import count_differing, find_changes
from ember_core.code.summaries import summarised_keys
from ember_core.code.tree import Tree, inside
from ember_core.code.vectors import backlog, chunk_embedder
from ember_core.code.views import IndexStatus
from ember_core.text.times import iso


def status(index: CodeIndex, path: str | None = None) -> IndexStatus:
    """The state of the index, and whether it holds `path`. It is not caught up first."""
    embedder, stored = index.project.embedder, index.exists and chunk_embedder(index)
    report = IndexStatus(
        root=index.checkout.root, state="missing", indexed_at=None, commit=None, left_out=[], path=None,
        embedder=embedder.tag if embedder else None, files=0, chunks=0, skipped=0, changed_files=0,
        definitions=0, embedded=0, summaries=0, bytes=0,
    )  # fmt: skip
    if not index.exists:
        return report

    def count(sql: str) -> int:
        bindings = {"id": index.id, "model": stored.tag if stored else None}
        return int(index.db.execute(f"SELECT count(*) FROM {sql}", bindings).get)

    building = is_building(index)
    at, commit = index.db.execute("SELECT indexed_at, head FROM checkouts WHERE id = ?", (index.id,)).get
    reasons, asked = by_reason(index), inside(index, path)
    report = {
        **report,
        **totals(index),
        "definitions": count("files JOIN nodes USING (version) WHERE checkout = :id AND number > 0"),
        "embedded": count(f"chunks JOIN chunks_vectors USING (key) WHERE model = :model AND {index.holds}"),
        "summaries": _summarised(index),
        "bytes": os.path.getsize(index.path),
        "left_out": reasons,
        "skipped": sum(each["count"] for each in reasons if each["reason"] != "gitignore"),
        "path": explain(index, asked) if asked else None,
        "indexed_at": at and iso(at),
        "commit": commit,
    }
    changes = find_changes(index)
    report["changed_files"] = len(changes.touched) if building else count_differing(index, changes)
    is_behind = report["changed_files"] or (embedder and report["embedded"] < report["chunks"])
    return report | {"state": "indexing" if building else "behind" if is_behind else "current"}


def waiting_chunks(index: CodeIndex) -> int:
    """How many chunks have no vector yet; 0 without an index or an embedder."""
    return backlog(index) if index.exists else 0


def _summarised(index: CodeIndex) -> int:
    done = summarised_keys(index.project)
    nodes = Tree(index) if done else None
    return sum(node.key in done for node in nodes.walk(nodes.root)) if nodes else 0
