"""Installs and removes Ember's hooks and MCP server, reporting the outcome for each file."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from ember_installers import entries, files
from ember_installers.clients import Client, hooks_of
from ember_installers.commands import Setup
from ember_installers.errors import InstallError
from ember_installers.files import BOM, History, Receipt

Part = Literal["hooks", "mcp", "permissions", "status-line"]
Action = Literal["installed", "updated", "removed", "unchanged", "absent", "failed"]


@dataclass(frozen=True)
class Outcome:
    """What happened to one file, or in a dry run what would."""

    client: str
    part: Part
    path: Path | None
    action: Action
    backup: Path | None = None
    diff: str = ""
    error: str | None = None


def hooks_file(setup: Setup, client: Client) -> Path:
    """The file that holds the client's hooks."""
    hooks = hooks_of(client)
    return setup.project / hooks.project_file if setup.project else hooks.file(setup.machine)


def mcp_files(setup: Setup, client: Client) -> list[Path]:
    """The files that hold the client's MCP servers; none if it has no settings for a project."""
    if setup.project is None:
        return client.mcp_files(setup.machine)
    return [setup.project / client.mcp_project_file] if client.mcp_project_file else []


def install_hooks(setup: Setup, client: Client, *, remove: bool = False, dry_run: bool = False) -> Outcome:
    """Add Ember's hooks to a client's settings, or take them out."""
    change = entries.remove_hooks if remove else partial(entries.add_hooks, setup=setup)
    return _Job(setup, client, "hooks", hooks_file(setup, client), remove, dry_run).run(
        partial(change, client=client)
    )


def install_mcp(
    setup: Setup, client: Client, *, remove: bool = False, dry_run: bool = False
) -> list[Outcome]:
    """Register Ember's MCP server with a client, or take it out."""
    outcomes = []
    for path in mcp_files(setup, client):
        change = entries.remove_server if remove else partial(entries.add_server, setup=setup)
        job = _Job(setup, client, "mcp", path, remove, dry_run)
        outcomes.append(job.run(partial(change, path=path, client=client)))
    error = f"{client.title} has no settings for a project. Run this without --project."
    return outcomes or [Outcome(client.name, "mcp", None, "failed", error=error)]


def install_everything(
    setup: Setup, client: Client, *, allow: bool | None, status_line: bool | None
) -> list[Outcome]:
    """Install what the client can take and its plugin does not bring. An extra that is None is left as it is."""
    plugin = client.plugin if has_plugin(setup, client) else None
    outcomes = [install_hooks(setup, client)] if client.hooks and not plugin else []
    outcomes += [] if plugin and plugin.has_own_server else install_mcp(setup, client)
    return outcomes + _extras(setup, client, allow, status_line)


def remove_everything(setup: Setup, client: Client) -> list[Outcome]:
    """Take all of Ember's entries out of the client's settings."""
    outcomes = _extras(setup, client, False, False)
    outcomes += [install_hooks(setup, client, remove=True)] if client.hooks else []
    return outcomes + install_mcp(setup, client, remove=True)


def has_plugin(setup: Setup, client: Client) -> bool:
    """Whether Ember's plugin is switched on in the client."""
    return bool(client.plugin and entries.setting(client.plugin.file(setup.machine), client.plugin.route))


def _extras(setup: Setup, client: Client, allow: bool | None, status_line: bool | None) -> list[Outcome]:
    outcomes = []
    if client.permissions and allow is not None:
        path = client.permissions.file(setup.machine)
        add = partial(entries.add_permissions, for_plugin=has_plugin(setup, client))
        edit = partial(add if allow else entries.remove_permissions, path=path, client=client)
        outcomes.append(_Job(setup, client, "permissions", path, not allow, False).run(edit))
    if client.has_status_line and status_line is not None:
        job = _Job(setup, client, "status-line", hooks_file(setup, client), not status_line, False)
        add = partial(entries.add_status_line, setup=setup, client=client)
        outcomes.append(job.run(add if status_line else entries.remove_status_line))
    return outcomes


@dataclass(frozen=True)
class _Job:
    """One change to one file."""

    setup: Setup
    client: Client
    part: Part
    path: Path
    remove: bool
    dry_run: bool

    def run(self, edit: Callable[[str], str]) -> Outcome:
        try:
            return self._change(edit)
        except (InstallError, OSError, UnicodeError) as cause:
            error = f"{self.path} was left as it is: {cause}. Put that right and run this again."
            return Outcome(self.client.name, self.part, self.path, "failed", error=error)

    def _change(self, edit: Callable[[str], str]) -> Outcome:
        outcome = partial(Outcome, self.client.name, self.part, self.path)
        before = files.read(self.path)
        edited = self._edited(before or "", edit)
        if edited == (before or ""):
            return outcome("absent" if self.remove else "unchanged")
        history = History(self.setup.ember_home, self.path)
        remainder = self._without_ember(edited)
        receipt = self._next_receipt(history, before, files.digest(remainder))
        leaving = remainder == edited
        after = receipt.original if leaving else edited
        action = self._action(before or "")
        if self.dry_run:
            return outcome(action, diff=_diff(before or "", after or ""))
        backup = None if before is None else history.back_up(before)
        if files.read(self.path) != before:
            raise InstallError(f"{self.client.title} or another program is writing to it")
        if after is None or (not after and self.path.suffix == ".js"):
            files.delete(self.path, receipt.new_folders)
        else:
            files.write(self.path, after)
        history.keep(None if leaving else receipt)
        return outcome(action, backup=backup)

    def _edited(self, text: str, edit: Callable[[str], str]) -> str:
        """A BOM stays, unless it would keep the client from loading what is being installed."""
        keep_bom = self.remove or self.client.syntax.bom or entries.is_toml(self.path)
        return (BOM if keep_bom and text.startswith(BOM) else "") + edit(text.removeprefix(BOM))

    def _without_ember(self, text: str) -> str:
        body = text.removeprefix(BOM)
        return text[: len(text) - len(body)] + entries.remove_all(body, self.path, self.client)

    def _next_receipt(self, history: History, before: str | None, remainder: str) -> Receipt:
        if before is None:
            return Receipt(None, remainder, history.new_folders())
        old, foreign = history.receipt(), self._without_ember(before)
        if old and foreign != before and old.remainder == files.digest(foreign):
            return Receipt(old.original, remainder, old.new_folders)
        return Receipt(foreign, remainder, [])

    def _action(self, before: str) -> Action:
        if self.remove:
            return "removed"
        text = before.removeprefix(BOM)
        if self.part == "hooks":
            return "installed" if entries.remove_hooks(text, self.client) == text else "updated"
        return (
            "updated"
            if self.part == "mcp" and entries.find_server(text, self.path, self.client)
            else "installed"
        )


def _diff(before: str, after: str) -> str:
    """Changed lines only: their neighbours may hold another server's credentials."""
    old, new = before.splitlines(), after.splitlines()
    head = _shared_start(old, new)  # difflib is slow on a big file's many like lines
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    lines = difflib.unified_diff(old[head : len(old) - tail], new[head : len(new) - tail], n=0, lineterm="")
    return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))
