"""What a person still has to do, or should know, once the files are written."""

import re
from collections.abc import Iterator, Sequence

from ember_installers.clients import CLIENTS, Client, hooks_of
from ember_installers.commands import Setup, status_line_entry
from ember_installers.entries import has_own_status_line, setting
from ember_installers.errors import InstallError
from ember_installers.install import Outcome, hooks_file
from ember_installers.installed import codex_trust, hooks_switch, installed_hooks

CODEX_TRUST_STEP = 'Start `codex` and accept Ember\'s hooks under "Hooks need review", or with /hooks.'
# uvx and `pipx run` keep their environments in caches, which they may clear at any time.
_THROWAWAY_PYTHON = re.compile(r"/(?:archive-v\d+|\.cache/pipx|pipx/\.cache|Caches/pipx)/")


def after_install(setup: Setup, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Next steps and warnings, each a sentence or two."""
    done = [outcome for outcome in outcomes if outcome.action != "failed"]
    if done and _THROWAWAY_PYTHON.search(setup.python.as_posix()):
        yield (
            "This Ember runs from a cache, and will stop working when that is cleared. "
            "Install it with `uv tool install` or `pipx install`, and run this again."
        )
    for outcome in done:
        if outcome.part == "hooks":
            yield from _about_hooks(setup, CLIENTS[outcome.client])
    if paths := dict.fromkeys(str(outcome.path) for outcome in done if setup.project):
        yield f"Do not commit Ember's entries in {', '.join(paths)}: they hold paths on your machine."
    changed = dict.fromkeys(outcome.client for outcome in done if outcome.action != "unchanged")
    if changed:
        yield f"Restart {', '.join(CLIENTS[name].title for name in changed)}, then check with `ember doctor`."


def about_status_line(setup: Setup, *, asked: bool | None) -> Iterator[str]:
    """Offer the status line, or say how it can stand beside the user's own."""
    for client in CLIENTS.values():
        if not (client.has_status_line and client.is_present(setup.machine)):
            continue
        settings = setting(hooks_file(setup, client), ()) or {}
        if asked and has_own_status_line(settings):
            command = status_line_entry(setup, client)["command"]
            yield f"Your own status line stays. To add Ember to it, give its input to this command too:\n  {command}"
        elif asked is None and "statusLine" not in settings:
            yield f"`ember setup --status-line` shows Ember in {client.title}'s status line."


def after_removal(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """What removal leaves behind."""
    removed = [CLIENTS[each.client] for each in outcomes if (each.part, each.action) == ("hooks", "removed")]
    for client in (each for each in removed if hooks_of(each).needs_trust):
        yield f"{client.title} trusts hooks by position, so it may ask you to review any that came after Ember's."


def _about_hooks(setup: Setup, client: Client) -> Iterator[str]:
    try:
        hooks = installed_hooks(setup, client)
        awaits_trust = hooks_of(client).needs_trust and any(
            codex_trust(setup, hook) != "trusted" for hook in hooks
        )
    except (InstallError, OSError):  # Codex's other file is broken, so it trusts nothing
        awaits_trust = hooks_of(client).needs_trust
    if switch := hooks_switch(setup, client):
        yield f"{client.title} runs no hooks until you change its setting {switch}."
    if awaits_trust:
        yield f"Codex skips hooks, silently, until you trust them. {CODEX_TRUST_STEP}"
    if hooks_of(client).is_untested:
        yield f"Ember's hooks for {client.title} are built from its documentation, and have not been run in it."
    if setup.project and client.asks_project_trust:
        yield f"{client.title} reads a project's settings only in a folder that you have told it to trust."
