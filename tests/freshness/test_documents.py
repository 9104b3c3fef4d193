"""Config files, docs, and languages without a grammar."""

import json
import random
import re

import pytest

from ember_core.errors import EmberError

COMPOSE = """\
services:
  db:
    image: postgres:16  # was 15
    port: 5432
    timeout: 30s
  cache:
    timeout: 30s
    log_level: debug
"""
PYPROJECT = "[tool.ruff]\nline-length = 110\n\n[tool.black]\nline-length = 110\nquiet = true\n"
PACKAGE = (
    '{"packageManager": "pnpm@9.1.0", "dependencies": {"react": "^18.2.0", "left-pad": "1"}, "name": "shop",'
    ' "scripts": {"test": "vitest run"}}'
)
MAKEFILE = "test:\n\tpytest -q\n\nlint:\n\truff check\n"
README = "# Setup\n\nInstall the tools, then run `make\nbootstrap` once.\n\nBe kind.\n"
KOTLIN = "// Uploads\nval maxRetries: Int = 3\n\nfun retry() {\n    send()\n}\n\nfun other() = 7\n"
FILES = {
    "compose.yml": COMPOSE,
    "pyproject.toml": PYPROJECT,
    "package.json": PACKAGE,
    "Makefile": MAKEFILE,
    "README.md": README,
    "Upload.kt": KOTLIN,
    "Dockerfile": "FROM python:3.12-slim\nEXPOSE 8080\nUSER app\n",
    ".env.example": "POOL_SIZE=10\nWORKERS=10\n",
}


@pytest.fixture(autouse=True)
def documents(repo):
    for path, text in FILES.items():
        repo.write(path, text)


@pytest.mark.parametrize(
    ("text", "path", "harmless", "fatal"),
    [
        (
            "The db timeout is 30 seconds",
            "compose.yml",
            ("30s\n    log", "5s\n    log"),
            ("30s\n  cache", "9s\n  cache"),
        ),
        ("We are on Postgres 16", "compose.yml", ("5432", "5433"), ("postgres:16", "postgres:17")),
        ("The database is postgres", "compose.yml", ("5432", "5433"), ("postgres:16", "mysql:8")),
        ("The log level is debug", "compose.yml", ("was 15", "debug"), ("level: debug", "level: info")),
        ("ruff's line length is 110", "pyproject.toml", ("110\nquiet", "88\nquiet"), ("110\n\n", "100\n\n")),
        ("black is quiet", "pyproject.toml", ("110\n\n", "100\n\n"), ("true", "false")),
        ("Use pnpm, never npm", "package.json", ("shop", "store"), ("pnpm@", "yarn@")),
        ("We are still on React 18", "package.json", ("shop", "store"), ("^18.2.0", "^19.0.0")),
        ("Tests run with vitest", "package.json", ("shop", "store"), ("vitest run", "jest")),
        ("Run `make lint` before pushing", "Makefile", ("-q", "-x"), ("lint:", "check:")),
        ("maxRetries is 3", "Upload.kt", ("7", "3"), ("Int = 3", "Int = 4")),
        ("The container listens on 8080", "Dockerfile", ("USER app", "USER web"), ("8080", "80")),
        ("POOL_SIZE=10 is all the database allows", ".env.example", ("S=10", "S=2"), ("E=10", "E=20")),
    ],
)
def test_a_memory_is_anchored_to_the_lines_that_hold_its_evidence(claim, edit, text, path, harmless, fatal):
    memory = claim(text, path)
    edit(path, *harmless)
    assert memory.state == "fresh"
    edit(path, *fatal)
    assert memory.state == "stale"


@pytest.mark.parametrize(
    ("path", "same"),
    [
        ("compose.yml", "# Services\n\n" + COMPOSE.replace("  ", "    ").replace("was 15", "pinned")),
        ("pyproject.toml", "\ufeff" + PYPROJECT.replace(" = ", "=").replace("\n", "  # why\r\n")),
        ("package.json", json.dumps(json.loads(PACKAGE), indent=2)),
        ("Upload.kt", KOTLIN.replace("// Uploads", "/* Up\nloads */").replace("    ", "\t")),
    ],
)
def test_comments_and_layout_do_not_change_a_whole_file(repo, claim, path, same):
    memory = claim("This needs a second look", path)
    repo.write(path, same)
    assert memory.state == "fresh"
    repo.write(path, same + "more\n")
    assert memory.state == "stale"


def test_a_rule_that_a_manifest_breaks_is_served_with_the_breach(claim, edit):
    memory = claim("left-pad must stay", "package.json")
    edit("package.json", "left-pad", "pad")
    verdict = memory.verdict()
    assert (verdict.state, verdict.weight) == ("drifted", "breach")
    assert "left-pad" in verdict.reason


def test_prose_is_compared_by_paragraph_and_disproves_nothing(repo, claim, edit):
    memory = claim("New people start with `make bootstrap`", "README.md")
    repo.write("README.md", README.replace("`make\n", "\n`make ") + "<!-- a note -->\n")
    assert memory.state == "fresh"
    edit("README.md", "bootstrap", "setup")
    assert memory.state == "drifted"


def test_indentation_that_changes_meaning_is_a_change(claim, edit):
    memory = claim("This needs a second look", "compose.yml")
    edit("compose.yml", "    log_level", "  log_level")
    assert memory.state == "stale"


def test_what_is_under_a_quoted_line_belongs_to_it(claim, edit):
    memory = claim("Run `make lint` before pushing", "Makefile")
    edit("Makefile", "ruff check", "flake8")
    assert memory.state == "drifted"


@pytest.mark.parametrize(
    ("spec", "harmless", "fatal"),
    [
        ("compose.yml::db", ("debug", "info"), ("5432", "1")),
        ("compose.yml:3-4", ("services:", "version: 2\nservices:"), ("5432", "1")),
        ("package.json::dependencies", ("shop", "store"), ("18", "19")),
        ("Upload.kt::retry", ("7", "8"), ("send", "post")),
    ],
)
def test_a_key_or_lines_can_be_given(claim, edit, spec, harmless, fatal):
    memory, path = claim("This needs a second look", spec), spec.partition(":")[0]
    edit(path, *harmless)
    assert memory.state == "fresh"
    edit(path, *fatal)
    assert memory.state == "stale"


def test_an_ambiguous_key_is_refused_with_the_choices(claim):
    with pytest.raises(EmberError, match=r"services\.db\.timeout, services\.cache\.timeout"):
        claim("Too short", "compose.yml::timeout")


def test_a_binary_file_is_compared_whole_and_followed(repo, claim):
    logo = repo.write("logo.png", b"\x89PNG\0one")
    memory = claim("The logo is 3 pixels off", "logo.png")
    logo.rename(repo.path / "mark.png")
    assert (memory.state, memory.verdict().paths) == ("fresh", ["mark.png"])
    repo.write("logo.png", b"\x89PNG\0two")
    assert memory.state == "stale"


@pytest.mark.parametrize("path", FILES)
def test_a_damaged_document_still_gets_valid_anchors(repo, claim, path):
    chance, text = random.Random(path), FILES[path]
    for _ in range(12):
        start, end = sorted(chance.sample(range(len(text)), 2))
        damaged = text[:start] + "".join(chance.choices("\"'[]{}:=#-/*\n\t é", k=6)) + text[end:]
        word = chance.choice(re.findall(r"\w{2,}", text))
        coded = f"{word[0]}\x1b{word[1:]}"
        repo.write(path, damaged.replace(word, coded))
        memory = claim(f"`{text[start:end]}` holds `{coded}`, 3, 10, 16 or 110", path, f"{path}:1")
        repo.write(path, text)
        assert all(row["reason"].isprintable() for row in memory.explained())


@pytest.mark.parametrize(
    ("path", "before", "after", "state"),
    [
        ("deploy", b"#!/bin/sh\necho 'done'\n", b'#!/bin/sh\n# Why\necho "done"\n', "fresh"),
        ("deploy", b"#!/bin/sh\necho '$HOME'\n", b'#!/bin/sh\necho "$HOME"\n', "stale"),
        ("latin.ini", b"name = caf\xe9\n", b"name = caf\xe8\n", "stale"),
        ("latin.py", b"NAME = 'caf\xe9'\n", b"NAME = 'caf\xe8'\n", "stale"),
    ],
)
def test_small_differences_count_only_if_they_mean_something(repo, claim, path, before, after, state):
    repo.write(path, before)
    memory = claim("This needs a second look", path)
    repo.write(path, after)
    assert memory.state == state


def test_a_control_code_in_a_file_never_becomes_evidence(repo, claim):
    repo.write("banner.yml", "title: red\x1balert\nport: 80\n")
    memory = claim("The title is `red\x1balert`, and the port is 80", "banner.yml")
    assert "80" in str(memory.anchors) and "x1b" not in str(memory.anchors)


@pytest.mark.parametrize(
    ("path", "text", "fingerprint"),
    [
        (
            "a.md",
            "# T\n\nOne\ntwo.\n- x\n````md\n```sh\na\nb\n```\n````\nlast\nline <!-- c -->\n",
            "be24356d85ca7bb41a29a4e57feb0fb5",
        ),
        ("a.txt", "#!/bin/sh\nx = 1 # c\ny\n", "35a872f5e327104f4e3138ace34e519e"),
        ("a.yml", "a:\n  b: 'c'  # d\n", "02e068a57c589a8de7ce9dc8b36d8491"),
    ],
)
def test_fingerprints_are_those_that_the_first_release_stored(repo, claim, path, text, fingerprint):
    repo.write(path, text)
    assert claim("This needs a second look", path).anchors[0]["fingerprint"] == fingerprint
