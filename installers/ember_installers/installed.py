"""Reads back what is installed in a client's settings, and whether the client will run it."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ember_installers import entries, files, toml
from ember_installers.clients import CLIENTS, Client, hooks_of
from ember_installers.commands import Setup, http_token, is_our_server
from ember_installers.entries import Slot
from ember_installers.errors import InstallError
from ember_installers.install import hooks_file
from ember_installers.jsonc import Document

Trust = Literal["trusted", "untrusted", "modified", "disabled"]

_NAMED_EMBER = re.compile(r'"ember"\s*:|\.ember\]')


@dataclass(frozen=True)
class InstalledHook:
    """One of Ember's hooks, as a settings file has it."""

    path: Path
    slot: Slot
    matcher: str | None
    handler: dict[str, Any]


def installed_hooks(setup: Setup, client: Client) -> list[InstalledHook]:
    """Ember's hooks in the client's settings. An error if the client will not load their file."""
    path = hooks_file(setup, client)
    text = files.read(path) or ""
    if "ember_hooks." not in text:
        return []
    if hooks_of(client).layout == "script":
        return [
            InstalledHook(path, Slot(name, 0, None), None, each)
            for name, each in entries.script_handlers(text).items()
        ]
    document = _as_client_reads(client, text)
    return [
        InstalledHook(path, slot, document.get((*slot.group_route, "matcher")), document.get(slot.route))
        for slot in entries.our_slots(document)
    ]


def installed_server(client: Client, path: Path) -> dict[str, Any] | None:
    """Ember's MCP entry in one settings file, for stdio or HTTP, if it is there."""
    text = files.read(path) or ""
    if "ember_core" not in text and not _NAMED_EMBER.search(text):
        return None
    if not entries.is_toml(path):
        _as_client_reads(client, text)
    entry = entries.find_server(text.removeprefix(files.BOM), path, client)
    return entry if is_our_server(entry) or http_token(entry) else None


def hooks_switch(setup: Setup, client: Client) -> str | None:
    """The setting, and its file, that turns off all of this client's hooks. A project's outranks the user's."""
    if not (switch := hooks_of(client).switch):
        return None
    in_project = [setup.project / name for name in switch.project_files if setup.project]
    for path in [*in_project, switch.file(setup.machine)]:
        if isinstance(value := entries.setting(path, switch.route), bool):
            return f"{'.'.join(switch.route)} in {path}" if value is switch.off else None
    return None


def codex_trust(setup: Setup, hook: InstalledHook) -> Trust:
    """Whether the user has let Codex run this hook. Ember only reads that decision; it never makes it."""
    states = _at(_codex_settings(setup), "hooks", "state")
    state = next(filter(None, (_at(states, key) for key in codex_keys(hook))), None)
    if _at(state, "enabled") is False:
        return "disabled"
    if not (trusted := _at(state, "trusted_hash")):
        return "untrusted"
    return "trusted" if trusted == codex_hash(hook) else "modified"


def codex_config_file(setup: Setup) -> Path:
    """The user's own config.toml, where Codex keeps its trust in a project's hooks too."""
    [path] = CLIENTS["codex"].mcp_files(setup.machine)
    return path


def _as_client_reads(client: Client, text: str) -> Document:
    if text.startswith(files.BOM) and not client.syntax.bom:
        raise InstallError(f"it begins with a byte order mark, so {client.title} cannot read it")
    return entries.readable_by(client, text.removeprefix(files.BOM))


def _codex_settings(setup: Setup) -> dict[str, Any]:
    return toml.parse((files.read(codex_config_file(setup)) or "").removeprefix(files.BOM))


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _codex_event(hook: InstalledHook) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", hook.slot.event).lower()


def codex_keys(hook: InstalledHook) -> list[str]:
    """The names under which Codex may have recorded its trust in a hook."""
    paths = (hook.path, hook.path.parent.resolve() / hook.path.name)
    return [f"{path}:{_codex_event(hook)}:{hook.slot.group}:{hook.slot.handler}" for path in paths]


def codex_hash(hook: InstalledHook) -> str:
    """What Codex records for a trusted hook. It is undocumented, so a test tries it on the real client."""
    identity: dict[str, Any] = {"event_name": _codex_event(hook), "hooks": [{"async": False, **hook.handler}]}
    if hook.matcher:
        identity["matcher"] = hook.matcher
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
