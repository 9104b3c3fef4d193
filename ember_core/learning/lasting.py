"""Whether a sentence is worded like a standing rule: logistic regression on its words. Hooks can afford it.

It reads only short prompts: in long ones, descriptions of code sound just the same. Its verdict is good for a
request to the agent, and not for keeping the sentence, since "the worker never restarts" may be a bug report.
"""

from __future__ import annotations

from itertools import pairwise

from ember_core.learning.classifier import spaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ember_core.learning.typed import Typed

MAX_PROMPT = 300  # characters
THRESHOLD = 2.0  # lower, and too many ordinary orders draw a request
BASE = ""  # the feature that every sentence has


def features(sentence: str) -> set[str]:
    """Its words and pairs of words, also with only their endings. A full stop stands for either end."""
    plain = [*spaced([sentence]).split(), "."]
    found = {BASE}
    for row in (plain, [_ending(word) for word in plain]):
        found.update(row[1:-1], map(" ".join, pairwise(row)))
    return found


def _ending(word: str) -> str:
    if word[0].isdigit():
        return "0"
    ending = next((each for each in ("ss", "s", "ed", "ing") if word.endswith(each)), "ss")
    return word if ending == "ss" or len(word) < len(ending) + 3 else f"-{ending}"


def statements(typed: Typed) -> list[str]:
    """The sentences that could be a rule by themselves."""
    return [each for each in typed.sure if each.count(" ") > 2 and not each.endswith(("?", ":"))]


def sounds_lasting(prompt: str, typed: Typed, weights: Mapping[str, float] | None = None) -> bool:
    if len(prompt) > MAX_PROMPT or not (sentences := statements(typed)):
        return False
    if weights is None:
        from ember_core.learning.lasting_weights import WEIGHTS

        weights = WEIGHTS
    return any(sum(weights.get(name, 0) for name in features(each)) >= THRESHOLD for each in sentences)
