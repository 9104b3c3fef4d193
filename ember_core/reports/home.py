"""What the page opens on: the new lessons, the next session's briefing, and the work that is open."""

from typing import TypedDict

from ember_core.handoff.current import unfinished_work
from ember_core.learning.learned import Taught, list_learned
from ember_core.memory.verdicts import in_order, judged
from ember_core.project.project import Project
from ember_core.recall.briefing import BRIEFING_BYTES, Briefing
from ember_core.reports.cards import Card, cards
from ember_core.text.clean import size
from ember_core.text.times import iso

LISTED = 40  # of each list; the Memories view has them all


class NextBriefing(TypedDict):
    text: str
    bytes: int
    limit: int
    given: list[Card]
    left_out: list[Card]
    left_out_count: int


def lessons(project: Project, *, broken: bool = False) -> list[Card]:
    taught: list[Taught] = list_learned(project, LISTED, broken=broken)
    shown = cards(project, [each.memory for each in taught])
    return [card | {"given": each.given} for card, each in zip(shown, taught, strict=True)]


def rulebook(project: Project, client: str) -> NextBriefing:
    """The briefing that the client's next session will get, its rules in their order, and those left out."""
    briefing = Briefing(project, client)
    rules, text = briefing.rulebook, briefing.block.text()
    return {
        "text": text,
        "bytes": size(text),
        "limit": BRIEFING_BYTES,
        "given": cards(project, [*rules.theirs, *rules.hints]),
        "left_out": cards(project, judged(project, in_order(project, rules.left_out[:LISTED]))),
        "left_out_count": rules.left_out_count,
    }


def open_work(project: Project) -> list[Card]:
    return cards(project, judged(project, unfinished_work(project)[:LISTED]))


def last_sessions(project: Project) -> dict[str, str]:
    """When each agent's hooks last fired in this workspace, the latest first."""
    sql = "SELECT agent, max(seen_at) FROM sessions WHERE workspace = ? AND seen_at GROUP BY agent ORDER BY 2 DESC"
    return {agent: iso(at) for agent, at in project.db.execute(sql, (project.workspace.id,))}
