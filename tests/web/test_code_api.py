import random
import threading

import pytest

from ember_core.project.project import open_project
from ember_core.web import indexing
from ember_core.web.highlight import MAX_LINE, highlighted
from support.github import publish, serve_as_github
from support.waiting import eventually
from support.web import site_of


def index(web, **what):
    web.post("code/job", **what)
    return finished(web)


def finished(web):
    return eventually(lambda: (job := web.get("code/job"))["state"] != "running" and job)


def text_of(lines):
    return ["".join(text for _, text in line) for line in lines]


def test_source_is_confined_to_the_indexed_files_of_the_repository(web, repo, tmp_path):
    outside = tmp_path / "outside.py"
    outside.write_text("canary = 1\n")
    for name in ("link.py", "swapped.py"):
        repo.write(name, "harmless = 1\n")
    repo.write(".gitignore", "ignored.py\n")
    repo.write("ignored.py", "canary = 1\n")
    (repo.path / "link.py").unlink()
    (repo.path / "link.py").symlink_to(outside)
    (repo.path / "up").symlink_to(tmp_path)
    index(web)
    assert text_of(web.get("code/source", path="swapped.py", first=1, last=9)["result"]["lines"]) == [
        "harmless = 1"
    ]
    (repo.path / "swapped.py").unlink()
    (repo.path / "swapped.py").symlink_to(outside)

    for path in (
        "../outside.py",
        outside,
        "link.py",
        "up/outside.py",
        "swapped.py",
        "ignored.py",
        ".git/config",
        "%00",
    ):
        reply = web.send("GET", f"/api/code/source?path={path}&first=1&last=9")
        assert reply.status in (400, 404) and "canary" not in reply.text


def test_hits_that_are_merely_the_nearest_are_told_from_matches(embedded_project, ember, repo):
    repo.write("cart.py", "def total_cents(lines):\n    return sum(line.price for line in lines)\n")
    ember("code", "index")
    ember("archive", "add", "Prices are summed in integer cents")
    with site_of(embedded_project) as web:
        for query, matches in (("sum of the prices", True), ("zebra moon", False)):
            code, [turn] = web.get("code/search", q=query), web.get("archive/search", q=query)
            assert (bool(code["result"]), code["matches"], turn["matches"]) == (True, matches, matches)


def test_a_workspace_without_a_folder_does_not_index_the_data_folder(web):
    with open_project(workspace="notes"):
        pass
    assert "no folder" in web.get("code/status", workspace="notes", code=404)["error"]
    web.post("code/job?workspace=notes")
    assert "no folder" in finished(web)["error"]


def test_while_indexing_a_second_request_gets_409_and_the_page_still_answers(web, monkeypatch):
    release, build = threading.Event(), indexing.build

    def held_build(index, *, progress, **options):
        progress("files", 1, 4)
        release.wait()
        return build(index, progress=progress, **options)

    monkeypatch.setattr(indexing, "build", held_build)
    try:
        web.post("code/job")
        assert eventually(lambda: web.get("code/job")["done"]) == 1
        assert "already running" in web.post("code/job", code=409)["error"]
        assert web.get("summary")["name"] == "shop"
    finally:
        release.set()
    assert finished(web)["result"]["files"] == 1
    assert index(web)["state"] == "done"


def test_a_failed_load_leaves_the_loaded_repository_usable(web, tmp_path, monkeypatch):
    serve_as_github(monkeypatch, tmp_path / "hub")
    publish(tmp_path / "hub", "acme/tools", {"saw.py": "def cut_plank():\n    return 2\n"})
    assert index(web, url="https://github.com/acme/tools")["loaded"] == "acme/tools"
    for url in (
        "https://github.com/acme/missing",
        "https://example.com/acme/tools",
        str(tmp_path / "hub/acme/tools"),
    ):
        assert index(web, url=url)["state"] == "failed"
    assert [each["name"] for each in web.get("code/status")["repositories"]] == ["acme/tools"]
    assert web.get("code/search", q="cut_plank", repo="acme/tools")["result"][0]["path"] == "saw.py"


def test_a_repository_that_cannot_be_indexed_is_explained_and_leaves_no_entry(web, tmp_path, monkeypatch):
    serve_as_github(monkeypatch, tmp_path / "hub")
    bare = publish(tmp_path / "hub", "acme/bare", {"README.md": "", "logo.png": "\0"})
    assert index(web, url="https://github.com/acme/bare")["error"].startswith("acme/bare has no source files")
    assert "no branch next" in index(web, url=f"https://github.com/acme/{bare.path.name}/tree/next")["error"]
    assert "does not exist, or is private" in index(web, url="https://github.com/acme/missing")["error"]
    assert web.get("code/status")["repositories"] == []


@pytest.mark.parametrize("above", [0, 3000])
def test_lines_inside_a_long_string_keep_its_colour(web, repo, above):
    functions = "".join(f"def f{number}():\n    pass\n" for number in range(above // 2))
    repo.write("notes.py", functions + 'TEXT = """\nif this\n"""\nimport os\n')
    index(web)
    source = web.get("code/source", path="notes.py", first=above + 2, last=above + 99)["result"]
    assert (source["start_line"], source["end_line"]) == (above + 2, above + 4)
    assert (source["lines"][0], source["lines"][2][0]) == ([["string", "if this"]], ["keyword", "import"])


@pytest.mark.parametrize("path", ["a.py", "a.js", "a.md", "a.html", "Makefile", "a.unknown"])
def test_colouring_changes_no_text_and_no_line_number(path):
    pieces = [
        "\n",
        "\n\n",
        "\r\n",
        '"""',
        "'",
        "/*",
        "*/",
        "#",
        "<b>",
        "\t",
        "def f",
        "数据",
        "\x0c",
        "```",
        "1.5 ",
    ]
    chance = random.Random(path)
    for _ in range(40):
        text = "".join(chance.choices(pieces, k=chance.randrange(25)))
        assert text_of(highlighted(path, text)) == text.replace("\r", "").split("\n")


def test_minified_code_is_left_plain():
    line = "var a=1;" * MAX_LINE
    assert highlighted("a.js", line) == [[("", line)]]
