"""Printing. Stored text reaches the terminal as plain text: never as markup or escape codes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from ember_core.text.clean import clean

_CONTROLS = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F))}
_COLOURS = {"fresh": "green", "drifted": "yellow", "stale": "red", "pending": "yellow", "unanchored": "dim"}


def as_json_text(value: object, indent: int | None = None) -> str:
    """JSON that is safe to show on a terminal."""
    import json

    return json.dumps(value, ensure_ascii=False, indent=indent).translate(_CONTROLS)


def print_json(value: object) -> None:
    click.echo(as_json_text(value, 2 if sys.stdout.isatty() else None))


def say(text: str = "", **style: Any) -> None:
    """A line on stdout. `style` is as for `click.style`."""
    click.secho(clean(text), **style)


def warn(text: str) -> None:
    """A line on stderr."""
    click.echo(clean(text), err=True)


def fields(rows: Iterable[tuple[str, object]]) -> None:
    """Names and values in two columns. Empty values are left out."""
    shown = [(name, str(value)) for name, value in rows if value not in (None, "")]
    width = max((len(name) for name, _ in shown), default=0) + 2
    for name, value in shown:
        click.echo(click.style(name.ljust(width), dim=True) + clean(value).replace("\n", "\n" + " " * width))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns that fit the terminal; long cells wrap. Piped, each row stays on one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[clean("" if cell is None else str(cell)) for cell in row] for row in rows]
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for at, header in enumerate(headers):
        is_short = all(len(row[at]) <= 20 for row in cells)
        grid.add_column(Text(header), no_wrap=is_short, overflow="fold")
    for row in cells:
        grid.add_row(*(Text(cell, _COLOURS.get(cell, "")) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, if that is a terminal. Yields the function to call with (done, total)."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(clean(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
