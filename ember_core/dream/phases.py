"""The phases, in the order in which a cycle runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from ember_core.dream import catch_up, distil, fixes, graph, instructions, reflect, tidy
from ember_core.dream.run import Run
from ember_core.settings.dream import PhaseName


class PhaseReport(TypedDict):
    name: PhaseName
    seconds: float
    uses_model: bool
    summary: str


@dataclass(frozen=True)
class Phase:
    name: PhaseName
    work: Callable[[Run], None]
    seconds: float
    previewed: bool = True  # a dry run tries it on a copy of the store; the others reach outside, or are slow
    uses_model: bool = False
    has_backlog: bool = False  # if it counts progress and runs out of time, the worker goes round again

    def report(self) -> PhaseReport:
        summary = (self.work.__doc__ or "").partition("\n")[0]
        return {"name": self.name, "seconds": self.seconds, "uses_model": self.uses_model, "summary": summary}


def _retired(run: Run) -> None:
    """Does nothing any more. Its name stays valid in settings and scripts."""


PHASES = (
    Phase("handoffs", catch_up.handoffs, 30, previewed=False),
    Phase("archive", catch_up.archive, 60, previewed=False, has_backlog=True),
    Phase("sync", catch_up.sync_machines, 60, previewed=False, has_backlog=True),
    Phase("team", catch_up.follow_team, 30, previewed=False),
    Phase("notes", catch_up.follow_files, 30, previewed=False),
    Phase("expire", catch_up.expire_due, 10),
    Phase("embed", catch_up.embed, 60, previewed=False, has_backlog=True),
    Phase("refresh", catch_up.refresh_verdicts, 60),
    Phase("learn", catch_up.learn_ranking, 60),
    Phase("links", graph.link_isolated, 30),
    Phase("conflicts", graph.flag_conflicts, 30),
    Phase("shadows", graph.archive_shadowed, 20),
    Phase("instructions", instructions.learn_instructions, 20, has_backlog=True),
    Phase("fixes", fixes.learn_fixes, 20, has_backlog=True),
    Phase("distil", distil.distil, 120, previewed=False, uses_model=True),
    Phase("judge", reflect.judge, 120, previewed=False, uses_model=True),
    Phase("topics", _retired, 1),
    Phase("bridge", reflect.bridge, 120, previewed=False, uses_model=True),
    Phase("questions", reflect.raise_questions, 120, previewed=False, uses_model=True),
    Phase("send", catch_up.send_news, 60, previewed=False),
    Phase("backup", tidy.back_up_daily, 60, previewed=False),
    Phase("embed-archive", catch_up.embed_archive, 60, previewed=False, has_backlog=True),
    Phase("compact", tidy.compact, 30, previewed=False),
)
