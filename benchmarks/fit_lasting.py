"""Fit the model that tells a standing rule by its wording, and write learning/lasting_weights.py.

    python fit_lasting.py

It learns from the model-written sentences in data/sentences.json, and from the sentences of real prompts that
hold no lesson. Only wordings that the written sentences have get a weight, so no project's own names do.
It prints, with each voice held out of the fit, how many sentences sound lasting. fit_requests.py scores it on
real prompts.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import public
from ember_core.learning import lasting
from ember_core.learning.typed import Typed
from ember_core.text.prompts import typed_text

LASSO = RIDGE = 0.5
REAL_WEIGHT = 3  # a real sentence counts as this many written ones
MIN_SENTENCES, MIN_WEIGHT, STEPS = 4, 0.1, 600
DATA = Path(__file__).with_name("data")
TARGET = Path(__file__).parents[1] / "ember_core/learning/lasting_weights.py"
VOICES = json.loads((DATA / "sentences.json").read_text())["voices"]


def real_sets() -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted((DATA / "real").glob("learn-*.json"))]


def typed_prompts(labels: dict[str, Any]) -> Iterator[tuple[tuple[str, int], str, bool]]:
    """Each prompt's session and line, its text, and whether a lesson was said or needed there."""
    places = {tuple(place) for each in labels["lessons"] for place in [*each["said"], *each["needed"]]}
    for blob in labels["sessions"]:
        for step in public.steps(public.git(labels["repo"], "cat-file", "blob", blob)):
            if step.kind == "prompt":
                yield (blob, step.line), typed_text(step.text), (blob, step.line) in places


def fit(without_lesson: Iterable[str], voices: Iterable[str] = VOICES) -> dict[str, float]:
    """Logistic regression by proximal gradient steps. `without_lesson` are real prompts."""
    written = [
        (each, kind == "lasting")
        for voice in voices
        for kind in VOICES[voice]
        for each in VOICES[voice][kind]
    ]
    real = sorted({each for prompt in without_lesson for each in lasting.statements(Typed(prompt))})
    rows = [lasting.features(each) for each in [*(text for text, _ in written), *real]]
    counts = Counter(name for row in rows[: len(written)] for name in row)
    names = {name: at for at, name in enumerate(sorted(n for n in counts if counts[n] >= MIN_SENTENCES))}
    row, column = np.array(
        [(at, names[n]) for at, each in enumerate(rows) for n in sorted(each & names.keys())]
    ).T
    y = np.array([is_lasting for _, is_lasting in written] + [False] * len(real))
    importance = np.array([1] * len(written) + [REAL_WEIGHT] * len(real))
    rate = 1 / (4 * np.bincount(column, importance[row]) + 2 * RIDGE)
    weights = ahead = np.zeros(len(names))
    for step in range(STEPS):
        errors = importance * (1 / (1 + np.exp(-np.bincount(row, ahead[column]))) - y)
        moved = ahead - rate * (np.bincount(column, errors[row]) + RIDGE * ahead)
        weights, before = np.sign(moved) * np.maximum(abs(moved) - rate * LASSO, 0), weights
        ahead = weights + step / (step + 3) * (weights - before)
    return {
        name: round(float(weights[at]), 1) for name, at in names.items() if abs(weights[at]) >= MIN_WEIGHT
    }


def write(weights: dict[str, float]) -> None:
    lines = [""]
    for name, weight in weights.items():
        entry = f' "{name}": {weight},'
        lines += [""] * (len(lines[-1] + entry) > 115)
        lines[-1] += entry
    body = "".join(f"   {line}\n" for line in lines)
    about = "The weights for `lasting.py`. `benchmarks/fit_lasting.py` writes this file."
    TARGET.write_text(f'"""{about}"""\n\nWEIGHTS = {{\n{body}}}  # fmt: skip\n')


def main() -> None:
    real = [text for labels in real_sets() for _, text, has_lesson in typed_prompts(labels) if not has_lesson]
    found: dict[str, list[bool]] = {"lasting": [], "once": []}
    for voice, kinds in VOICES.items():
        weights = fit(real, [other for other in VOICES if other != voice])
        for kind, sentences in kinds.items():
            found[kind] += [lasting.sounds_lasting(each, Typed(each), weights) for each in sentences]
    for kind, verdicts in found.items():
        print(f"{kind}: {sum(verdicts)} of {len(verdicts)} sound lasting")
    write(fit(real))


if __name__ == "__main__":
    main()
