#!/usr/bin/env python3
"""Fit the weights in ember_core/recall/scorer.py: `fit_recall.py [SET.json ...]`.

The sets are the real sessions of `relevance.py`, shop.json, and any given in the format of `recall.py`.
Ember's own code measures the signals, at each prompt and as the work on it goes on. Logistic regression weighs
them, with the costs below. Each set is scored twice: with weights fitted on the other sets alone, and with the
weights that Ember has. `--check SET.json` scores a set that no fit sees.

served, noise and precision are as in those two scripts. Here nothing goes stale, and only the scorer and the
rulebook give memories, so confirm a change with them.
"""

from __future__ import annotations

import argparse
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import public
from ember_core.project.project import Project, open_project
from ember_core.project.session import Session
from ember_core.recall import after_tool, conversation, delivery, gate, scorer
from ember_core.recall.briefing import briefing
from ember_core.recall.relevance import Matcher
from sandbox import DATA, Sandbox, sandbox

# What it costs to miss a memory, or to give a wrong one. In a real session:
HELPFUL, NEEDED, WRONG = 0.15, 1.5, 0.4
# For a lone prompt: missing all that it needs, a wrong memory beside those, and any for a prompt that needs none.
MISSED, BESIDE, NOISE = 16, 0.05, 4
RIDGE = 0.3


@dataclass
class Moment:
    """One time that the gate is asked: the nearest memories, and the signals of each."""

    line: int
    places: int
    ids: list[str]
    signals: list[scorer.Signals]


@dataclass
class Case:
    """A session, or a lone prompt. `needed` has the line by which each memory must have been given."""

    moments: list[Moment]
    wanted: set[str]
    needed: dict[str, int] = field(default_factory=dict)
    briefed: set[str] = field(default_factory=set)
    is_session: bool = False


def moment(session: Session, request: str | None, line: int, briefed: set[str]) -> list[Moment]:
    project, situation = session.project, conversation.situation_of(session, request)
    if not situation.has_subject:
        return []
    matcher = Matcher(project, situation, given=conversation.given(session))
    matches = next(matcher.batches(gate.DEPTH), [])
    ids = dict(project.db.execute("SELECT key, id FROM memories"))
    matches = [match for match in matches if ids[match.key] not in briefed][: gate.DEPTH]
    places = after_tool.LATER_MEMORIES if request is None else delivery.PROMPT_MEMORIES
    return [Moment(line, places, [ids[match.key] for match in matches], [match.signals for match in matches])]


def stocked(box: Sandbox, texts: dict[str, str], embedder: str) -> tuple[Project, dict[str, str]]:
    ids = {key: str(uuid.uuid5(uuid.NAMESPACE_OID, key)) for key in texts}
    box.run("ember", "config", "embedder", embedder)
    box.load({"id": ids[key], "content": text} for key, text in texts.items())
    return open_project(box.env["EMBER_HOME"], box.repo), ids


def lone_prompts(box: Sandbox, labels: dict[str, Any], embedder: str) -> Iterator[Case]:
    project, ids = stocked(box, {memory["key"]: memory["content"] for memory in labels["memories"]}, embedder)
    for query in [*labels["queries"], *({"prompt": text, "gold": []} for text in labels["unrelated"])]:
        moments = moment(Session(project, "lone", "none"), query["prompt"], 0, set())
        yield Case(moments, {ids[key] for key in query["gold"]})


def real_sessions(box: Sandbox, labels: dict[str, Any], embedder: str) -> Iterator[Case]:
    repo = labels["repo"]
    project, ids = stocked(
        box, {note["key"]: public.note_text(repo, note) for note in labels["notes"]}, embedder
    )
    for blob in labels["sessions"]:
        steps = list(public.steps(public.git(repo, "cat-file", "blob", blob)))
        session, relevant = Session(project, blob, "none"), labels["relevant"].get(blob, {})
        briefing(session, "startup")
        case = Case([], {ids[key] for key in relevant}, briefed=session.in_context(), is_session=True)
        for key, label in relevant.items():
            if label["grade"] == "needed":
                later = (step.line for step in steps if step.kind == "prompt" and step.line > label["line"])
                case.needed[ids[key]] = next(later, 10**9)
        reply, done = "", 0
        for step in steps:
            if step.kind == "reply":
                reply = step.text
            elif step.kind == "prompt":
                session.note("stop", text=reply)
                session.note("prompt", text=step.text[:1000])
                case.moments += moment(session, step.text, step.line, case.briefed)
                done = 0
            elif note_step(session, step) and (done := done + 1) in after_tool.LOOKS_AGAIN_AT:
                case.moments += moment(session, None, step.line, case.briefed)
        yield case


def note_step(session: Session, step: public.Step) -> bool:
    given = step.arguments or {}
    if "file_path" in given:
        session.note("read", paths=[given["file_path"]])
    elif "pattern" in given:
        session.note("search", query=given["pattern"])
    elif step.tool == "Bash":
        session.note("ran", command=given.get("command", ""))
    return "file_path" in given or "pattern" in given or step.tool == "Bash"


def cost(case: Case, memory: str, near: list[str]) -> float:
    if case.is_session:
        return NEEDED if memory in case.needed else HELPFUL if memory in case.wanted else WRONG
    if memory in case.wanted:
        return MISSED / len(case.wanted.intersection(near))
    return BESIDE if case.wanted else NOISE


def fit(sets: list[list[Case]], names: list[scorer.Signal]) -> scorer.Signals:
    """By Newton's method. Every set counts alike, whatever its size."""
    rows = [
        ([signals[name] for name in names], memory in case.wanted, cost(case, memory, each.ids) / len(cases))
        for cases in sets
        for case in cases
        for each in case.moments
        for memory, signals in zip(each.ids, each.signals, strict=True)
    ]
    values, wanted, costs = (np.array(column, float) for column in zip(*rows, strict=True))
    costs, weights = costs / costs.mean(), np.zeros(len(names))
    for _ in range(10):
        chance = 1 / (1 + np.exp(-values @ weights))
        curve = (values.T * costs * chance * (1 - chance)) @ values + RIDGE * np.eye(len(names))
        weights -= np.linalg.solve(curve, values.T @ (costs * (chance - wanted)) + RIDGE * weights)
    return dict(zip(names, weights.round(1).tolist(), strict=True))


def first_given(case: Case, weights: scorer.Signals) -> dict[str, int]:
    """The line at which the gate first gives each memory."""
    given: dict[str, int] = {}
    for each in case.moments:
        scores = [sum(weights[name] * signals[name] for name in weights) for signals in each.signals]
        for score, memory in sorted(zip(scores, each.ids, strict=True), reverse=True)[: each.places]:
            if score >= 0:
                given.setdefault(memory, each.line)
    return given


def figures(cases: list[Case], weights: scorer.Signals) -> str:
    pairs = [(case, first_given(case, weights)) for case in cases]
    if cases[0].is_session:
        served = [
            m in c.briefed or got.get(m, line) < line for c, got in pairs for m, line in c.needed.items()
        ]
        second = "precision", [memory in case.wanted for case, got in pairs for memory in got]
    else:
        served = [not case.wanted.isdisjoint(got) for case, got in pairs if case.wanted]
        second = "noise", [bool(got) for case, got in pairs if not case.wanted]
    shares = (("served", served), second)
    return ", ".join(f"{name} {sum(v)}/{len(v)} = {sum(v) / (len(v) or 1):.2f}" for name, v in shares)


def measured(path: Path, embedder: str) -> list[Case]:
    labels = json.loads(path.read_text())
    with sandbox() as box:
        return list((real_sessions if "sessions" in labels else lone_prompts)(box, labels, embedder))


def report(sets: dict[str, list[Case]], unseen: dict[str, list[Case]], present: scorer.Signals) -> None:
    print("Fitted on all:", fit(list(sets.values()), list(present)))
    for name, cases in {**sets, **unseen}.items():
        others = fit([each for other, each in sets.items() if other != name], list(present))
        print(f"{name}\n  left out: {figures(cases, others)}\n  in Ember: {figures(cases, present)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--check", action="append", type=Path, default=[])
    options = parser.parse_args()
    paths = [*sorted(DATA.glob("real/relevance-*.json")), DATA / "shop.json", *options.sets]
    for embedder, present in (("minilm", scorer.WITH_VECTORS), ("none", scorer.BY_WORDS)):
        print(f"\nembedder = {embedder}")
        sets, unseen = ({p.stem: measured(p, embedder) for p in group} for group in (paths, options.check))
        report(sets, unseen, present)
