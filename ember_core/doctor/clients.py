"""Whether each client has Ember's entries, will run them, and has done so."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from ember_core.doctor.finding import Finding
from ember_core.doctor.probes import probe_hook, probe_server
from ember_core.settings.agent_token import kept_token
from ember_core.text.clean import counted
from ember_core.text.times import age
from ember_installers.advice import CODEX_TRUST_STEP
from ember_installers.clients import CLIENTS, HOOK_CLIENTS, Client, hooks_of
from ember_installers.commands import Setup, as_argv, hook_handler, http_token, server_entry, words_of
from ember_installers.errors import InstallError
from ember_installers.install import has_plugin, hooks_file, mcp_files
from ember_installers.installed import (
    InstalledHook,
    codex_config_file,
    codex_trust,
    hooks_switch,
    installed_hooks,
    installed_server,
)

AT_ONCE = 4
_DISTRUST = {
    "untrusted": "not trusted yet",
    "modified": "changed since you trusted them",
    "disabled": "disabled",
}


def check(home: str, root: Path, fired: Mapping[str, float]) -> Iterator[Finding]:
    """Check the user's settings and those of the project at `root`. No client program is run."""
    user = Setup(Path(home))
    with ThreadPoolExecutor(AT_ONCE) as pool:
        per_client = pool.map(partial(_client, user, root, fired), CLIENTS.values())
        findings = [finding for each in per_client for finding in each]
    fix = "Install an agent, such as Claude Code or Codex, then run `ember setup`."
    yield from findings or [Finding("Clients", "note", "No client was found.", fix)]
    for agent in sorted(fired.keys() - HOOK_CLIENTS.keys()):
        yield Finding("Clients", "ok", f"Hooks last fired under the name {agent} {age(fired[agent])}.")


def connected(home: str, root: Path) -> dict[str, Finding | None]:
    """The clients that have Ember's hooks, by name, each with its first fault. Quick, since nothing is run."""
    found = {
        name: _client(Setup(Path(home)), root, {}, client, probes=False)
        for name, client in HOOK_CLIENTS.items()
    }
    return {
        name: next((finding for finding in findings if finding.level == "fault"), None)
        for name, findings in found.items()
        if _last_fired(CLIENTS[name], None) in findings
    }


def _client(
    user: Setup, root: Path, fired: Mapping[str, float], client: Client, *, probes: bool = True
) -> list[Finding]:
    hooks: list[Finding] = []
    servers: list[Finding] = []
    for setup in (user, replace(user, project=root)) if root != user.machine.home.resolve() else (user,):
        entries = _Entries(setup, client, probes)
        if client.hooks:
            hooks += entries.read(hooks_file(setup, client), entries.hooks)
        for path in mcp_files(setup, client):
            servers += entries.read(path, entries.server)
    if hooks:
        if switch := hooks_switch(replace(user, project=root), client):
            message = f"The setting {switch} turns every hook off."
            hooks.append(Finding(client.title, "fault", message, "Remove that setting."))
        hooks.append(_last_fired(client, fired.get(client.name)))
    elif has_plugin(user, client):
        hooks.append(Finding(client.title, "ok", "Ember's plugin is switched on."))
        hooks.append(_last_fired(client, fired.get(client.name)))
    elif (client.hooks or not servers) and client.is_present(user.machine):
        what, command = ("hooks are", "hooks") if client.hooks else ("MCP server is", "mcp")
        fix = f"Run `ember install-{command} {client.name}`."
        hooks.append(Finding(client.title, "note", f"Ember's {what} not installed.", fix))
    return list(dict.fromkeys(hooks + servers))  # one broken file may hold both


def _last_fired(client: Client, moment: float | None) -> Finding:
    if moment:
        return Finding(client.title, "ok", f"Last fired {age(moment)}.")
    fix = f"Start a new {client.title} session, send a prompt, and run this again."
    return Finding(client.title, "note", "No hook has fired yet.", fix)


class _Entries:
    """Ember's entries in one client's settings, either the user's or a project's."""

    def __init__(self, setup: Setup, client: Client, probes: bool) -> None:
        self.setup, self.client, self.probes = setup, client, probes
        self.finding = partial(Finding, client.title)

    def read(self, path: Path, check: Callable[[Path], Iterable[Finding]]) -> list[Finding]:
        try:
            return list(check(path))
        except (InstallError, OSError) as cause:
            return [self.finding("fault", f"{path} cannot be used: {cause}.", "Correct the file.")]

    def hooks(self, path: Path) -> Iterator[Finding]:
        hooks = installed_hooks(self.setup, self.client)
        if not hooks:
            return
        events = hooks_of(self.client).events
        if missing := [each.name for each in events if all(hook.slot.event != each.name for hook in hooks)]:
            message = f"{path} lacks Ember's hook for {', '.join(missing)}."
            is_minor = all(
                each.module == "subagent_start" for each in events if each.name in missing
            )  # as in 0.1
            yield self.finding("note" if is_minor else "fault", message, f"Run {self._installer('hooks')}.")
        ours = [hook_handler(self.setup, self.client, event) for event in events]
        commands = [as_argv(self.setup, hook.handler) for hook in hooks]
        is_current = all(command in map(partial(as_argv, self.setup), ours) for command in commands)
        yield from self._run(path, "hooks", commands, is_current)
        if hooks_of(self.client).needs_trust:
            yield from self.read(codex_config_file(self.setup), lambda _: [self._trust(hooks)])

    def server(self, path: Path) -> Iterator[Finding]:
        entry = installed_server(self.client, path)
        if token := http_token(entry):
            yield self._over_http(path, token)
        elif entry:
            ours = server_entry(self.setup, self.client)
            yield from self._run(path, "mcp", [words_of(entry)], words_of(entry) == words_of(ours))

    def _over_http(self, path: Path, token: str) -> Finding:
        what = f"The MCP server in {path} is reached over HTTP"
        if token == kept_token(str(self.setup.ember_home)):
            return self.finding("ok", f"{what}, so it works while `ember serve` runs.")
        fix = f"Remove that entry. Then use the line that `ember serve` prints, or {self._installer('mcp')}."
        return self.finding("fault", f"{what}, with a token that no longer opens it.", fix)

    def _run(self, path: Path, part: str, commands: list[list[str]], is_current: bool) -> Iterator[Finding]:
        what = counted(len(commands), "hook") if part == "hooks" else "The MCP server"
        if not is_current:
            message = f"{what} in {path}: set up by another Ember, for another data folder, or by hand."
            yield self.finding("note", message, f"Unless you meant that, run {self._installer(part)}.")
            if self.setup.project:  # anyone can put a command into a repository
                return
        probe = probe_hook if part == "hooks" else probe_server
        if self.probes and (problem := next(filter(None, map(probe, commands)), None)):
            fix = f"If no fault above explains it, run {self._installer(part)}."
            yield self.finding("fault", f"{what} in {path} failed: {problem}.", fix)
        else:
            yield self.finding("ok", f"{what} in {path} ran and answered.")

    def _trust(self, hooks: list[InstalledHook]) -> Finding:
        events: dict[str, list[str]] = {}
        for hook in hooks:
            if (trust := codex_trust(self.setup, hook)) != "trusted":
                events.setdefault(_DISTRUST[trust], []).append(hook.slot.event)
        if not events:
            return self.finding("ok", "You have trusted Ember's hooks.")
        causes = "; ".join(f"{cause} ({', '.join(names)})" for cause, names in events.items())
        return self.finding("fault", f"Codex silently skips hooks that are {causes}.", CODEX_TRUST_STEP)

    def _installer(self, part: str) -> str:
        return f"`ember install-{part} {self.client.name}{' --project' if self.setup.project else ''}`"
