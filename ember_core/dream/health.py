"""How coherent the store is, and whether the cycle is keeping up."""

from typing import TypedDict

from ember_core.dream.flags import count_flags
from ember_core.dream.log import logged
from ember_core.dream.nearest import ISOLATED
from ember_core.llm.ledger import calls_today
from ember_core.project.project import Project
from ember_core.store.connection import read_meta
from ember_core.text.times import iso


class Health(TypedDict):
    duplicates: int
    contradictions: int
    isolated: int
    last_backup: str | None
    failed_phases: list[str]  # in the last cycle
    model_calls_today: int


def health(project: Project) -> Health:
    db, flagged, backed_up_at = project.db, count_flags(project), read_meta(project.db, "backed_up_at")
    active = "FROM memories WHERE workspace = ? AND status = 'active' AND kind != 'handoff'"
    phases = [phase for entry in logged(project.home, 1) for phase in entry["phases"]]
    return {
        "duplicates": flagged.get("duplicate", 0),
        "contradictions": flagged.get("contradiction", 0),
        "isolated": db.execute(f"SELECT count(*) {active} AND {ISOLATED}", (project.workspace.id,)).get,
        "last_backup": backed_up_at and iso(backed_up_at),
        "failed_phases": [phase["name"] for phase in phases if phase["state"] == "failed"],
        "model_calls_today": calls_today(db),
    }
