"""Claude Code's status line. It takes the same input as a hook, prints plain text, and only counts."""

from __future__ import annotations

import sys

from ember_core.memory import queries
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import open_project
from ember_core.project.session import Session
from ember_core.settings.load import last_good_settings
from ember_core.settings.paths import find_home
from ember_hooks.clients.claude import ClaudeCall
from ember_hooks.wire import read_payload


def line(home: str, call: ClaudeCall) -> str:
    project = open_project(home, call.folder(), hook_settings=last_good_settings(home)[0])
    if project.workspace.paused or paused_everywhere(home):
        return "paused"
    given, waiting = (
        len(Session(project, call.session_id, "").in_context()),
        queries.count(project, "pending"),
    )
    parts = [
        f"{queries.count(project, 'active')} kept",
        given and f"{given} in context",
        waiting and f"{waiting} to review",
    ]
    return " · ".join(part for part in parts if part)


def main() -> None:
    home = find_home(dict(zip(sys.argv[1:], sys.argv[2:], strict=False)).get("--home"))
    try:
        text = line(home, ClaudeCall(read_payload(sys.stdin.buffer)[0]))
    except Exception:
        text = "run `ember doctor`"
    sys.stdout.buffer.write(f"Ember: {text}\n".encode())


if __name__ == "__main__":
    main()
