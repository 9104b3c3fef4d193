"""Whether a prompt is likely to hold a lesson: logistic regression on how it is worded. Hooks can afford it.

No vector is used, so it works the same with any embedder or none. `benchmarks/fit_requests.py` fits the
weights, and prints the two constants at the end of this file.
"""

from __future__ import annotations

from math import log, sqrt

from ember_core.text.rules import FIRM, rule_strength
from ember_core.text.terms import query_terms, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

READ_CHARACTERS = 700
OUTRIGHT_CHARACTERS = 200  # a "don't" in a longer prompt is mostly about its task
COMPARED_TERMS = 16
FIRST_MARGIN = 0.8  # a session's first prompt sets a task, and has no work to correct yet, so it needs more
CUES = {
    "ought": "should|must|need to|needs to|have to|has to|supposed to|make sure|ensure|always",
    "ought_not": "should not|shouldnt|must not|dont|do not|no need|not need|stop|avoid|never",
    "contrast": "instead|rather|not just|prefer|better",
    "denial": "not|isnt|doesnt|cant|wont|no|didnt|arent|wasnt",
    "we": "we|our|us",
    "practice": "we want|we dont|we do not|we only|we use|we should|we need|we can|we could|we have|we are"
    "|we just|we always|we never|we must",
    "opinion": "i think|i dont think|i want|i dont want|id like|i would|i like|i dont like|i feel|i find"
    "|i prefer|i rather|i doubt|i meant|i mean|i said|i wonder|wondering|i hate",
    "limit": "only|just|except",
    "challenge": "why not|why did|why are|why do|why cant|why couldnt|why we|why is there|dont we|didnt we"
    "|shouldnt|couldnt|cant we|isnt|did you|you said|you wrote|you did|you added",
    "proposal": "lets|can we|could we",
    "musing": "but|actually|hmm|wait|however|though",
    "tests": "test|tests|testing",
    "docs": "readme|docs|doc|documentation|claude md|agents md|skill",
    "undoing": "remove|delete|rename|move|keep|revert|drop",
    "means": "use|using|used|run",
    "inquiry": "can you check|can you explain|can you review|can you take a look|explain|summarize|investigate"
    "|show me|what is|what does|how does|what happens|look at",
    "fault": "error|errors|bug|fails|failing|failed|fix|issue|still|broken",
    "verdict": "fine|ok to|acceptable|on purpose|correct|wrong",
}
_OBJECTIONS = (" . no ", " . nope ")
# These are too rare to be weighed, and too plain to be passed over.
_OUTRIGHT = (
    "from now on|in future|going forward|next time|for future|remember that|remember to|keep in mind|told you"
    "|how many times|you keep|thats wrong|thats not how|not how we|our convention|in this repo we"
    "|in this project we|off limits|you forgot|. fyi|. note|heads up|should always|should never|i dont want|i hate"
    "|dont we have|dont we already|didnt we"
)


def spaced(sentences: Iterable[str]) -> str:
    """Lower-case words without apostrophes, with a space around each and a full stop before each sentence."""
    bare = (sentence.lower().replace("'", "").replace("’", "") for sentence in sentences)
    return "".join(f" . {' '.join(words(sentence))}" for sentence in bare) + " "


def count_cues(cues: str, text: str) -> int:
    """How many of the phrases, which `|` separates, are in a text that is `spaced`."""
    return sum(f" {phrase} " in text for phrase in cues.split("|"))


def features(
    prompt: str, own: Sequence[str], *, is_first: bool, has_rule: bool, earlier: Iterable[str]
) -> dict[str, float]:
    """`own` are the prompt's typed sentences, and `earlier` what the user typed in other sessions."""
    text, joined = spaced(own)[:READ_CHARACTERS], " ".join(own)
    return {
        **{name: sqrt(count_cues(cues, text)) for name, cues in CUES.items()},
        "length": log(min(len(prompt), 300) + 10) - 4,
        "lines": log(1 + min(prompt.count("\n"), 20)) / 2,
        "statements": sqrt(min(sum(len(each) > 30 and not each.endswith("?") for each in own), 3)),
        "question": joined.endswith("?"),
        "objection": text.startswith(_OBJECTIONS),
        "link": "http" in joined,
        "first": is_first,
        "has_rule": has_rule,
        "said_before": _likeness(joined, earlier),
    }


def _likeness(text: str, earlier: Iterable[str]) -> float:
    """From 0 to 1, how like the nearest earlier text it is. Ten characters count as one term of that."""
    terms = query_terms(text, COMPARED_TERMS)
    best = 0.0
    for other in earlier if len(terms) > 1 else ():
        if (shared := sum(map(other.lower().__contains__, terms))) > 1:
            best = max(best, shared / max(len(terms), min(len(other) / 10, COMPARED_TERMS)))
    return best


def is_outright(own: Sequence[str], *, is_first: bool) -> bool:
    """Whether a prompt is worded so that it needs no weighing: as a correction, or an order meant to last."""
    text = spaced(own)
    if len(text) > OUTRIGHT_CHARACTERS:
        return count_cues(_OUTRIGHT, text) > 0
    if is_first:
        return count_cues(f"{_OUTRIGHT}|. always|. never", text.replace(" never mind", "")) > 0
    is_correction = text.startswith(_OBJECTIONS) and len(query_terms(text)) > 3 and "?" not in own[-1]
    return (
        is_correction
        or count_cues(_OUTRIGHT, text) > 0
        or any(rule_strength(each) >= FIRM for each in own if "never mind" not in each.lower())
    )


def score(found: dict[str, float]) -> float:
    return sum(weight * found[name] for name, weight in WEIGHTS.items())


THRESHOLD = 1.77
WEIGHTS = {
    "ought": 0.46, "ought_not": 0.23, "contrast": 0.26, "denial": 0.16, "we": 0.3, "practice": 0.14,
    "opinion": 0.23, "limit": 0.24, "challenge": 0.28, "proposal": 0.31, "musing": -0.37, "tests": 0.5,
    "docs": 0.16, "undoing": 0.72, "means": 0.16, "inquiry": -0.51, "fault": -0.19, "verdict": 0.34,
    "length": 0.65, "lines": -0.48, "statements": 0.29, "question": -0.2, "objection": 0.24,
    "link": -0.43, "first": -0.23, "has_rule": 0.59, "said_before": 0.87,
}  # fmt: skip
