"""An anchor against a version of its file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ember_core.freshness.anchors import BROKEN, CHANGED, GONE, HOLDS, LOST, MIN_LIKENESS, REWRITTEN, SAME
from ember_core.freshness.claims import Evidence, describe, failing
from ember_core.freshness.document import Document
from ember_core.freshness.scope import Scope, Source

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Anchor, State


MAX_SMALL_LINES = 40


def compare(anchor: Anchor, source: Source) -> tuple[State, str, str]:
    """The state of a finding, its detail and its quote."""
    if source.hash == anchor["hash"]:
        return SAME, "", ""
    if (scope := scope_of(anchor, source)) is None:
        return (CHANGED, "the file has syntax errors", "") if source.has_errors else (GONE, "", "")
    if "run" in anchor:
        same = len(places_of(anchor, scope)) >= anchor["run"][2]
    else:
        same = narrowed(anchor, source, scope).fingerprint == anchor.get("fingerprint")
    if same:
        return SAME, "", ""
    if not (evidence := evidence_of(anchor)):
        return REWRITTEN if _lines_in(anchor, source, scope) <= MAX_SMALL_LINES else CHANGED, "", ""
    if not (failed := failing(failing(evidence, scope.facts), scope.wider_facts)):
        return HOLDS, "", ""
    worst = max(failed, key=lambda each: (each.holder.endswith("="), each.kind not in ("name", "text")))
    state: State = LOST if worst.kind in ("name", "text") else BROKEN
    return state, describe(worst, scope.wider_facts), worst.text


def _lines_in(anchor: Anchor, source: Source, scope: Scope) -> int:
    if "lines" in anchor:
        return anchor["lines"][1] - anchor["lines"][0] + 1
    return sum(map(len, scope.lines)) if "symbol" in anchor else source.line_count


def scope_of(anchor: Anchor, source: Source) -> Scope | None:
    """Where an anchor's evidence is looked for."""
    return source.scope(_symbol_now(anchor, source)) if "symbol" in anchor else source.whole


def _symbol_now(anchor: Anchor, source: Source) -> str:
    """A method whose class the memory does not name is the same method in a renamed or another class."""
    symbol: str = anchor["symbol"]
    if anchor.get("any_owner") and source.scope(symbol) is None:
        namesakes = source.symbols_like(symbol.split(".")[-1:])
        scope = source.scope(namesakes[0]) if len(namesakes) == 1 else None
        if scope and scope.likeness(anchor.get("sketch", "")) >= MIN_LIKENESS:
            return namesakes[0]
    return symbol


def narrowed(anchor: Anchor, source: Source, scope: Scope) -> Scope:
    """What its fingerprint is taken of: in a document, only the lines that hold the evidence."""
    return (
        source.quoted(evidence_of(anchor))
        if isinstance(source, Document) and scope is source.whole
        else scope
    )


def places_of(anchor: Anchor, scope: Scope) -> list[range]:
    """Where the lines that were anchored stand now."""
    return list(scope.find_run(anchor["fingerprint"], *anchor["run"][:2]))


def evidence_of(anchor: Anchor) -> list[Evidence]:
    return [Evidence(*each) for each in anchor.get("evidence", ())]


def place_now(anchor: Anchor, source: Source) -> str:
    """What follows the path in `--file` for the same place today, as narrowly as it can still be found."""
    if (scope := scope_of(anchor, source)) is None:
        return ""
    if "run" in anchor and (places := places_of(anchor, scope)):
        nearest = min(places, key=lambda lines: abs(lines[0] - anchor["lines"][0]))
        return f":{nearest[0]}-{nearest[-1]}"
    return f"::{_symbol_now(anchor, source)}" if "symbol" in anchor else ""
