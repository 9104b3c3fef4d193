import pytest

from ember_core.text.rules import is_rule, rule_strength


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm, not npm.",
        "Never force-push.",
        "Don’t mock the database. It hid a broken migration once. The suite is quick anyway.",
        "## Money\n- Amounts must be integer cents.",
        "When you add a route, update the OpenAPI file.",
        "Tests: run `make check` first.",
        "The user prefers small commits.",
        "Dates are formatted with luxon instead of moment.",
        "Log through `app.log`; never print.",
        "数据库迁移必须手动执行",
    ],
)
def test_a_rule_is_known_by_its_text_whatever_its_kind(text):
    assert is_rule(text, "fact")


@pytest.mark.parametrize(
    "text",
    [
        "Test files live in tests/unit.",
        "Build tool: mise.",
        "The worker never prints errors.",
        "`close` is always called last.",
        "Should we use Redis?",
        "The queue is in Redis.\n```sh\n# never run this twice\nrun seed\n```",
        "The importer reads CSV. It has three stages. Each logs a line. The last is slow. Run it at night.",
    ],
)
def test_a_description_is_no_rule(text):
    assert not is_rule(text, "decision")


def test_the_kind_counts_too_but_less_than_the_text():
    assert is_rule("British spelling.", "preference")
    assert rule_strength("British spelling.", "preference") < rule_strength("Use British spelling.", "fact")
    assert not is_rule("Next: run the tests.", "handoff")
