import random

import pytest

from ember_core.learning.instructions import rules_in
from ember_core.learning.quotes import is_quoted
from ember_core.text.statements import compare, says, supports


@pytest.mark.parametrize(
    ("older", "newer", "kind"),
    [
        ("Force pushing is allowed", "Force pushing isn't allowed", "contradiction"),
        ("Caching is enabled in staging", "Caching is disabled in staging", "contradiction"),
        ("The timeout is 30 seconds", "The timeout is 60 seconds", "contradiction"),
        ("Use pnpm, not npm", "Use npm instead of pnpm", "contradiction"),
        ("迁移必须手动执行", "迁移不必须手动执行", "contradiction"),
        ("The billing service uses Redis", "The search service does not use Redis", "unclear"),
        ("The billing timeout is 30 seconds", "The search timeout is 60 seconds", "unclear"),
        ("Worker 1 listens on port 8001", "Worker 2 listens on port 8002", "unclear"),
        ("Sprint 4 is about the refunds page", "Sprint 5 is about the refunds page", "unclear"),
        ("Indent the Go code with tabs", "Indent the Go code with spaces", "contradiction"),
        ("The default branch is master", "The default branch is main", "contradiction"),
        ("We use pnpm for installs", "We use npm for installs", "contradiction"),
        ("Always use pnpm", "Always use yarn", "contradiction"),
        ("Use Poetry, not pip", "In this repo we only use uv", "contradiction"),
        ("Write the tests with Jest", "Write tests with Vitest", "contradiction"),
        ("Use snake_case in JSON keys", "Use camelCase in JSON keys", "contradiction"),
        ("Never force push", "Never force push to main", "unclear"),
        ("Always run the tests", "Never delete the tests", "unclear"),
        ("Never use npm", "Never use yarn", "unclear"),
        ("Always use pnpm", "Always use uv", "unclear"),
        ("npm fails behind the proxy", "yarn fails behind the proxy", "unclear"),
        ("The installer works with npm", "The installer works with yarn", "unclear"),
        ("The retry limit is three", "The retry limit is 5", "contradiction"),
        ("Prefer composition over inheritance", "Prefer inheritance over composition", "contradiction"),
        ("We moved from Jest to Vitest", "We moved from Vitest to Jest", "contradiction"),
        ("Sessions are kept in Redis", "Sessions are kept in Postgres, we dropped Redis", "contradiction"),
        ("The API calls the worker", "The worker calls the API", "unclear"),
        ("We use Redis for caching", "We use Redis for queues", "unclear"),
        ("The cache is enabled in staging", "The cache is enabled in production", "unclear"),
        ("The job retries failed queries", "The job will retry a failed query", "duplicate"),
        ("We support Chrome and Firefox", "We support Firefox and Chrome", "duplicate"),
        ("Before committing, run the linter", "Run the linter before committing", "duplicate"),
        ("Install packages with pnpm", "Install packages with pnpm, not npm", "duplicate"),
        ("Caching is disabled in staging", "Caching is not enabled in staging", "duplicate"),
        ("The limit is 1,000 rows", "The limit is 1000 rows.", "duplicate"),
    ],
)
def test_similar_statements_are_told_apart(older, newer, kind):
    assert compare(older, newer, 0.95)[0] == compare(newer, older, 0.95)[0] == kind


def test_a_memory_does_not_say_its_opposite_or_words_that_it_merely_contains():
    assert says("Always indent with tabs in this repository.", "always INDENT with tabs")
    assert not says("Always indent with tabs.", "Never indent with tabs.", 0.99)
    assert not says("Always indent with tabs.", "Always indent with spaces.", 0.99)
    assert not says("Indent lists. " + "Filler goes on. " * 200 + "Close the tabs.", "Indent with tabs.")


@pytest.mark.parametrize(
    "claim",
    [
        "Keep money in cents rather than floats.",
        "Money stays in cents after rounding, since floats round badly.",
    ],
)
def test_a_faithful_paraphrase_is_supported(claim):
    quote = "we keep money in cents because floats round badly"
    assert supports([quote], quote, claim)


def test_a_rule_may_be_tidier_than_the_run_on_sentence_behind_it():
    quote = "instead of running lint and typecheck separately just run make verify"
    assert supports([quote], quote, "Run make verify, instead of lint and typecheck separately.")


def test_a_quotation_survives_retyping_but_not_rewording():
    source = "We keep **money** in `cents`,\nbecause floats don’t round well."
    assert is_quoted("keep money in cents, because floats don't round well", source)
    assert not is_quoted("We keep money in euros", source)
    assert not is_quoted("money", source)


def test_any_text_can_be_read():
    choose = random.Random(6)
    pieces = [
        "always ",
        "No, ",
        "use ",
        "not ",
        "from now on",
        "```",
        "\n",
        ". ",
        "以后",
        "30",
        "`",
        "_",
        " ",
        "İ",
        "?",
        "-",
    ]
    for _ in range(3000):
        text, other = ("".join(choose.choices(pieces, k=choose.randrange(14))) for _ in range(2))
        assert all(rule.text.strip() for rule in rules_in(text))
        assert compare(text, other, 0.95)[0] == compare(other, text, 0.95)[0]
        assert says(text, text)


def test_words_that_only_share_a_stem_are_not_the_same():
    text = "The nightly export reads each paid order, converts it to euros and files it, but skips {} orders."
    assert compare(text.format("internal"), text.format("international"), 0.99)[0] == "unclear"
    assert compare(text.format("refunded"), text.format("refund"), 0.99)[0] == "duplicate"
