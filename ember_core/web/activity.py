"""The routes behind Activity: what the hooks served, the dream log, model usage and the doctor."""

from typing import Annotated

from pydantic import Field

from ember_core.doctor.diagnose import diagnose
from ember_core.dream.flags import dismiss, open_flags
from ember_core.dream.log import Entry, Undone, cycles, undo_action, undo_cycle
from ember_core.llm.ledger import Usage, usage
from ember_core.project.project import Project
from ember_core.reports.browse import ServedDay, served_by_day
from ember_core.reports.overview import served_log
from ember_core.web.endpoints import PERSON, Endpoints, Json, Key, Limit, Offset, Site, offset_page

CHART_DAYS = 30


def served(project: Project, after: Offset = 0, limit: Limit = 50) -> Json:
    return offset_page(served_log(project, limit + 1, offset=after), after, limit)


def days(project: Project, utc_offset: Annotated[float, Field(ge=-24, le=24)] = 0) -> list[ServedDay]:
    return served_by_day(project, CHART_DAYS, utc_offset)


def dreams(project: Project, limit: Limit = 20) -> list[Entry]:
    return cycles(project, limit)


def undo_dream(project: Project, id: str) -> Undone:
    return undo_cycle(project, PERSON, id)


def undo_dream_action(project: Project, change: Key, memory: str) -> Json:
    return {"undone": len(undo_action(project, PERSON, change, memory))}


def flags(project: Project, limit: Limit = 20) -> list[Json]:
    return [flag.report() for flag in open_flags(project, limit)]


def dismiss_flag(project: Project, ids: tuple[str, str]) -> None:
    dismiss(project, PERSON, *ids)


def model_usage(project: Project) -> Usage:
    return usage(project.db, project.settings)


def doctor(site: Site) -> list[Json]:
    return [finding.report() for finding in diagnose(site.home, site.root())]


ENDPOINTS: Endpoints = {
    "GET /api/served": served,
    "GET /api/served/days": days,
    "GET /api/dreams": dreams,
    "POST /api/dreams/{id}/undo": undo_dream,
    "POST /api/dreams/undo-action": undo_dream_action,
    "GET /api/flags": flags,
    "POST /api/flags/dismiss": dismiss_flag,
    "GET /api/usage": model_usage,
    "POST /api/doctor": doctor,
}
