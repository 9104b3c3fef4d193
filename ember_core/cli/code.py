"""`ember code`: building and searching the code index."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ember_core.cli import code_summaries
from ember_core.cli.code_common import index_command, limit_option, path_option, typed_path, wants_json
from ember_core.cli.common import project_command, text_argument
from ember_core.cli.output import print_json, progress, say, table
from ember_core.code import render
from ember_core.code.kinds import KINDS
from ember_core.text.clean import counted, listed

if TYPE_CHECKING:
    from ember_core.code import views
    from ember_core.code.index import CodeIndex
    from ember_core.project.project import Project


@click.group(commands=code_summaries.COMMANDS)
def code() -> None:
    """Search, map and summarise the repository's code."""


@project_command("index", group=code, embeds=True)
@click.argument("url", required=False)
@click.option("--full", is_flag=True, help="Parse every file again, and replace a damaged index.")
def index_(project: Project, url: str | None, full: bool, as_json: bool) -> None:
    """Index this checkout, or a public GitHub repository.

    Only what changed is done, so an interrupted run resumes. Search works meanwhile.
    """
    from contextlib import ExitStack

    from ember_core.code.build import loading
    from ember_core.code.index import open_index
    from ember_core.code.left_out import notable

    with ExitStack() as opened:
        if url and os.path.realpath(url) != project.checkout.root:
            with progress("Cloning"):
                index = opened.enter_context(loading(project, url))
        else:
            index = opened.enter_context(open_index(project))
        done, repo = _build(index, full), index.repo
        missed = notable(index)
    if as_json:
        return print_json({**done, "repo": repo})
    say(
        f"Indexed {counted(done['files'], 'file')} as {counted(done['chunks'], 'chunk')} "
        f"in {done['seconds']} s: {done['changed']:,} new or changed, {done['removed']:,} removed, "
        f"{counted(done['embedded'], 'chunk')} embedded."
    )
    if missed:
        say(f"Left out: {listed(missed, 3)}. `ember code status` says why.")
    return say(f"Explore it with `ember code map --repo {repo}`.") if repo else None


def _build(index: CodeIndex, full: bool) -> views.Built:
    from contextlib import ExitStack

    from ember_core.code.build import build

    labels = {"files": "Reading files", "vectors": "Making vectors"}
    bars: dict[str, Callable[[int, int], None]] = {}
    with ExitStack() as shown:

        def report(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                shown.close()
                bars.clear()
                bars[stage] = shown.enter_context(progress(labels[stage]))
            bars[stage](done, total)

        return build(index, full=full, wait=True, progress=report)


@index_command("search", str, group=code, embeds=True)
@text_argument("query", "--query")
@limit_option(10, "hits")
@click.option(
    "--kind", type=click.Choice(KINDS, case_sensitive=False), help="Only this kind of definition or file."
)
@path_option
@click.option("--lines", type=click.IntRange(1), help="Show this many lines of every hit.")
@click.option(
    "--context", "-C", type=click.IntRange(0), default=0, help="More lines before and after each hit."
)
def search_(index: CodeIndex, query: str, path: str | None, **options: Any) -> object:
    """Find the code for a question, or an identifier's definition and uses."""
    from ember_core.code.brief import search_as_text
    from ember_core.code.search import search, with_memories
    from ember_core.recall.render import entry

    path = typed_path(index, path)
    if wants_json():
        return [hit.report() for hit in with_memories(index, search(index, query, path=path, **options))]
    return search_as_text(index, query, entry, path=path, **options).text


@index_command("ask", render.answer, group=code, embeds=True)
@text_argument("question", "--query")
@limit_option(6, "sources")
@click.option("--no-model", is_flag=True, help="Give only the sources, even if a model is switched on.")
def ask_(index: CodeIndex, question: str, limit: int, no_model: bool) -> views.Answered:
    """Give numbered sources for a question.

    If a model is switched on, it also writes an answer, whose citations are checked.
    """
    from ember_core.code.ask import ask

    return ask(index, question, limit=limit, use_model=not no_model)


@index_command("map", render.code_map, group=code)
@click.argument("path", required=False)
@click.option("--budget", default=4_000, show_default=True, metavar="BYTES", help="The most text to print.")
def map_(index: CodeIndex, path: str | None, budget: int) -> views.CodeMap:
    """Show the languages, entry points and key files."""
    from ember_core.code.overview import code_map

    return code_map(index, budget=budget, path=typed_path(index, path))


@index_command("decisions", render.decisions, group=code)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option("--query", default="", metavar="QUERY", help="The same as QUERY.")
@limit_option(10, "decisions")
def decisions_(index: CodeIndex, words: tuple[str, ...], query: str, limit: int) -> list[views.Decision]:
    """List the decision records and commits that explain why."""
    from ember_core.code.history import decisions

    return decisions(index, " ".join([query, *words]), limit=limit)


@index_command("changes", render.changes, group=code)
@click.argument("path", required=False)
@limit_option(10, "commits")
def changes_(index: CodeIndex, path: str | None, limit: int) -> views.RecentChanges:
    """Show the recent history of the checkout, or of PATH."""
    from ember_core.code.history import changes

    return changes(index, limit=limit, path=typed_path(index, path))


@index_command("status", render.status, group=code)
@click.argument("path", required=False)
def status_(index: CodeIndex, path: str | None) -> views.IndexStatus:
    """Show how fresh the index is and what it leaves out, or why PATH is left out."""
    from ember_core.code.status import status

    return status(index, typed_path(index, path))


def _site_written(report: views.WrittenSite) -> str:
    return (
        f"Wrote {counted(report['files'], 'file')} of commit {report['commit'][:8]} to {report['folder']}, "
        f"{report['bytes'] / 1e6:,.1f} MB. Any static host can serve it; so can `python -m http.server` there."
    )


@index_command("site", _site_written, group=code)
@click.argument("folder", type=click.Path(file_okay=False))
def site_(index: CodeIndex, folder: str) -> views.WrittenSite:
    """Write a static, read-only page for the committed code."""
    from ember_core.code.site import write_site

    with progress("Reading files") as report:
        return write_site(index, folder, report)


@project_command("repos", group=code)
@click.option("--remove", metavar="NAME", help="Delete this one's copy and its index.")
def repos_(project: Project, remove: str | None, as_json: bool) -> None:
    """List or remove the loaded GitHub repositories."""
    from ember_core.code.build import unload
    from ember_core.code.github import list_repositories

    if remove:
        unload(project, remove)
    loaded = list_repositories(project.home)
    if as_json:
        print_json(loaded)
    elif loaded:
        table(["name", "commit"], [[each["name"], (each["commit"] or "")[:8]] for each in loaded])
    else:
        say("None is loaded. `ember code index https://github.com/OWNER/REPO` loads one.")
