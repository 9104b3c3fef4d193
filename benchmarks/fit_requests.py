"""Fit the classifier that decides when the prompt hook asks the agent to save a lesson.

    python fit_requests.py

It reads the typed prompts of data/real/learn-*.json. A prompt is positive if a lesson was said or needed
there. Each set is scored with weights and a threshold from the other sets alone, by learning.py's
told_prompted and request_precision. Then it fits all sets, and prints the end of learning/classifier.py.
The cues were chosen with all four sets in view; only their weights and the threshold are held out.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import public
from ember_core.learning import classifier
from ember_core.learning.instructions import rules_in
from ember_core.learning.listen import EARLIER_PROMPTS, is_all_kept
from ember_core.learning.typed import Typed
from ember_core.text.prompts import typed_text
from sandbox import DATA

RIDGE = 10.0
SHARE_ASKED = 0.172  # of typed prompts, before the margin for first ones


@dataclass(frozen=True)
class Prompt:
    set: str
    place: tuple[str, int]
    features: dict[str, float]
    forced: bool | None  # the hook asks, or does not, whatever the score
    has_lesson: bool


def prompts(labels: dict[str, Any]) -> Iterator[Prompt]:
    places = {tuple(place) for each in labels["lessons"] for place in [*each["said"], *each["needed"]]}
    earlier: list[str] = []
    for blob in labels["sessions"]:
        steps = public.steps(public.git(labels["repo"], "cat-file", "blob", blob))
        said: list[str] = []
        for step in (step for step in steps if step.kind == "prompt"):
            text = typed_text(step.text)
            if not (own := Typed(text).opening):
                continue
            rules = [rule for rule in rules_in(text) if rule.is_plain]
            found = classifier.features(
                text, own, is_first=not said, has_rule=bool(rules), earlier=earlier[-EARLIER_PROMPTS:]
            )
            forced = (
                False if is_all_kept(own, rules) else classifier.is_outright(own, is_first=not said) or None
            )
            yield Prompt(labels["repo"], (blob, step.line), found, forced, (blob, step.line) in places)
            said.append(" ".join(own))
        earlier += said


def fit(rows: list[Prompt]) -> tuple[dict[str, float], float]:
    """The weights, by Newton's method, and the score from which SHARE_ASKED of these prompts get a request."""
    names = list(rows[0].features)
    x = np.array([[*row.features.values(), 1] for row in rows], float)
    y = np.array([row.has_lesson for row in rows], float)
    ridge, weights = np.diag([RIDGE] * len(names) + [0]), np.zeros(len(names) + 1)
    for _ in range(10):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * (p * (1 - p))) @ x + ridge, x.T @ (p - y) + ridge @ weights)
    weights = weights[:-1].round(2)
    threshold = np.quantile(x[:, :-1] @ weights, 1 - SHARE_ASKED)
    return dict(zip(names, map(float, weights), strict=True)), round(float(threshold), 2)


def is_asked(row: Prompt, weights: dict[str, float], threshold: float) -> bool:
    if row.forced is not None:
        return row.forced
    bar = threshold + classifier.FIRST_MARGIN * row.features["first"]
    return sum(weights[name] * value for name, value in row.features.items()) >= bar


def main() -> None:
    sets = [json.loads(path.read_text()) for path in sorted((DATA / "real").glob("learn-*.json"))]
    rows = [row for labels in sets for row in prompts(labels)]
    totals = np.zeros(5, int)
    for labels in sets:
        model = fit([row for row in rows if row.set != labels["repo"]])
        asked = [row for row in rows if row.set == labels["repo"] and is_asked(row, *model)]
        places = {row.place for row in asked}
        told = [each for each in labels["lessons"] if each["kind"] in ("rule", "fact") and not each["minor"]]
        prompted = sum(any(tuple(place) in places for place in each["said"]) for each in told)
        counts = [
            prompted,
            len(told),
            sum(row.has_lesson for row in asked),
            len(asked),
            len(labels["sessions"]),
        ]
        totals += counts
        report(labels["repo"], *counts)
    report("pooled", *totals)
    weights, threshold = fit(rows)
    print(f"\nTHRESHOLD = {threshold}\nWEIGHTS = {json.dumps(weights)}")


def report(name: str, prompted: int, told: int, good: int, asked: int, sessions: int) -> None:
    print(
        f"{name}: told_prompted {prompted} of {told} ({prompted / told:.2f}), request_precision {good} of {asked}"
        f" ({good / max(asked, 1):.2f}), requests {asked / sessions:.2f}"
    )


if __name__ == "__main__":
    main()
