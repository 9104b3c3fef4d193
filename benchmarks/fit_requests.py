"""Fit the classifier that decides when the prompt hook asks the agent to save a lesson.

    python fit_requests.py

It reads the typed prompts of data/real/learn-*.json. A prompt is positive if a lesson was said or needed
there. Each set is scored with weights and a threshold from the other sets alone, by learning.py's
told_prompted and request_precision. Then it fits all sets, and prints the end of learning/classifier.py.
The cues were chosen with all four sets in view; only their weights and the threshold are held out, and
the weights of fit_lasting.py.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

import fit_lasting
from ember_core.learning import classifier, lasting
from ember_core.learning.instructions import rules_in
from ember_core.learning.listen import EARLIER_PROMPTS, is_all_kept
from ember_core.learning.typed import Typed

RIDGE = 10.0
SHARE_ASKED = 0.172  # of typed prompts, before the margin for first ones
Place = tuple[str, int]  # a session and a line


@dataclass(frozen=True)
class Prompt:
    set: str
    place: Place
    features: dict[str, float]
    forced: bool | None  # the hook asks, or does not, whatever the score
    has_lesson: bool


def prompts(repo: str, typed: list[tuple[Place, str, bool]], wording: dict[str, float]) -> Iterator[Prompt]:
    """`wording` are weights from fit_lasting.py."""
    earlier: list[str] = []
    for _, session in groupby(typed, key=lambda each: each[0][0]):
        said: list[str] = []
        for place, text, has_lesson in session:
            if not (own := Typed(text).opening):
                continue
            rules = [rule for rule in rules_in(text) if rule.is_plain]
            found = classifier.features(
                text, own, is_first=not said, has_rule=bool(rules), earlier=earlier[-EARLIER_PROMPTS:]
            )
            is_lasting = lasting.sounds_lasting(text, Typed(text), wording)
            is_plain = is_lasting or classifier.is_outright(own, is_first=not said)
            yield Prompt(
                repo, place, found, False if is_all_kept(own, rules) else is_plain or None, has_lesson
            )
            said.append(" ".join(own))
        earlier += said


def all_prompts(typed: dict[str, list[tuple[Place, str, bool]]], held_out: str = "") -> list[Prompt]:
    others = [each for repo in typed if repo != held_out for each in typed[repo]]
    wording = fit_lasting.fit(text for _, text, has_lesson in others if not has_lesson)
    return [row for repo in typed for row in prompts(repo, typed[repo], wording)]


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
    sets = fit_lasting.real_sets()
    typed = {labels["repo"]: list(fit_lasting.typed_prompts(labels)) for labels in sets}
    totals = np.zeros(5, int)
    for labels in sets:
        rows = all_prompts(typed, held_out=labels["repo"])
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
    weights, threshold = fit(all_prompts(typed))
    print(f"\nTHRESHOLD = {threshold}\nWEIGHTS = {json.dumps(weights)}")


def report(name: str, prompted: int, told: int, good: int, asked: int, sessions: int) -> None:
    print(
        f"{name}: told_prompted {prompted} of {told} ({prompted / told:.2f}), request_precision {good} of {asked}"
        f" ({good / max(asked, 1):.2f}), requests {asked / sessions:.2f}"
    )


if __name__ == "__main__":
    main()
