"""The scorer: a weighted sum of a few signals, which is above zero for a memory that is worth giving.

`benchmarks/fit_recall.py` fits the weights, and scores each set with that set left out.
"""

from __future__ import annotations

from math import exp, log

from ember_core.memory import queries
from ember_core.search.hybrid import EXACT_ROWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ember_core.project.project import Project

    Signal = Literal["meaning", "setting", "words", "terse", "length", "given", "base"]
    Signals = dict[Signal, float]

WITH_VECTORS: Signals = {
    "meaning": 12.7,  # the cosine with the request's best passage, less what chance reaches in this store
    "setting": 13.1,  # what the cosine gains when the last reply and the latest work are read along
    "words": 2.9,  # shared words; the rare ones count most
    "terse": -1.4,  # one over the number of the request's words
    "length": -1.4,  # a long request has more chances of a stray match
    "given": -1.0,  # how much the context has been given already, in full briefings
    "base": 0.2,
}
BY_WORDS: Signals = {"words": 5.2, "terse": -0.4, "length": -1.3, "given": -0.3, "base": -1.4}
NAMED_FILE, FILE_IN_PLAY = 5.0, 1.5  # too few labelled memories have files for these to be fitted
EAGERNESS_RANGE = 3.0
LEAST_CHANCE = 0.32  # in a store of any size
BASELINE = 0.08  # the default model's cosine between unrelated prompts


def score(signals: Signals, eagerness: float) -> float:
    weights = WITH_VECTORS if "meaning" in signals else BY_WORDS
    total = sum(weight * signals[name] for name, weight in weights.items())
    return total + (eagerness - 0.5) * EAGERNESS_RANGE


def closeness(margin: float) -> float:
    """A score as a number from 0 to 1, for people. From 0.5 a hook gives the memory."""
    return round(1 / (1 + exp(min(-margin, 50))), 2)


class Chance:
    """The `cosine` and the `words` that the best memory reaches by chance. Both grow with the store.

    Only the default model's cosines are known beforehand. With another, `cosine` is None until calibrated.
    """

    def __init__(self, project: Project, model: str, size: int | None) -> None:
        """`size` is the number of memories, or None if there are too many to have been counted."""
        sql = "SELECT threshold, size, baseline FROM calibrations WHERE workspace = ? AND model = ?"
        measured = project.db.execute(sql, (project.workspace.id, model)).fetchone()
        if size is None:
            size = measured[1] if measured and measured[1] > EXACT_ROWS else queries.count(project, "active")
        self.words = 0.15 * _growth(max(size, 100))
        self.baseline: float = measured[2] if measured else BASELINE
        self.cosine: float | None = None
        if measured:
            self.cosine = max(measured[0] + 0.31 * (_growth(size) - _growth(measured[1])), LEAST_CHANCE)
        elif model and project.settings.embedder == "minilm":
            self.cosine = max(0.31 * _growth(size) - 0.06, LEAST_CHANCE)


def _growth(size: int) -> float:
    return log(log(size + 3))


def rescaled(cosine: float, baseline: float) -> float:
    """A cosine on the default model's scale. Some models put even unrelated texts at 0.8."""
    return 1 - (1 - cosine) * (1 - BASELINE) / (1 - baseline)
