"""The evidence that a memory needs in this store: as calibrated, or else as its size suggests."""

from __future__ import annotations

from math import log

from ember_core.memory import queries
from ember_core.search.hybrid import EXACT_ROWS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.project.project import Project

BY_KEYWORD = ""  # in place of a model's tag
BASELINE = 0.08  # the default model's cosine between unrelated prompts
EAGERNESS_RANGE = 0.24
KEYWORD_SCALE = 0.4  # without cosines, evidence spans about this share of its range


class Curve:
    """How a threshold usually grows with a store, from the floor that holds however small it is."""

    def __init__(self, floor: float, start: float, growth: float) -> None:
        self.floor, self._start, self._growth = floor, start, growth

    def at(self, size: int) -> float:
        return self._start + self._growth * log(log(size + 2))


HYBRID_CURVE, KEYWORD_CURVE = Curve(0.2, -0.11, 0.31), Curve(0.075, 0.06, 0.04)


class Thresholds:
    """`hybrid` is for a memory compared by vector and keyword, `keyword` for one compared by keyword alone.

    Only the default model's cosines are known beforehand. With another, `hybrid` is None until calibrated.
    """

    def __init__(self, project: Project, model: str, size: int | None) -> None:
        """`size` is the number of memories, or None if there are too many to have been counted."""
        rows = project.db.execute(
            "SELECT model, threshold, size, baseline FROM calibrations WHERE workspace = ?",
            (project.workspace.id,),
        )
        self._calibrated: dict[str, tuple[float, int, float]] = {row[0]: row[1:] for row in rows}
        if size is None:
            known = self._calibrated.get(BY_KEYWORD, (0, 0))[1]
            size = known if known > EXACT_ROWS else queries.count(project, "active")
        self._size = max(size, 1)
        shift = (0.5 - project.settings.recall.eagerness) * EAGERNESS_RANGE
        self.keyword = self._threshold(BY_KEYWORD, KEYWORD_CURVE, shift * KEYWORD_SCALE)
        self.hybrid: float | None = None
        self.baseline = BASELINE
        if model and (model in self._calibrated or project.settings.embedder == "minilm"):
            self.hybrid = self._threshold(model, HYBRID_CURVE, shift)
            self.baseline = self._calibrated.get(model, (BASELINE,))[-1]

    def _threshold(self, model: str, curve: Curve, shift: float) -> float:
        threshold = curve.at(self._size)
        if model in self._calibrated:
            measured, size, _ = self._calibrated[model]
            threshold += measured - curve.at(size)
        return max(threshold, curve.floor) + shift


def rescaled(cosine: float, baseline: float) -> float:
    """A cosine on the default model's scale. Some models put even unrelated texts at 0.8."""
    return 1 - (1 - cosine) * (1 - BASELINE) / (1 - baseline)
