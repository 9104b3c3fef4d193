"""Reads back what is installed in a client's settings, and whether the client will run it."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ember_installers import entries, files, toml
from ember_installers.clients import CLIENTS, Client
from ember_installers.commands import Setup, is_our_server
from ember_installers.entries import Slot
from ember_installers.errors import InstallError
from ember_installers.install import hooks_file
from ember_installers.jsonc import Document

Trust = Literal["trusted", "untrusted", "modified", "disabled"]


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
    document = _as_client_reads(client, text)
    return [
        InstalledHook(path, slot, document.get((*slot.route[:-2], "matcher")), document.get(slot.route))
        for slot in entries.our_slots(document)
    ]


def installed_server(client: Client, path: Path) -> list[str] | None:
    """The command line of Ember's MCP server in one settings file, if it is there."""
    text = files.read(path) or ""
    if "ember_core" not in text:
        return None
    if not entries.is_toml(path):
        _as_client_reads(client, text)
    entry = entries.find_server(text.removeprefix(files.BOM), path, client)
    return (
        [str(word) for word in (entry.get("command"), *entry.get("args", ()))]
        if is_our_server(entry)
        else None
    )


def hooks_switch(setup: Setup, client: Client) -> str | None:
    """The setting with which the user has turned off all of this client's hooks, if any."""
    if client.name == "codex":
        off = _codex_config(setup).get("features", {}).get("hooks") is False
        return "features.hooks" if off else None
    settings = Document.of_settings((files.read(hooks_file(setup, client)) or "").removeprefix(files.BOM))
    if client.name == "claude":
        return "disableAllHooks" if settings.get(("disableAllHooks",)) else None
    return "hooksConfig.enabled" if settings.get(("hooksConfig", "enabled")) is False else None


def codex_trust(setup: Setup, hook: InstalledHook) -> Trust:
    """Whether the user has let Codex run this hook. Ember only reads that decision; it never makes it."""
    states = _codex_config(setup).get("hooks", {}).get("state", {})
    state: dict[str, Any] = next((states[key] for key in codex_keys(hook) if key in states), {})
    if state.get("enabled") is False:
        return "disabled"
    if "trusted_hash" not in state:
        return "untrusted"
    return "trusted" if state["trusted_hash"] == codex_hash(hook) else "modified"


def _as_client_reads(client: Client, text: str) -> Document:
    if text.startswith(files.BOM) and not client.syntax.bom:
        raise InstallError(f"it begins with a byte order mark, so {client.title} cannot read it")
    return entries.readable_by(client, text.removeprefix(files.BOM))


def _codex_config(setup: Setup) -> dict[str, Any]:
    [path] = CLIENTS["codex"].mcp_files(setup.machine)
    return toml.parse((files.read(path) or "").removeprefix(files.BOM))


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
