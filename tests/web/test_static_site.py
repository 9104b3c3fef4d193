"""`ember code site`, served under a sub-path by a plain file server and read in a browser."""

import gzip
import json
import os
import random
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import apsw
import pytest
from playwright.sync_api import expect

import ember_core
from ember_core.code import ranking
from ember_core.code.index import open_index
from ember_core.code.search import search
from ember_core.text.terms import query_terms

PACKAGE = Path(ember_core.__file__).parent
QUERIES, CLONES = (os.environ.get(name) for name in ("EMBER_BENCH_DATA", "EMBER_BENCH_CLONES"))
RANK = """async (query) => {
  const hits = await (await import("./search.js")).rank(query);
  return hits.slice(0, 20).map((hit) => [hit.path, hit.start, hit.score]);
}"""
CART = '''\
def total(items):
    """The price of every item. <img src=x onerror=alert(1)>"""
    return sum(items)
'''


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(tmp_path, keyword_only):
    return tmp_path / "www/team/shop"


@pytest.fixture
def visit(browser, site, ember, tmp_path):
    """Writes the site and opens it. A console error, or a request outside its path, fails the test."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "www"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address, problems = f"http://127.0.0.1:{server.server_port}/team/shop/", []
    with server, browser.new_context() as context:
        tab = context.new_page()
        tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))

        def opened():
            ember("code", "site", site)
            tab.goto(address)
            return tab

        yield opened
        server.shutdown()
    assert problems == []


def summarise(ember, address, summary):
    entry = {"id": ember.json("code", "tree", address)["id"], "summary": summary}
    ember("code", "describe", "--stdin", input=json.dumps([entry]))


def assert_same_ranking(tab, project, queries):
    with open_index(project) as index:
        for query in queries:
            wanted = [[hit.path, hit.full_start, hit.score] for hit in search(index, query, limit=20)]
            found = tab.evaluate(RANK, query)
            assert [hit[:2] for hit in found] == [hit[:2] for hit in wanted], query
            assert [hit[2] for hit in found] == pytest.approx([hit[2] for hit in wanted], abs=0.001)


def test_a_visitor_goes_from_the_map_through_the_tree_and_a_search_to_the_source(visit, repo, ember):
    repo.write("shop/my cart#1.py", CART)
    repo.commit()
    ember("code", "index")
    summarise(ember, "shop/my cart#1.py::total", "Adds up the basket.")
    tab = visit()
    expect(tab.get_by_role("heading", name="Key files")).to_be_visible()
    tab.get_by_role("link", name="shop/", exact=True).click()
    tab.get_by_role("link", name="my cart#1.py", exact=True).click()
    expect(tab.locator("aside")).to_contain_text("Adds up the basket.")
    tab.get_by_role("searchbox").fill("baskets")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="shop/my cart#1.py:1").click()
    expect(tab.locator(".file .marked")).to_contain_text("def total(items):")
    expect(tab.locator(".file")).to_contain_text("<img src=x onerror=alert(1)>")
    tab.get_by_role("searchbox").fill("zebra")
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_contain_text("Nothing matches")


def test_it_ranks_as_the_command_does(visit, repo, ember, project, monkeypatch):
    monkeypatch.setattr(ranking, "KEYWORD_BUDGET", 900)  # so that common terms are dropped
    for name in ("code", "text", "memory", "freshness", "web", "cli"):
        shutil.copytree(PACKAGE / name, repo.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    repo.write(
        "a.py", "@overload\ndef convert(a):\n    'Pennies für 数据库迁移.'\n\ndef convert(a):\n    pass\n"
    )
    repo.write("tests/test_a.py", "def test_convert():\n    convert(1)\n")
    repo.commit()
    ember("code", "index")
    summarise(ember, "code/ranking.py::order", "Sorts the runners.")
    lines = [line for file in sorted(repo.path.glob("*/*.py")) for line in file.read_text().split("\n")]
    queries = [
        "CodeIndex.lock",
        "Tree::find()",
        "convert",
        "tests of convert",
        "PENNIES fur",
        "迁移",
        "runner",
    ]
    queries += [
        "what is it",
        "constructor",
        "__proto__",
        "parseHTTPs URLs_list",
        "self path index return str",
    ]
    queries += random.Random(1).sample([line for line in lines if len(line) > 40], 15)
    assert_same_ranking(visit(), project, queries)


@pytest.mark.skipif(not (QUERIES and CLONES), reason="needs the benchmarks' queries and clones")
@pytest.mark.parametrize(("name", "clone"), [("flask", "pallets+flask"), ("redux", "reduxjs+redux")])
def test_it_ranks_the_benchmark_s_queries_as_the_command_does(visit, repo, ember, project, name, clone):
    folders = ["src", "docs", "test" if name == "redux" else "tests"]
    repo.git(
        "-C", Path(CLONES, clone, "repo"), "archive", "-o", repo.path.parent / "all.tar", "HEAD", *folders
    )
    shutil.unpack_archive(repo.path.parent / "all.tar", repo.path)
    repo.commit()
    ember("code", "index")
    queries = json.loads(Path(QUERIES, f"code-{name}.json").read_text())
    assert_same_ranking(visit(), project, [each["query"] for each in queries])


def test_it_makes_the_terms_that_the_keyword_index_has(visit, repo):
    text = " ".join(file.read_text() for file in sorted(PACKAGE.rglob("*.py")))
    sample = "generalizations agreed skies hopping filing probabilities bed ties sses crème naïvely x2ed"
    terms = [term for term in query_terms(f"{sample} {text}", 10**6) if term.isascii() or term in sample]
    porter = apsw.Connection(":memory:").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])
    wanted = [porter(term.encode(), apsw.FTS5_TOKENIZE_QUERY, None)[0][-1] for term in terms]
    found = visit().evaluate('async (terms) => terms.map((await import("./terms.js")).token)', terms)
    assert [each for each in zip(terms, wanted, found, strict=True) if each[1] != each[2]] == []


def test_it_holds_nothing_but_committed_code_and_its_summaries(site, repo, ember, tmp_path):
    repo.write("cart.py", CART + 'TOKEN = "ghp_' + "c4nAry" * 6 + '"\n')
    for name in ("local.py", "hidden.py"):
        repo.write(name, "committed = 1\n")
    for name in (".env", ".ember/memories/a.md", "old/a.py"):
        repo.write(name, "canary\n")
    repo.commit()
    repo.git("update-index", "--assume-unchanged", "hidden.py")
    for name in ("local.py", "hidden.py", "new.py"):
        repo.write(name, "canary = 1234\n")
    repo.write(".emberignore", "old/\n")
    ember("remember", "The canary sings.", "--file", "cart.py")
    ember("code", "index")
    summarise(ember, "new.py", "Holds the canary.")
    summarise(ember, "cart.py", f"Sums {repo.path}/prices and /home/canary/rates.")
    assert ember.json("code", "site", site)["files"] == 4
    files = [file for file in site.rglob("*") if file.is_file()]
    held = b"".join(gzip.decompress(f.read_bytes()) if f.suffix == ".bin" else f.read_bytes() for f in files)
    assert held.count(b"committed = 1") == 2
    assert b"Sums ./prices and ~/rates." in held
    assert [word for word in (b"canar", b"c4nar", tmp_path.name.encode()) if word in held.lower()] == []


def test_it_writes_over_its_own_folder_only(site, repo, ember):
    repo.write("docs/index.html", "Mine.")
    assert "did not write" in ember("code", "site", "docs", code=1).stderr
    assert [file.name for file in (repo.path / "docs").iterdir()] == ["index.html"]
    repo.write("cart.py", CART)
    repo.commit()
    assert ember.json("code", "site", "public")["files"] == 3
    repo.write("public/CNAME", "example.com")
    repo.git("rm", "-q", "cart.py")
    repo.commit()
    assert ember.json("code", "site", "public")["files"] == 2  # and it does not hold itself
    assert (repo.path / "public/CNAME").exists()
    assert len(list(repo.path.glob("public/data/files/*"))) == 2
