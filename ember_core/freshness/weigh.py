"""How much a change in the code counts against a memory. Proof withholds one.

So does any change of meaning under a short remark that quotes nothing, since one moved line can make that false.
"""

from __future__ import annotations

from ember_core.freshness.anchors import BROKEN, GONE, HOLDS, LOST, MISSING, REWRITTEN, SAME
from ember_core.text.markdown import list_item
from ember_core.text.rules import is_rule
from ember_core.text.sentences import sentences

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.freshness.anchors import Anchor, Finding, Held, Weight

    Weighed = tuple[Weight, Finding, Anchor | None]  # a reference has no anchor

# "change": what it is about has changed. "move": something that it names is elsewhere. "doubt": that may be
# gone, and the worker will look. "breach": the code breaks a rule. "proof": it is disproved.
WEIGHTS: tuple[Weight, ...] = ("none", "change", "move", "doubt", "breach", "proof")
MAX_FOCUSED_CHARACTERS, MAX_FOCUSED_FILES = 300, 2
_PROSE = (".md", ".mdx", ".markdown", ".mdc", ".rst", ".adoc", ".txt")
_EXAMPLE_CUES = ("such as", "e.g.", " like ", "example", "for instance")
_CLAUSE_ENDS = (", so ", " because ", " since ", ", which ", ", but ")


class Scales:
    """Weighs changes for one memory."""

    def __init__(self, text: str, kind: str, pinned: bool, found: Sequence[tuple[Anchor, Finding]]) -> None:
        self._text = text
        self._kind = kind
        self._pinned = pinned
        self._found = found
        self._is_focused = is_focused(text, [anchor for anchor, _ in found])

    def weigh(self, losses: Sequence[tuple[Held, Finding]]) -> list[Weighed]:
        """The lost references and changed anchors that count, the gravest first."""
        weighed: list[Weighed] = [
            (self._of_reference(held, finding), finding, None) for held, finding in losses
        ]
        told = {(weight, finding.quote) for weight, finding, _ in weighed}
        for anchor, finding in self._found:
            weight = self._of_anchor(anchor, finding)
            # An anchor that is gone says less than the reference to the same thing, which knows its successor.
            gone = anchor.get("symbol", "").rpartition(".")[2] or anchor["path"]
            if finding.state not in (GONE, MISSING) or (weight, gone) not in told:
                weighed.append((weight, finding, anchor))
        return sorted(
            (each for each in weighed if each[0] != "none"), key=lambda each: -WEIGHTS.index(each[0])
        )

    def _of_reference(self, held: Held, finding: Finding) -> Weight:
        if held["kind"] == "path" and any(
            anchor["path"] in held["paths"] and there.path != anchor["path"] for anchor, there in self._found
        ):
            return "move" if finding.state == HOLDS else "none"  # its anchor has followed it
        if finding.state == GONE:
            return "breach" if held["can_return"] and self._is_rule_about(held["text"]) else "proof"
        return "move" if finding.state == HOLDS else "doubt"

    def _of_anchor(self, anchor: Anchor, finding: Finding) -> Weight:
        state, name = finding.state, anchor.get("symbol", "").rpartition(".")[2]
        if state == SAME:
            return "none"
        if self._kind == "handoff":
            return "change"
        if not self._is_about(anchor, finding):
            return "none"
        if _is_prose(anchor["path"]) and (name or state not in (GONE, MISSING)):
            return "change"
        if anchor.get("origin") != "exact" and self._is_example(name, anchor["path"]):
            return "change"
        if state in (BROKEN, LOST) and self._is_claimed(name, finding.quote):
            if self._is_rule_about(finding.quote):
                return "breach"
            return "proof" if state == BROKEN or is_named(self._text, anchor) else "change"
        if state not in (GONE, MISSING, REWRITTEN) or not self._is_focused or self._is_rule_about(name):
            return "change"
        if state == REWRITTEN:
            is_subject = anchor.get("origin", "file") in ("exact", "file") and not self._pinned
            return "proof" if is_subject else "change"
        if not name and anchor.get("origin") == "text":
            return "change"  # the reference to this path decides, which knows an example from a claim
        if name and "\n" in self._text and not is_named(self._text, anchor):
            return "change"
        return "proof" if state == GONE else "doubt"

    def _is_about(self, anchor: Anchor, finding: Finding) -> bool:
        """Files change all the time, and a warning on everything warns of nothing.

        So a long note is about the definitions that it names, and what it quotes, and not all of each file.
        """
        if self._is_focused or anchor.get("origin") == "exact" or finding.state in (GONE, MISSING):
            return True
        if _is_prose(anchor["path"]):
            return False
        if len(self._found) == 1 and anchor.get("origin") == "file":
            return True
        return self._is_code(finding.quote) or self._is_code(anchor.get("symbol", "").rpartition(".")[2])

    def _is_example(self, *names: str) -> bool:
        if not any(cue in self._text.lower() for cue in _EXAMPLE_CUES):
            return False  # which spares most hooks the import
        from ember_core.freshness.references import asides_in

        return not asides_in(self._text).isdisjoint(names)

    def _is_code(self, word: str) -> bool:
        """Whether the text has a word that cannot be an everyday one. Long notes have many that match by chance."""
        is_shaped = word.isidentifier() and ("_" in word or not (word[1:].islower() or word.isupper()))
        return bool(word) and any(
            spelling in self._text
            for spelling in (f"`{word}", f"{word}`", f"{word}(", word if is_shaped else "\0")
        )

    def _is_claimed(self, name: str, quote: str) -> bool:
        """Outside a plain remark, a word is a claim about a definition only in a sentence that names both."""
        if self._is_focused and "\n" not in self._text:
            return True
        is_value = quote.lstrip("-")[:1].isdecimal() or quote.lower() in ("true", "false", "none", "null")
        if not is_value and not self._is_code(quote):
            return False
        lines = (list_item(line.lstrip("#* ")) or line for line in self._text.splitlines())
        having = [sentence for line in lines for sentence in sentences(line) if quote in sentence]
        if self._is_focused and (is_value or not name):
            return bool(having) or quote not in self._text  # "15 minutes" stands for 900
        return self._is_code(name) and any(name in sentence for sentence in having)

    def _is_rule_about(self, quote: str) -> bool:
        """By the clause that holds it: "It tries 3 times, so callers must wait" is a fact about the 3."""
        if self._kind == "preference":
            return True
        text = self._text
        for end in _CLAUSE_ENDS:
            text = text.replace(end, "\n")
        clauses = [clause for line in text.splitlines() for clause in sentences(line)]
        return any(map(is_rule, [clause for clause in clauses if quote and quote in clause] or clauses[:1]))


def is_focused(text: str, anchors: Sequence[Anchor]) -> bool:
    """A short note on a file or two is about them. A long one only draws on its files."""
    given = {anchor["path"] for anchor in anchors if anchor.get("origin") != "related"}
    return len(text) <= MAX_FOCUSED_CHARACTERS and len(given) <= MAX_FOCUSED_FILES


def is_named(text: str, anchor: Anchor) -> bool:
    """Whether the author pointed at this very definition, and Ember did not just guess it from the words."""
    name = anchor.get("symbol", "").rpartition(".")[2].strip("#?!=")
    return anchor.get("origin") == "exact" or (bool(name) and name.lower() in text.lower())


def _is_prose(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.endswith(_PROSE) and not name.startswith(("requirements", "constraints", "cmakelists"))
