import pytest

from ember_core.code.ask import ask
from ember_core.code.index import open_index
from ember_core.code.search import MAX_HITS, search
from ember_core.errors import EmberError
from ember_core.project.project import open_project
from support.models import model_server

QUESTION = "how is the cart total price computed with tax"
TRUE = {"source": 1, "quote": "return add_vat(sum(item.price for item in self.items))"}


def first(index, query, **options):
    return search(index, query, **options)[0]


@pytest.mark.parametrize(
    ("query", "path", "line"),
    [
        ("add_vat", "shop/tax.py", 2),
        ("addVat", "shop/tax.py", 2),
        ("add_vat()", "shop/tax.py", 2),
        ("Cart", "shop/cart.py", 8),
        ("Cart.total", "shop/cart.py", 16),
        ("Cart::total", "shop/cart.py", 16),
        ("MAX_ITEMS", "shop/cart.py", 5),
        ("retryrequest", "web/retry.ts", 2),
    ],
)
def test_an_identifier_finds_its_definition_before_its_uses(index, query, path, line):
    hit = first(index, query)
    assert (hit.path, hit.line) == (path, line)


def test_a_question_in_other_words_is_found_by_its_vector(embedded_index):
    assert first(embedded_index, "authenticate an account").path == "shop/login.py"


def test_a_hit_s_text_is_exactly_its_lines(index, shop):
    lines = (shop.path / "shop/cart.py").read_text().split("\n")
    for options, span in [({}, (11, 14)), ({"lines": 1}, (13, 13)), ({"lines": 1, "context": 2}, (11, 15))]:
        hit = first(index, "ValueError full", **options)
        assert (hit.start_line, hit.end_line) == span
        assert hit.text == "\n".join(lines[span[0] - 1 : span[1]])


def test_kind_and_path_narrow_the_search(index):
    def found(query, **options):
        return {(hit.path, hit.kind) for hit in search(index, query, **options)}

    assert found("cart", kind="class") == {("shop/cart.py", "class")}
    assert found("cart", kind="TEST") == {("tests/test_cart.py", "function")}
    assert found("items", kind="constant") == {("shop/cart.py", "code")}
    assert found("cart", path="./shop/cli.py") == {("shop/cli.py", "code"), ("shop/cli.py", "function")}


def test_a_filter_acts_before_the_limit(index, shop):
    shop.write("many.py", "".join(f"def invoice_{n}():\n    return invoice\n" for n in range(1600)))
    shop.write("docs/billing.md", "One invoice, among many other words.\n")
    assert first(index, "invoice", kind="doc").path == "docs/billing.md"


@pytest.mark.parametrize(
    "query",
    ["don't", "a:b", '"x', "C++", "NOT", "*", "\0", "\ud83d", "x " * 500_000, "a" * 10**6],
    ids=lambda q: ascii(q[:8]),
)
def test_any_text_is_a_query(index, query):
    assert search(index, f"{query} bcrypt")[0].path == "shop/login.py"
    assert all(hit.text for hit in search(index, query))


def test_chinese_comments_are_found(index, shop):
    shop.write("db.py", "# 数据库迁移必须手动执行\nrun()\n")
    assert first(index, "迁移").path == "db.py"


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (" ", {}, "empty"),
        ("a", {"kind": "gadget"}, "Choose from"),
        ("a", {"limit": MAX_HITS + 1}, "limit"),
        ("a", {"path": "../other"}, "outside"),
    ],
)
def test_bad_requests_name_the_fix(index, query, options, message):
    with pytest.raises(EmberError, match=message):
        search(index, query, **options)


def test_ask_gives_numbered_sources_and_calls_no_model_by_default(index):
    report = ask(index, QUESTION)
    assert (report["mode"], report["answer"]) == ("retrieval", None)
    assert "Retrieval only" in report["notice"]
    assert (report["sources"][0]["number"], report["sources"][0]["symbol"]) == (1, "Cart.total")


@pytest.mark.parametrize("fixture", ["index", "embedded_index"])
def test_ask_abstains_without_evidence(request, fixture):
    report = ask(request.getfixturevalue(fixture), "what is the price of kubernetes autoscaling on Mars")
    assert (report["mode"], report["sources"]) == ("abstained", [])


def answered(reply, question=QUESTION, **settings):
    with model_server(reply, **settings) as server, open_project() as project, open_index(project) as index:
        return ask(index, question), server.requests


def test_a_model_s_false_citations_are_stripped_and_counted(index):
    answer = "It sums `items[7]` [1, 9], rounds [2] and logs (shop/audit.py:4, cart.py:18)."
    citations = [TRUE, {"source": 2, "quote": "an invented line"}, {"source": 9, "quote": TRUE["quote"]}]
    report, _ = answered({"answer": answer, "citations": citations})
    assert report["answer"] == "It sums `items[7]` [1], rounds and logs ((citation removed), cart.py:18)."
    assert "Removed 3 citations" in report["notice"]
    assert [source["number"] for source in report["sources"] if source["cited"]] == [1]


@pytest.mark.parametrize(
    "reply", [{"answer": "By magic [1].", "citations": []}, {"answer": "Magic.", "citations": [TRUE]}]
)
def test_an_answer_with_no_true_citation_is_withheld(index, reply):
    report, _ = answered(reply)
    assert (report["mode"], report["answer"]) == ("retrieval", None)


@pytest.mark.parametrize("reply", [(500, "down"), "You've hit your limit"])
def test_a_failed_call_says_so_and_gives_the_sources(index, reply):
    report, _ = answered(reply)
    assert report["mode"] == "retrieval"
    assert report["notice"].startswith("The model gave no answer.")
    assert report["sources"]


def test_the_model_is_under_the_daily_cap_and_is_not_asked_without_evidence(index):
    reply = {"answer": "It sums [1].", "citations": [TRUE]}
    assert answered(reply, "kubernetes on Mars", calls_per_day=1)[1] == []
    assert answered(reply, calls_per_day=1)[0]["mode"] == "answer"
    report, requests = answered(reply, calls_per_day=1)
    assert (report["mode"], requests) == ("retrieval", [])


@pytest.mark.parametrize("path", ["sho", "*.py"])
def test_a_path_with_no_indexed_file_is_named_as_the_cause(index, path):
    with pytest.raises(EmberError, match="not in the code index"):
        search(index, "total", path=path)
