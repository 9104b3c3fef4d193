import re
import runpy
from pathlib import Path

import click

from ember_core.cli.main import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]


def commands(command, name="ember"):
    yield name, command
    if isinstance(command, click.Group):
        for child in command.list_commands(context := click.Context(command)):
            yield from commands(command.get_command(context, child), f"{name} {child}")


def test_the_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, (
            "Run: uv run python docs/generate.py"
        )


def test_every_command_has_help():
    assert [name for name, command in commands(cli) if not command.help] == []


def test_links_lead_somewhere_and_every_page_is_in_the_readme():
    links = {page: re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")) for page in PAGES}
    assert [
        (page.name, link) for page in PAGES for link in links[page] if not (page.parent / link).exists()
    ] == []
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(links[PAGES[0]])


def test_the_commands_and_flags_that_ember_tells_people_to_run_exist():
    known = dict(commands(cli))
    wrong = []
    for path in [
        *PAGES,
        *(each for top in ("ember_core", "hooks", "installers") for each in (ROOT / top).rglob("*.py")),
    ]:
        for line in re.findall(r"`(ember [a-z][^`\n]*)`", path.read_text(encoding="utf-8")):
            words = line.split()
            command = known.get(" ".join(words[:3])) or known.get(" ".join(words[:2]))
            flags = {
                flag for each in getattr(command, "params", ()) for flag in (*each.opts, *each.secondary_opts)
            }
            if "{" not in words[1] and (
                not command or set(re.findall(r"(?<= )--[a-z-]+", line)) - flags - {"--help"}
            ):
                wrong.append((path.name, line))
    assert wrong == []
