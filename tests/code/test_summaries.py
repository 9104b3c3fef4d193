import json
import os

import pytest

from ember_core.code.browse import cat, tree
from ember_core.code.build import build
from ember_core.code.index import open_index
from ember_core.code.overview import code_map
from ember_core.code.search import search
from ember_core.code.status import status
from ember_core.code.summaries import MAX_SUMMARY, Work, describe, export_summaries, import_summary
from ember_core.errors import EmberError
from ember_core.project.project import open_project

VAT = "shop/tax.py::add_vat"


def say(index, address, summary, **more):
    return describe(index, [{"id": tree(index, address)["id"], "summary": summary, **more}])


def describe_everything(index):
    order = []
    while nodes := Work(index).next_nodes(4):
        order += [node["address"] for node in nodes]
        report = describe(
            index, [{"id": node["id"], "summary": f"About {node['address']}"} for node in nodes]
        )
        assert report["saved"] == len(nodes)
    assert report["remaining"] == 0
    return order


def long_function(name, word="item"):
    return f"def {name}(order):\n" + f"    order.lines.append(price_of({word}))\n" * 12


def test_the_most_used_files_come_first_then_folders_then_definitions_then_the_rest(index, shop):
    shop.write("shop/bill.py", long_function("bill") + "\n\ndef short():\n    pass\n")
    order = describe_everything(index)
    assert order[:2] == ["shop/tax.py", "shop/cart.py"]
    chain = ["shop/bill.py", "shop", ".", "shop/bill.py::bill", "tests/test_cart.py", "tests"]
    assert [address for address in order if address in chain] == chain
    assert "shop/bill.py::short" not in order
    assert status(index)["summaries"] == len(order)


def test_an_edit_reopens_only_its_node_and_those_above(index, shop):
    shop.write("shop/bill.py", long_function("bill") + long_function("refund"))
    describe_everything(index)
    shop.write("shop/bill.py", long_function("bill") + long_function("refund", "gift"))
    assert describe_everything(index) == ["shop/bill.py", "shop", ".", "shop/bill.py::refund"]


def test_a_parent_is_handed_out_with_its_source_and_its_children_s_summaries(index):
    say(index, VAT, "Adds tax.")
    (node,) = Work(index, "shop/tax.py").next_nodes()
    assert node["children"] == [{"name": "add_vat", "kind": "function", "summary": "Adds tax."}]
    assert "tax office" in node["text"]


def test_a_long_file_is_handed_out_as_an_outline(index, shop):
    shop.write("shop/bill.py", "".join(long_function(f"bill_{number}") for number in range(30)))
    node = Work(index, "shop/bill.py").next_nodes()[0]
    assert "bill_29" in node["text"]
    assert len(node["text"]) < 1_300


def test_a_budget_counts_what_is_done_so_that_a_loop_ends_within_it(index, shop):
    shop.write("shop/bill.py", "".join(long_function(f"bill_{number}") for number in range(60)))
    before, read = Work(index).estimate, 0
    assert before.map_tokens < before.tokens / 5
    while nodes := Work(index).next_nodes(3, before.map_tokens):
        describe(index, [{"id": node["id"], "summary": "Words."} for node in nodes])
        read += len(json.dumps(nodes)) // 4
    after = Work(index).estimate
    assert before.map_tokens / 2 < read <= before.map_tokens == after.spent_tokens
    assert after.tokens == before.tokens - before.map_tokens
    report = code_map(index)
    assert all(each["summary"] for each in [report, *report["key_files"]])


def test_an_id_whose_code_changed_is_refused_and_the_rest_are_saved(index, shop):
    entries = [{"id": tree(index, address)["id"], "summary": "Words."} for address in (VAT, "web")]
    shop.write("shop/tax.py", "def add_vat(net):\n    return net\n")
    report = describe(index, entries)
    assert report["saved"] == 1
    assert [(each["id"], "has changed" in each["reason"]) for each in report["refused"]] == [
        (entries[0]["id"], True)
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"summary": " "},
        {"summary": 3},
        {"summary": "x" * (MAX_SUMMARY + 1)},
        {"summary": "ghp_" + "a1" * 18},
    ],
)
def test_bad_summaries_are_refused(index, fields):
    report = describe(index, [{"id": tree(index, VAT)["id"], **fields}, "text", {"id": 5}, {"id": "no@such"}])
    assert (report["saved"], len(report["refused"])) == (0, 4)


def test_search_tree_and_cat_use_a_summary_until_it_is_rewritten(index):
    say(index, VAT, "Applies the\x1b[31m government levy.", description="Mind the surcharge.")
    (hit,) = search(index, "government surcharge")
    assert (hit.symbol, hit.summary) == ("add_vat", "Applies the government levy.")
    assert cat(index, VAT)["description"] == "Mind the surcharge."
    assert [hit.symbol for hit in search(index, "add_vat", path="shop/tax.py")] == ["add_vat"]
    say(index, VAT, "Something else.")
    assert search(index, "government") == []


def test_a_summary_follows_its_code_across_branches_moves_and_a_rebuild(index, shop):
    say(index, VAT, "Applies the levy.")
    shop.git("switch", "-qc", "feature")
    shop.write("shop/tax.py", "def add_vat(net):\n    return net\n")
    shop.commit()
    assert search(index, "levy") == []
    shop.git("switch", "-q", "main")
    shop.git("mv", "shop/tax.py", "shop/duty.py")
    assert search(index, "levy")[0].path == "shop/duty.py"
    index.close()
    os.unlink(index.path)
    build(index)
    assert search(index, "levy")[0].path == "shop/duty.py"


def test_summaries_are_exported_and_imported_once(index, tmp_path):
    say(index, VAT, "Applies the levy.", description="More.")
    rows = list(export_summaries(index.project))
    (tmp_path / "second").mkdir()
    (tmp_path / "second/config.toml").write_text('embedder = "none"')
    with open_project(tmp_path / "second") as project, open_index(project) as second:
        build(second)
        assert [import_summary(project, rows[0]) for _ in range(2)] == [True, False]
        assert list(export_summaries(project)) == rows
        assert search(second, "levy")[0].symbol == "add_vat"
        assert not import_summary(project, rows[0] | {"summary": "Older.", "written_at": 1})
        with pytest.raises(EmberError, match="hash"):
            import_summary(project, rows[0] | {"hash": None})
