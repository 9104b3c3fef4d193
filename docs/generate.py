"""Write docs/cli.md and docs/settings.md from the running code: `uv run python docs/generate.py`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from ember_core.cli.main import cli
from ember_core.settings.edit import all_settings

_EVERYWHERE = ("as_json", "workspace", "yes")
CLI_INTRODUCTION = """\
# Commands

Look up a command and its options. `--help` after any command says more; `docs/generate.py` writes this page from it.

```console
$ ember list --json
[]
```

- A command that reports takes `--json`. Lists print a JSON array. A memory has at least `id`, `content`, `kind`,
  `status`, `freshness` and `files`.
- An `ID` may be any unique prefix.
- Exit codes: 0 done, 1 failed, 2 wrong usage.
- A command that destroys data asks first, unless given `--yes`.
- `--workspace NAME` makes a command act on that workspace. It, `--json` and `--yes` are left out of the options below.
"""
SETTINGS_INTRODUCTION = """\
# Settings

Change how Ember behaves. `docs/generate.py` writes this page from the settings' definitions.

```console
$ ember config draft_days 30
draft_days = 30
```

Settings live in `config.toml` in the data folder, which `ember detect` shows. Change one with
`ember config KEY VALUE`, or edit the file; a key such as `recall.x` is `x` under `[recall]`. While the file is
invalid, commands refuse to run, and hooks use the last valid settings and say so.

| Variable | Meaning |
|---|---|
| `EMBER_HOME` | The data folder. Hooks have it pinned, so run `ember setup` after a change. |
| `EMBER_WORKSPACE` | The workspace to use instead of the current folder's. |
| `EMBER_AGENT` | The agent to record as the author, instead of the client's name. |
| `EMBER_NO_HOOKS` | If set, every hook does nothing. |

| Setting | Default | Meaning |
|---|---|---|"""


def _commands(command: click.Command, name: str, parent: click.Context | None = None) -> Iterator[str]:
    context = click.Context(command, parent, name, help_option_names=[])
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != command.options_metavar]
    usage = " ".join([context.command_path, *arguments]).removesuffix(" [ARGS]...")
    summary = " ".join((command.help or "").replace("\b", "").strip().partition("\n\n")[0].split())
    lines = [f"{'##' if not parent or not parent.parent else '###'} `{usage}`", "", summary, ""]
    for option in command.params:
        is_shown = isinstance(option, click.Option) and (not parent or option.name not in _EVERYWHERE)
        if is_shown and (record := option.get_help_record(context)):
            lines.append(f"- `{record[0]}` {record[1]}".rstrip())
    yield "\n".join(lines).rstrip() + "\n"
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
