"""Filling stores, and asking them, for the tests of recall."""

import io
import json

from ember_core.exchange.jsonl import import_rows, read_rows
from ember_core.memory import queries
from ember_core.memory.record import MEMORIES
from ember_core.memory.vectors import embed_missing
from ember_core.project.author import Author
from ember_core.recall.gate import relevant
from ember_core.recall.rank import recall
from ember_core.recall.situation import Situation

PERSON = Author("user")
MIGRATIONS = "Database migrations are applied by hand before each release; the deploy script skips them."
REFUNDS = "Partial refunds go through refund_lines(), which spreads discounts across the order's lines."
CLOCKS = "Invoices are dated in the Berlin time zone, never in UTC."
ASKS_MIGRATIONS = "how do I apply the database migrations for this release?"
ASKS_REFUNDS = "add support for partial refunds when an order has a discount"
CAKE = "give me a recipe for chocolate cake"


def load(project, *rows, embed=True):
    """Import approved memories, each a text or a dict of fields, and return them in order."""
    before = project.db.execute("SELECT coalesce(max(key), 0) FROM memories").get
    lines = [json.dumps({"content": row} if isinstance(row, str) else row) for row in rows]
    result = import_rows(project, PERSON, read_rows(io.BytesIO("\n".join(lines).encode())), approve=True)
    assert result.added == len(rows), result
    if embed:
        embed_missing(project)
    return list(queries.select(project.db, "key > ? ORDER BY key", [before]))


def load_copies(project, originals, count, **fields):
    """Many numbered variants of a few texts. Each takes its original's vector, which spares the model."""
    rows = [{"content": f"{originals[at % len(originals)]} (#{at})", **fields} for at in range(count)]
    memories = load(project, *rows, embed=False)
    if project.embedder:
        vectors = project.embedder.embed(originals)
        copies = {memory.key: vectors[at % len(vectors)] for at, memory in enumerate(memories)}
        with project.db:
            MEMORIES.store_vectors(project.db, project.embedder.tag, copies)
    return memories


def served(project, prompt, reply="", work=(), files=(), **options):
    situation = Situation(prompt, reply, work, files)
    return [memory.content for memory in relevant(project, situation, **options).served]


def recalled(project, query, **options):
    return [each.memory.content for each in recall(project, query, **options)]


def factors(project, query):
    """Each recalled memory's factors, by its text."""
    return {each.memory.content: each.factors for each in recall(project, query, limit=20)}
