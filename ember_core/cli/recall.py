"""`ember recall`."""

import click

from ember_core.cli.common import project_command, text_argument
from ember_core.cli.options import kind_filter, limit_option, tag_filter
from ember_core.cli.output import print_json, say, warn
from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.recall import rank
from ember_core.recall.render import excerpt, label, withheld_matches
from ember_core.text.clean import clip

SHOWN_BYTES = 1200


@project_command("recall", embeds=True)
@text_argument("query", "--query")
@limit_option(5)
@kind_filter
@tag_filter
@click.option("--depth", type=click.IntRange(0), default=0, metavar="N", help="Follow links this many steps.")
@click.option("--deep", is_flag=True, help="Search the archive too.")
@click.option("--explain", is_flag=True, help="Show each factor of the score.")
def recall(
    project: Project,
    query: str,
    limit: int,
    kinds: tuple[str, ...],
    tags: tuple[str, ...],
    depth: int,
    deep: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Search memories, best first.

    Each shows how well it matches, from 0 to 1; a hook gives those from 0.5. Stale memories are withheld.
    """
    withheld: list[Memory] = []
    results = rank.recall(project, query, limit=limit, kinds=kinds, tags=tags, depth=depth, withheld=withheld)
    if withheld:
        warn(f"{withheld_matches(withheld)} `ember show ID` says why.")
    none, turns = "No other memory" if withheld else "No memory", []
    if deep:
        from ember_core.archive.filters import Filter
        from ember_core.archive.search import search
        from ember_core.archive.store import open_archive

        with open_archive(project) as archive:
            turns = search(archive, query, Filter(tags=tags), limit)
    if as_json:
        archived = [{**turn.report(), "source": "archive"} for turn in turns]
        print_json([*(result.report(explain) for result in results), *archived])
        return
    if results and not any(result.is_close for result in results):
        say(f"{none} matches well. These are the nearest:", fg="yellow")
    for result in results:
        _show(result, explain)
    if not results:
        say(f"{none} matches." + ("" if deep else " `--deep` searches past sessions too."))
    if turns:
        from ember_core.cli.archive import show_found

        say()
        show_found(turns)


def _show(result: rank.Recalled, explain: bool) -> None:
    via = f" {result.via['kind']} link from {str(result.via['id'])[:8]}" if result.via else ""
    say(label(result.memory) + (via or f" match {result.match:.2f}"), dim=True)
    say("  " + clip(excerpt(result.memory, result.part), SHOWN_BYTES).replace("\n", "\n  "))
    if explain:
        factors = " x ".join(f"{name} {value:.2f}" for name, value in result.factors.items())
        say(f"  score {result.score:.3f} = {factors}", fg="cyan")
