import pytest

from ember_core.code import history, render
from ember_core.code.browse import cat, read_source, tree
from ember_core.code.history import changes, decisions
from ember_core.code.overview import code_map
from ember_core.errors import EmberError, NotFoundError

RECORD = "# 2. Keep carts in Redis\n\nDate: 2025-03-01\n\n## Context\n\nSlow.\n\n## Decision\n\nUse Redis.\n\n## Next\n"


def test_the_map_has_languages_entry_points_and_the_most_used_files(index):
    report = code_map(index)
    assert report["languages"][0]["language"] == "python"
    assert report["entry_points"] == [
        {"path": "pyproject.toml", "why": "command shop runs shop.cli:main"},
        {"path": "shop/cli.py", "why": "defines main"},
    ]
    used = [
        (file["path"], file["referenced_by"], file["symbols"][0]["name"]) for file in report["key_files"][:2]
    ]
    assert used == [("shop/tax.py", 2, "add_vat"), ("shop/cart.py", 1, "Cart")]
    assert [file["path"] for file in code_map(index, path="web")["key_files"]] == ["web/retry.ts"]


def test_the_map_leaves_out_values_that_no_other_file_needs(index, shop):
    for name in "ab":
        shop.write(f"shop/{name}.py", f"TYPE_CHECKING = False\nLOCAL_{name} = 1\nSHARED_{name} = 2\n")
    shop.write("shop/use.py", "from shop import a\nif TYPE_CHECKING:\n    print(a.SHARED_a)\n")
    symbols = {
        file["path"]: [each["name"] for each in file["symbols"]] for file in code_map(index)["key_files"]
    }
    assert (symbols["shop/a.py"], symbols["shop/b.py"]) == (["SHARED_a"], [])


def test_the_map_shows_inner_folders_under_their_own(index, shop):
    shop.write("shop/api/orders.py", "def orders():\n    pass\n")
    assert "\n  shop/ (5)\n    shop/api/ (1)\n  web/ (1)\n" in render.code_map(code_map(index))


@pytest.mark.parametrize("budget", [400, 900, 4000])
def test_the_map_fills_its_budget_and_no_more(index, shop, budget):
    for number in range(120):
        shop.write(f"pkg{number % 40}/模块{number}.py", f"def function_{number}():\n    pass\n")
    assert 0.8 * budget < len(render.code_map(code_map(index, budget=budget)).encode()) <= budget


@pytest.mark.parametrize("manifest", ["{", "[]", '{"bin": 3}'])
def test_a_malformed_manifest_names_no_entry_point(index, shop, manifest):
    shop.write("package.json", manifest)
    assert "package.json" not in [each["path"] for each in code_map(index)["entry_points"]]


def test_decisions_are_records_and_commits_that_give_a_reason(index, shop):
    shop.write("docs/adr/0002-redis.md", RECORD)
    shop.commit("Tidy up")
    shop.commit("Round tax half up\n\nBecause the auditor demands it.\n\nSigned-off-by: dev")
    found = [(each["source"], each["title"], each["text"]) for each in decisions(index)]
    assert found == [
        ("document", "2. Keep carts in Redis", "Use Redis."),
        ("commit", "Round tax half up", "Because the auditor demands it."),
    ]
    assert [each["source"] for each in decisions(index, "why rounding")] == ["commit"]
    assert decisions(index, "kubernetes") == []


def test_a_topic_finds_commits_that_only_state_their_choice_however_they_spell_it(index, shop):
    for subject in ("Treat an empty auto_envvar as None", "Ignore empty env vars", "Vary the envelope"):
        shop.write("shop/tax.py", f"# {subject}\n")
        shop.commit(subject)
    shop.commit("Upper-case environment variables\n\nBecause Windows does.")
    shop.write("docs/options.md", "Words.\n")
    shop.commit("Document envvars")
    assert [each["title"].split()[0] for each in decisions(index, "envvar")] == [
        "Upper-case",
        "Ignore",
        "Treat",
        "Document",
    ]


def test_a_topic_is_looked_for_beyond_the_latest_commits(index, shop, monkeypatch):
    monkeypatch.setattr(history, "SEARCHED_COMMITS", 2)
    for subject in ("Round tax half up", "Tidy up", "Tidy again"):
        shop.commit(subject)
    assert [each["title"] for each in decisions(index, "rounding taxes")] == ["Round tax half up"]


def test_a_word_that_only_looks_like_a_reason_makes_no_decision(index, shop):
    for message in ("Update why-redux.md", "Reformat all since 8.3", "Use extend instead of a loop"):
        shop.commit(message)
    assert decisions(index) == []


def test_the_map_says_what_the_project_is_and_leaves_its_tooling_out(index, shop):
    shop.write("README.md", "# Shop\n\n[![CI](a)](b)\n\nShop sells [tea](c) and cups by post. It is small.\n")
    shop.write("vite.config.ts", "export function plugin() {}\n")
    text = render.code_map(code_map(index))
    assert text.splitlines()[1] == "Shop sells tea and cups by post."
    assert "vite" not in text


def test_changes_lists_uncommitted_files_and_commits_without_their_secrets(index, shop):
    shop.write("shop/tax.py", "RATE = 2\n")
    shop.commit("Use ghp_" + "a1" * 18)
    shop.write("web/new file.ts", "x")
    report = changes(index, limit=1)
    assert report["uncommitted"] == ["web/new file.ts"]
    assert [commit["title"] for commit in report["commits"]] == ["Use [redacted:GitHub-token]"]
    assert report["busiest"] == [{"path": "shop/tax.py", "commits": 2}]
    assert [commit["title"] for commit in changes(index, path="web")["commits"]] == ["Add the shop"]


def test_the_tree_goes_from_folders_down_to_methods(index):
    (cart,) = [child for child in tree(index, "shop/", depth=3)["children"] if child["name"] == "cart.py"]
    assert [child["address"] for child in cart["children"][1]["children"]] == [
        "shop/cart.py::Cart.add",
        "shop/cart.py::Cart.total",
    ]
    folded = tree(index, "shop", depth=0)
    assert (folded["children"], folded["child_count"]) == ([], 4)


def test_cat_takes_an_address_a_short_name_or_an_id(index):
    node = cat(index, "shop/cart.py::Cart.total")
    assert node["text"].startswith("    def total(self):")
    assert cat(index, "shop/cart.py::total") == cat(index, node["id"]) == node
    with pytest.raises(NotFoundError):
        cat(index, "shop/cart.py::missing")


def test_source_is_read_by_lines(index):
    part = read_source(index, "shop/tax.py", 2, 99)
    assert (part["start_line"], part["end_line"], part["total_lines"]) == (2, 3, 3)
    assert part["text"].startswith("def add_vat")


@pytest.mark.parametrize(
    "path",
    [
        "../scratch.py",
        "shop/../../scratch.py",
        "{outside}",
        "link.py",
        ".env",
        ".git/config",
        "out.py",
        "shop",
        "",
        "\0",
    ],
)
def test_source_is_confined_to_the_indexed_files(index, shop, tmp_path, path):
    outside = tmp_path / "scratch.py"
    outside.write_text("canary = 1\n")
    (shop.path / "link.py").symlink_to(outside)
    for name, text in {".env": "A=b", ".gitignore": "out.py", "out.py": "x = 1"}.items():
        shop.write(name, text)
    with pytest.raises(EmberError, match=r"outside the repository|not in the code index"):
        read_source(index, path.format(outside=outside))
