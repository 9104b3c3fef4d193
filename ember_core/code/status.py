"""How complete and how fresh the index is."""

from __future__ import annotations

import os
from typing import Any

from ember_core.code.build import is_building, totals
from ember_core.code.index import CodeIndex
from ember_core.code.left_out import by_reason, explain
from ember_core.code.scan import count_differing, find_changes
from ember_core.code.summaries import summarised_keys
from ember_core.code.tree import Tree, inside
from ember_core.code.vectors import backlog, chunk_embedder
from ember_core.text.times import iso

_COUNTS = ("files", "chunks", "skipped", "changed_files", "definitions", "embedded", "summaries", "bytes")


def status(index: CodeIndex, path: str | None = None) -> dict[str, Any]:
    """`state` is missing, indexing, behind (files changed, or vectors are lacking) or current.

    `left_out` has what is not indexed, by reason, and `skipped` its total without what git ignores.
    `path` says whether the given one is indexed, and if not, why.
    """
    embedder, stored = index.project.embedder, index.exists and chunk_embedder(index)
    report: dict[str, Any] = {
        "root": index.checkout.root,
        "state": "missing",
        "indexed_at": None,
        "commit": None,
        "left_out": [],
        "path": None,
    }
    report |= {"embedder": embedder and embedder.tag, **dict.fromkeys(_COUNTS, 0)}
    if not index.exists:
        return report
    building = is_building(index)
    at, commit = index.db.execute("SELECT indexed_at, head FROM checkouts WHERE id = ?", (index.id,)).get
    reasons, asked = by_reason(index), inside(index, path)
    report |= {
        **totals(index),
        **_counts(index, stored.tag if stored else None),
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


def _counts(index: CodeIndex, model: str | None) -> dict[str, int]:
    def count(sql: str) -> int:
        return int(index.db.execute(f"SELECT count(*) FROM {sql}", {"id": index.id, "model": model}).get)

    done = summarised_keys(index.project)
    nodes = Tree(index) if done else None
    return {
        "definitions": count("files JOIN nodes USING (version) WHERE checkout = :id AND number > 0"),
        "embedded": count(f"chunks JOIN chunks_vectors USING (key) WHERE model = :model AND {index.holds}"),
        "summaries": sum(node.key in done for node in nodes.walk(nodes.root)) if nodes else 0,
        "bytes": os.path.getsize(index.path),
    }
