"""What programs can rely on, as lines of text. A release records its lines, and later ones keep them all."""

import dataclasses
import inspect
import json
from pathlib import Path

import click

import ember_core
from ember_core.cli.main import cli
from ember_core.mcp.guidance import PROMPTS
from ember_core.mcp.table import TOOLS
from ember_core.settings.edit import all_settings
from ember_core.web import app
from ember_installers.clients import CLIENTS, Machine, hooks_of
from ember_installers.commands import Setup, hook_handler, server_entry

REPORTS = [
    "status", "detect", "config", "config draft_days", "list", "show {id}", "recall upload", "proposals",
    "refresh", "log", "workspaces", "usage", "dream", "dream log", "dream phases", "dream conflicts",
    "archive list", "archive search gateway", "archive grep gateway", "code index", "code status",
    "code search retry_upload", "code map", "code tree", "code next", "code changes", "code repos",
    "code ask retry_upload", "code decisions Start", "code cat upload.py", "backup", "install-hooks codex",
    "install-mcp codex", "import-history", "edit {id} --pin", "confirm {id}", "share {id}", "forget {id}",
    "undo", "supersede {id} Twice", "pause", "resume",
]  # fmt: skip
VIEWS = [
    "summary", "memories", "memories/{id}", "served", "served/days", "dreams", "flags", "usage",
    "archive/sessions", "code/status", "code/tree", "code/map", "code/job",
]  # fmt: skip


def commands(command=cli, name="ember"):
    yield f"command {name}"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for each in command.params:
        spellings = [f"#{arguments.index(each)}"] if each in arguments else [*each.opts, *each.secondary_opts]
        for spelling in spellings:
            yield f"command {name} {spelling} {'flag' if getattr(each, 'is_flag', False) else 'value'}"
            if not each.required:
                yield f"command {name} {spelling} optional"
            for choice in getattr(each.type, "choices", ()):
                yield f"command {name} {spelling} = {choice}"
    if isinstance(command, click.Group):
        for child in command.list_commands(context := click.Context(command)):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def settings():
    return (f"setting {each.key}" for each in all_settings(None))


def tools():
    yield from (f"prompt {name}" for name in PROMPTS)
    for name, tool in TOOLS.items():
        schema = tool.definition().input_schema
        yield f"tool {name} needs {sorted(schema.get('required', ()))}"
        for argument, kind in schema["properties"].items():
            yield f"tool {name} {argument} {kind.get('type')}"
            yield from (f"tool {name} {argument} = {choice}" for choice in kind.get("enum", ()))


def _parameters(name, function, skip=0):
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    yield f"{name} needs {[each.name for each in parameters if each.default is each.empty]}"
    yield from (f"{name} {each.name}" for each in parameters)


def routes():
    for name, handler in app.endpoints(None).items():
        yield from _parameters(f"route {name}", handler, skip=1)


def python_api():
    yield from (f"python {name}" for name in ember_core.__all__)
    yield from (f"python Memory.{field.name}" for field in dataclasses.fields(ember_core.Memory))
    for name, method in inspect.getmembers(ember_core.Ember, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            yield from _parameters(f"python Ember.{name}", method)
            for at, each in enumerate(inspect.signature(method).parameters.values()):
                if each.kind is each.POSITIONAL_OR_KEYWORD:
                    yield f"python Ember.{name} #{at} {each.name}"
                if each.default is not each.empty:
                    yield f"python Ember.{name} {each.name} = {each.default!r}"


def installed_entries():
    """Codex trusts a hash of the whole entry, so there the matcher is fixed too."""
    for platform in ("linux", "win32"):
        setup = Setup(Path("/data"), Path("/venv/python"), Machine(Path("/home/dev"), {}, platform))
        for name, client in CLIENTS.items():
            yield f"server {platform} {name} {json.dumps(server_entry(setup, client))}"
            for event in hooks_of(client).events if client.hooks else ():
                matcher = event.matcher if name == "codex" else ""
                handler = json.dumps(hook_handler(setup, client, event))
                yield f"hook {platform} {name} {event.name} {matcher} {handler}"


def _fields(value, path):
    yield path
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _fields(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, f"{path}[]")


def json_fields(ember, repo, fire, web):
    repo.write("docs/uploads.md", "# Uploads\n")  # so that the map has a folder
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    repo.commit("Start to upload")
    saved = ember.json("remember", "retry_upload gives up after 3 tries.", "--file", "upload.py")
    yield from _fields(saved, "json remember ")
    yield from _fields(ember.json("import", "-", input='{"content": "Use pnpm."}'), "json import ")
    yield from _fields(
        ember.json("archive", "add", "The gateway bans persistent clients."), "json archive add "
    )
    fire.start()
    fire.prompt("Why does retry_upload in upload.py give up?")
    for report in REPORTS:
        yield from _fields(ember.json(*report.format(id=saved["id"]).split()), f"json {report} ")
    for view in VIEWS:
        yield from _fields(web.get(view.format(id=saved["id"])), f"json /api/{view} ")


def surface(ember, repo, fire, web):
    fixed = [commands(), settings(), tools(), routes(), python_api(), installed_entries()]
    return {line for part in (*fixed, json_fields(ember, repo, fire, web)) for line in part}
