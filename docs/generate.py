"""Write docs/cli.md and docs/settings.md from the running code: `uv run python docs/generate.py`."""

import copy
import json
from collections.abc import Iterator
from pathlib import Path

import click

from ember_core.cli.main import cli
from ember_core.settings.edit import all_settings

CLI_INTRODUCTION = """\
# Commands

`docs/generate.py` writes this page from `--help`.

- A command that reports takes `--json`. Lists print a JSON array. A memory has at least `id`, `content`, `kind`,
  `status`, `freshness` and `files`.
- An `ID` may be any unique prefix.
- Exit codes: 0 done, 1 failed, 2 wrong usage.
- A command that destroys data asks first, unless given `--yes`.
- `--workspace NAME` makes a command act on that workspace. It and `--json` are left out of the options below.
"""
SETTINGS_INTRODUCTION = """\
# Settings

`docs/generate.py` writes this page from the settings' definitions.

Settings live in `config.toml` in the data folder, which `ember detect` shows. Change one with
`ember config KEY VALUE`, or edit the file; a key such as `recall.x` is `x` under `[recall]`. While the file is
invalid, commands refuse to run, and hooks use the last valid settings and say so.

| Variable | Meaning |
|---|---|
| `EMBER_HOME` | The data folder. Hooks have it pinned, so run `ember install-hooks` after a change. |
| `EMBER_WORKSPACE` | The workspace to use instead of the current folder's. |
| `EMBER_AGENT` | The agent to record as the author, instead of the client's name. |
| `EMBER_NO_HOOKS` | If set, every hook does nothing. |

| Setting | Default | Meaning |
|---|---|---|"""


def _commands(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    shown = copy.copy(command)
    shown.params = [
        each for each in command.params if not parent or each.name not in ("as_json", "workspace")
    ]
    context = click.Context(shown, parent, name, terminal_width=110, help_option_names=[])
    yield f"## {context.command_path}\n\n```\n{shown.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            if (found := command.get_command(context, child)) and not found.hidden:
                yield from _commands(found, child, context)


def pages() -> dict[str, str]:
    rows = [
        f"| `{each.key}` | `{json.dumps(each.default)}` | {each.description} |" for each in all_settings(None)
    ]
    return {
        "cli.md": "\n".join([CLI_INTRODUCTION, *_commands(cli, "ember")]),
        "settings.md": "\n".join([SETTINGS_INTRODUCTION, *rows, ""]),
    }


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
