"""How complete and how fresh the index is."""

from __future__ import annotations

import os
from typing import Any

from ember_core.code.build import is_building, totals
from ember_core.code.index import CodeIndex
from ember_core.code.pool import summarised_keys
from ember_core.code.scan import count_differing, find_changes
from ember_core.code.tree import Tree
from ember_core.text.times import iso

_COUNTS = ("files", "chunks", "skipped", "changed_files", "definitions", "embedded", "summaries", "bytes")


def status(index: CodeIndex) -> dict[str, Any]:
    """`state` is missing, indexing, behind (files changed, or vectors are lacking) or current."""
    embedder = index.project.embedder
    report: dict[str, Any] = {
        "root": index.checkout.root,
        "state": "missing",
        "indexed_at": None,
        "commit": None,
    }
    report |= {"embedder": embedder and embedder.tag, **dict.fromkeys(_COUNTS, 0)}
    if not index.exists:
        return report
    building = is_building(index)
    at, commit = index.db.execute("SELECT indexed_at, head FROM checkouts WHERE id = ?", (index.id,)).get
    report |= {
        **totals(index),
        **_counts(index, report["embedder"]),
        "indexed_at": at and iso(at),
        "commit": commit,
    }
    changes = find_changes(index)
    report["changed_files"] = len(changes.touched) if building else count_differing(index, changes)
    is_behind = report["changed_files"] or (embedder and report["embedded"] < report["chunks"])
    return report | {"state": "indexing" if building else "behind" if is_behind else "current"}


def _counts(index: CodeIndex, model: str | None) -> dict[str, int]:
    def count(sql: str) -> int:
        return int(index.db.execute(f"SELECT count(*) FROM {sql}", {"id": index.id, "model": model}).get)

    done = summarised_keys(index.project)
    nodes = Tree(index) if done else None
    return {
        "skipped": count("files WHERE checkout = :id AND version IS NULL"),
        "definitions": count("files JOIN nodes USING (version) WHERE checkout = :id AND number > 0"),
        "embedded": count(f"chunks JOIN chunks_vectors USING (key) WHERE model = :model AND {index.holds}"),
        "summaries": sum(node.key in done for node in nodes.walk(nodes.root)) if nodes else 0,
        "bytes": os.path.getsize(index.path),
    }
