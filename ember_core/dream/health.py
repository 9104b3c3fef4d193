"""How coherent the store is, and whether the cycle is keeping up."""

from typing import Any

from ember_core.dream.flags import count_flags
from ember_core.dream.log import LOG
from ember_core.dream.nearest import ISOLATED
from ember_core.llm.ledger import calls_today
from ember_core.project.project import Project
from ember_core.store.connection import read_meta
from ember_core.store.log import read_log
from ember_core.text.times import iso


def health(project: Project) -> dict[str, Any]:
    db, flagged, backed_up_at = project.db, count_flags(project), read_meta(project.db, "backed_up_at")
    active = "FROM memories WHERE workspace = ? AND status = 'active' AND kind != 'handoff'"
    phases = [phase for entry in read_log(project.home, LOG, 1) for phase in entry["phases"]]
    return {
        "duplicates": flagged.get("duplicate", 0),
        "contradictions": flagged.get("contradiction", 0),
        "isolated": db.execute(f"SELECT count(*) {active} AND {ISOLATED}", (project.workspace.id,)).get,
        "last_backup": backed_up_at and iso(backed_up_at),
        "failed_phases": [phase["name"] for phase in phases if phase["state"] == "failed"],
        "model_calls_today": calls_today(db),
    }
