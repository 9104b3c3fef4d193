import re

import pytest


def test_search_builds_a_missing_index_and_catches_up_with_edits(agent, shop):
    assert "function total" in agent("code_search", query="price of a cart with tax")

    shop.write("refunds.py", "def refund_order(order):\n    return order.reverse()\n")

    assert "refunds.py:1" in agent("code_search", query="refund_order")


def test_search_keeps_to_the_repository_and_away_from_secrets(agent, shop):
    (shop.path.parent / "outside.py").write_text("def canary(): return 'OUTSIDE'\n")
    (shop.path / "link.py").symlink_to(shop.path.parent / "outside.py")
    shop.write(".env", "canary=HIDDEN\n")

    assert not re.search("OUTSIDE|HIDDEN", agent("code_search", query="canary"))
    assert "canary" not in agent.refused("code_map", view="tree", path="../outside.py")


def test_ask_gives_numbered_sources_or_abstains(agent):
    assert re.search(
        r"\[1\].*cart\.py", agent("code_ask", question="How is the total price of a cart taxed?")
    )
    assert "cart.py" not in agent("code_ask", question="Which Kubernetes ingress terminates TLS?")


@pytest.mark.parametrize(
    ("view", "expected"),
    [("map", "cart.py"), ("tree", "cart.py"), ("decisions", "the bank"), ("changes", "Round totals")],
)
def test_the_maps_views(agent, view, expected):
    assert expected in agent("code_map", view=view)


def test_the_status_view_builds_nothing(agent):
    before = agent("code_map", view="status")
    assert before == agent("code_map", view="status")

    agent("code_map")

    assert before != agent("code_map", view="status")


def node_ids(answer):
    return re.findall(r"^id: (.+)", answer, re.M)


def test_describe_hands_out_nodes_until_all_have_a_summary(agent):
    answer = agent("code_describe")
    for _ in range(10):
        if ids := node_ids(answer):
            answer = agent(
                "code_describe", summaries=[{"id": each, "summary": "Levies VAT."} for each in ids]
            )

    assert "Nothing here lacks a summary" in answer
    assert "cart.py" in agent("code_search", query="VAT")


def test_describe_refuses_an_id_whose_code_has_changed(agent, shop):
    [node] = node_ids(agent("code_describe", path="cart.py", limit=1))
    shop.write("cart.py", "def other():\n    return 1\n")

    assert f"Refused {node}" in agent("code_describe", summaries=[{"id": node, "summary": "Adds up."}])


def test_ember_s_own_words_stand_outside_the_fence(agent):
    for question, words in [("price of a cart", "Retrieval only"), ("capital of France", "no good evidence")]:
        assert words in agent("code_ask", question=question).partition("<ember-memory>")[0]
    assert "by keyword only" in agent("code_search", query="cart price").partition("<ember-memory>")[0]


def test_the_tree_is_as_deep_as_its_budget_allows(agent, shop):
    for number in range(12):
        shop.write(f"src/shop/api/orders_{number}.py", "def place_an_order_for_a_customer():\n    pass\n")
    assert "place_an_order" in agent("code_map", view="tree")
    shallow = agent("code_map", view="tree", budget=500)
    assert "orders_11.py" in shallow
    assert "place_an_order" not in shallow


def test_a_memory_comes_with_the_first_search_that_hits_its_file_only(agent, ember):
    ember("remember", "Guests never get a basket.", "--file", "cart.py")
    assert ["Guests" in agent("code_search", query="total") for _ in range(2)] == [True, False]


def test_describe_gives_the_cost_and_keeps_to_a_budget(agent):
    assert "tokens" in agent("code_describe")
    assert "The budget is spent" in agent("code_describe", budget=10)
