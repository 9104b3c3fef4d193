"""The routes behind the first view."""

from pathlib import Path

from ember_core.doctor.clients import connected
from ember_core.freshness.outdated import is_current
from ember_core.memory import queries
from ember_core.memory.fields import one_of
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.reports import home
from ember_core.sync.state import sync_state
from ember_core.web.endpoints import Endpoints, Json
from ember_core.web.instructions import lines
from ember_installers.clients import HOOK_CLIENTS


def overview(project: Project, client: str = "") -> Json:
    """The rulebook is that of `client`, by default the one that last ran here."""
    fired, sync = home.last_sessions(project), sync_state(project.db, project.settings)
    hooks = connected(project.home, Path(project.checkout.root))
    usual = next(name for name in (*fired, *hooks, *HOOK_CLIENTS) if name in HOOK_CLIENTS)
    client = one_of("client", client or usual, tuple(HOOK_CLIENTS))
    titles = {name: each.title for name, each in HOOK_CLIENTS.items()}
    return {
        "memories": queries.count(project, "active") + queries.count(project, "pending"),
        "learned": (learned := home.lessons(project)),
        "has_more_lessons": len(learned) == home.LISTED,
        "broken": home.lessons(project, broken=True),
        "rulebook": {**home.rulebook(project, client), "client": client, "clients": titles},
        "work": home.open_work(project),
        "outdated": {"lines": lines(project), "is_current": is_current(project.db, project.checkout)},
        "hooks": [
            {"title": titles[name], "fired": fired.get(name), "problem": fault and fault.message}
            for name, fault in hooks.items()
        ],
        "sync": sync and sync.report(),
        "paused": project.workspace.paused or paused_everywhere(project.home),
    }


ENDPOINTS: Endpoints = {"GET /api/home": overview}
