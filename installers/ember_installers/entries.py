"""Puts Ember's entries into the text of a client's settings, finds them, and takes them out."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ember_installers import files, toml
from ember_installers.clients import HARMLESS_TOOLS, Client, Event, hooks_of
from ember_installers.commands import (
    Setup,
    hook_handler,
    http_token,
    is_our_handler,
    is_our_server,
    server_entry,
    status_line_entry,
    words_of,
)
from ember_installers.errors import InstallError
from ember_installers.jsonc import Document, Route

SERVER_NAME = "ember"
_SAVING_TOOL, _STATUS_LINE = "memory_remember", "statusLine"
_ONLY_OUR_LINE = re.compile(
    r"[^;|&]+ -I -c .import ember_hooks\.status_line as h; h\.main\(\). [^;|&]+(?:\|\| true|; exit 0)?"
)
_SCRIPT_HOOKS = re.compile(r"^const HOOKS = (\{.*\});", re.MULTILINE)


class Slot(NamedTuple):
    """The position of one of Ember's hooks in a settings file."""

    event: str
    group: int
    handler: int | None  # None where handlers stand in the event's list without a group around them

    @property
    def route(self) -> Route:
        """The keys that lead to the handler."""
        return self.group_route if self.handler is None else (*self.group_route, "hooks", self.handler)

    @property
    def group_route(self) -> Route:
        """The keys that lead to what holds the matcher."""
        return ("hooks", self.event, self.group)

    def shares_group(self, document: Document) -> bool:
        """Whether someone else's hook is under the same matcher."""
        return self.handler is not None and len(document.get(self.route[:-1])) > 1


def readable_by(client: Client, text: str) -> Document:
    """Parse JSON settings, refusing what the client itself would not load."""
    document, syntax = Document.of_settings(text), client.syntax
    unknown = sorted(set(document.data) - syntax.top_level_keys) if syntax.top_level_keys else []
    if document.has_comments and not syntax.comments:
        raise InstallError(f"it has comments, so {client.title} cannot read it")
    if document.has_trailing_commas and not syntax.trailing_commas:
        raise InstallError(f"it has a trailing comma, so {client.title} cannot read it")
    if unknown:
        raise InstallError(f'it has the key "{unknown[0]}", so {client.title} ignores the whole file')
    return document


def our_slots(document: Document) -> Iterator[Slot]:
    """Where Ember's hooks are, in file order."""
    events = document.get(("hooks",))
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in range(len(groups) if isinstance(groups, list) else 0):
            if is_our_handler(groups[group]):
                yield Slot(event, group, None)
            handlers = document.get(("hooks", event, group, "hooks"))
            for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                if is_our_handler(handler):
                    yield Slot(event, group, index)


def add_hooks(text: str, setup: Setup, client: Client) -> str:
    """Leave exactly one current hook under each event. Groups keep their places: Codex trusts by position."""
    events, layout = hooks_of(client).events, hooks_of(client).layout
    if layout == "script":
        return _script(text, {event.name: hook_handler(setup, client, event) for event in events})
    document = readable_by(client, text)
    if layout == "flat" and "version" not in document.data:
        document = document.set(("version",), 1)
    slots = list(our_slots(document))
    first = {slot.event: slot for slot in reversed(slots)}
    kept = {first.get(event.name) for event in events}
    document = _drop(document, [slot for slot in slots if slot not in kept])
    for event in events:
        handler, slot = hook_handler(setup, client, event), first.get(event.name)
        entry = handler if layout == "flat" else hook_group(event, handler)
        document = (
            _replace(document, slot, event, handler)
            if slot
            else _append(document, ("hooks", event.name), entry)
        )
    return document.text


def hook_group(event: Event, handler: dict[str, Any]) -> dict[str, Any]:
    """A handler under its event's matcher."""
    return {**({"matcher": event.matcher} if event.matcher else {}), "hooks": [handler]}


def script_handlers(text: str) -> dict[str, Any]:
    """The handler of each event in Ember's plugin script; none if the text is not that script."""
    found = _SCRIPT_HOOKS.search(text)
    return dict(Document(found[1]).data) if found and "ember_hooks." in text else {}


def _script(text: str, handlers: dict[str, Any]) -> str:
    if text.strip() and not script_handlers(text):
        raise InstallError("it holds a plugin that this installer did not write")
    template = Path(__file__).with_name("opencode.js").read_text(encoding="utf-8")
    return _SCRIPT_HOOKS.sub(lambda _: f"const HOOKS = {json.dumps(handlers)};", template)


def remove_hooks(text: str, client: Client) -> str:
    """Take out Ember's hooks, and whatever held nothing else."""
    if client.hooks and client.hooks.layout == "script":
        return "" if script_handlers(text) else text
    document = Document.of_settings(text)
    slots = list(our_slots(document))
    return _drop(document, slots).text if slots else text


def find_server(text: str, path: Path, client: Client) -> Any:
    """The MCP entry that has Ember's name, whoever wrote it, or None."""
    data = toml.parse(text) if is_toml(path) else Document.of_settings(text).data
    servers = data.get(client.mcp_key)
    return servers.get(SERVER_NAME) if isinstance(servers, dict) else None


def add_server(text: str, path: Path, setup: Setup, client: Client) -> str:
    """Register the MCP server, keeping any keys that the user added to its entry."""
    existing, entry = find_server(text, path, client), server_entry(setup, client)
    if http_token(existing):  # the user has chosen to reach Ember through `ember serve`
        return text
    if existing is not None and not is_our_server(existing):
        raise InstallError(f'it has an MCP server named "{SERVER_NAME}" that this installer did not add')
    if is_toml(path):
        return toml.set_values(text, (client.mcp_key, SERVER_NAME), entry)
    document, route = readable_by(client, text), (client.mcp_key, SERVER_NAME)
    if existing is None:
        return document.set(route, entry).text
    for key, value in entry.items():
        document = document.set((*route, key), value)
    return document.text


def remove_server(text: str, path: Path, client: Client) -> str:
    """Take out the MCP entry if it is Ember's."""
    if not is_our_server(find_server(text, path, client)):
        return text
    if is_toml(path):
        return toml.remove_table(text, (client.mcp_key, SERVER_NAME))
    return Document(text).remove((client.mcp_key, SERVER_NAME)).prune((client.mcp_key,)).text


def add_permissions(text: str, path: Path, client: Client, *, for_plugin: bool) -> str:
    """Let the harmless tools run without a prompt."""
    if is_toml(path):
        return _approve_in_toml(text, client, approved=True)
    document, route = readable_by(client, text), _rules(client)[0]
    for rule in _rules(client, slice(-1, None) if for_plugin else slice(1))[1]:
        if rule not in (document.get(route) or ()):
            document = _append(document, route, rule)
    return document.text


def remove_permissions(text: str, path: Path, client: Client) -> str:
    """Take out the rules that `add_permissions` writes."""
    if is_toml(path):
        return _approve_in_toml(text, client, approved=False)
    document, (route, rules) = Document.of_settings(text), _rules(client)
    listed = document.get(route) if route else None
    ours = [index for index, rule in enumerate(listed if isinstance(listed, list) else ()) if rule in rules]
    for index in reversed(ours):
        document = document.remove((*route, index)).prune(route).prune(route[:-1])
    return document.text if ours else text


def _rules(client: Client, which: slice = slice(None)) -> tuple[Route, list[str]]:
    if not (rules := client.permissions):
        return (), []
    return rules.route, [prefix + tool for prefix in rules.prefixes[which] for tool in HARMLESS_TOOLS]


def _approve_in_toml(text: str, client: Client, *, approved: bool) -> str:
    """Codex asks only about tools that write. A choice that the user has made for that tool stays."""
    server, rule = toml.parse(text).get(client.mcp_key, {}).get(SERVER_NAME), {"approval_mode": "approve"}
    if not isinstance(server, dict) or not isinstance(tools := server.get("tools", {}), dict):
        return text
    route = (client.mcp_key, SERVER_NAME, "tools", _SAVING_TOOL)
    if approved:
        return text if _SAVING_TOOL in tools else toml.set_values(text, route, rule)
    return toml.remove_table(text, route) if tools.get(_SAVING_TOOL) == rule else text


def add_status_line(text: str, setup: Setup, client: Client) -> str:
    """Set the status line, unless the user has one of their own."""
    document = readable_by(client, text)
    if has_own_status_line(document.data):
        return text
    for key, value in status_line_entry(setup, client).items():
        document = document.set((_STATUS_LINE, key), value)
    return document.text


def remove_status_line(text: str) -> str:
    """Take out the status line if it shows nothing but Ember."""
    document = Document.of_settings(text)
    is_ours = _STATUS_LINE in document.data and not has_own_status_line(document.data)
    return document.remove((_STATUS_LINE,)).text if is_ours else text


def has_own_status_line(settings: dict[str, Any]) -> bool:
    """Whether the user has set a status line. One that calls Ember's after a command of theirs counts."""
    return _STATUS_LINE in settings and not _ONLY_OUR_LINE.fullmatch(
        " ".join(words_of(settings[_STATUS_LINE]))
    )


def remove_all(text: str, path: Path, client: Client) -> str:
    """Take out everything of Ember's; one file may hold both the hooks and the server."""
    if "ember_" not in text:
        return text
    if path.suffix == ".js":
        return remove_hooks(text, client)
    if not is_toml(path):
        text = remove_permissions(remove_status_line(remove_hooks(text, client)), path, client)
    return remove_server(text, path, client)


def setting(path: Path, route: tuple[str, ...]) -> Any:
    """The value at `route` in a settings file; None if there is none, or the client could not read it either."""
    try:
        text = (files.read(path) or "").removeprefix(files.BOM)
        value = toml.parse(text) if is_toml(path) else Document.of_settings(text).data
    except (InstallError, OSError):
        return None
    for key in route:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def is_toml(path: Path) -> bool:
    """Whether a settings file is TOML; all others are JSON."""
    return path.suffix == ".toml"


def _append(document: Document, route: Route, value: object) -> Document:
    items = document.get(route)
    return document.set((*route, len(items) if isinstance(items, list) else 0), value)


def _replace(document: Document, slot: Slot, event: Event, handler: dict[str, Any]) -> Document:
    document = document.set(slot.route, handler)
    if slot.shares_group(document):
        return document
    matcher = (*slot.group_route, "matcher")
    return document.set(matcher, event.matcher) if event.matcher else document.remove(matcher)


def _drop(document: Document, slots: list[Slot]) -> Document:
    for slot in reversed(slots):
        document = document.remove(slot.route if slot.shares_group(document) else slot.group_route)
        document = document.prune(("hooks", slot.event)).prune(("hooks",))
    return document
