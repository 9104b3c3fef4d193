import random

import pytest

from ember_core.dream.topics import phrases
from ember_core.learning.instructions import rules_in
from ember_core.learning.leads import SURE
from ember_core.learning.quotes import is_quoted, sentences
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
    ("prompt", "rule"),
    [
        ("fix the bug. always run the linter before committing", "Always run the linter before committing."),
        ("No, use pnpm instead of npm", "Use pnpm instead of npm."),
        ("Nope. We use vitest here", "We use vitest here."),
        ("From now on, write commit messages in the imperative!", "Write commit messages in the imperative."),
        ("use tabs in Makefiles from now on", "Use tabs in Makefiles."),
        ("- Please NEVER edit src/schema.ts by hand\r\n", "NEVER edit src/schema.ts by hand."),
        ("Remember that staging shares its database with QA", "Staging shares its database with QA."),
        ("fix the flaky test, and always use uv run", "Always use uv run."),
        ("thanks! one more thing: never swallow exceptions", "Never swallow exceptions."),
        ("can you always put the ticket in the branch name?", "Always put the ticket in the branch name."),
        ("Always use rg, it's faster than grep", "Always use rg, it's faster than grep."),
        ("Tests should never hit the network", "Tests should never hit the network."),
        ("Every migration needs a down step", "Every migration needs a down step."),
        (
            "whenever you add a dependency update the lockfile",
            "Whenever you add a dependency update the lockfile.",
        ),
        ("don't forget to run migrations after pulling", "Run migrations after pulling."),
        ("going forward no more barrel files", "No more barrel files."),
        ("please stop adding comments to every line", "Stop adding comments to every line."),
        ("No - we deploy with fly, not heroku", "We deploy with fly, not heroku."),
        ("no, the tests live in spec/, not tests/", "The tests live in spec/, not tests/."),
        ("No, don't mock the clock, use freezegun", "Don't mock the clock, use freezegun."),
        ("You keep using pip. Use uv.", "Use uv."),
        ("Again, no default exports", "No default exports."),
        ("I told you not to add emojis to commits", "Do not add emojis to commits."),
        ("以后提交信息都用英文。", "提交信息都用英文。"),
    ],
)
def test_standing_instructions_are_found(prompt, rule):
    assert [(found[0], found[3]) for found in rules_in(prompt)] == [(rule, SURE)]


@pytest.mark.parametrize(
    "prompt",
    [
        "never mind the tests", "It always fails on CI", "Should we always run the linter?", "No, use the second one",
        "no, use it in this function", "Always return 404 for unknown ids", "Don't touch the tests for now",
        "```\nalways use the fast path\n```", "> Never push to main.", "Never seen a failure like it",
        "<ember-memory>\nNever push to main.\n</ember-memory>",
        "no, run the tests first", "No, use the helper you just wrote", "No, use 5 instead of 10",
        "No, we can skip the docs", "Always good to hear",
        "Remember that error from earlier", "keep in mind that I only have 10 minutes", "in this repo, add a README",
        "I prefer the first design to the second", "Always getting a 500", "never works on Safari",
        "again, the page is blank", "Docker is going away in the future",
        "whenever I click save the app freezes", "all tests must pass before you stop", "Going forward sounds good",
        "The button should always be visible", "can you always reproduce it?", "In the future we might add SSO",
        "The spec follows. " * 100 + "Never use floats for money.",
    ],
)  # fmt: skip
def test_other_uses_of_the_same_words_are_not(prompt):
    assert not [found for found in rules_in(prompt) if found[3] >= SURE]


@pytest.mark.parametrize(
    "claim",
    [
        "Keep money in cents rather than floats.",
        "Money stays in cents after rounding, since floats round badly.",
    ],
)
def test_a_faithful_paraphrase_is_supported(claim):
    quote = "we keep money in cents because floats round badly"
    assert supports(quote, quote, claim)


def test_no_sentence_makes_the_patterns_backtrack():
    for unit in (
        "no ",
        "no, ",
        "ok, ",
        "use a, ",
        "when a ",
        "always, ",
        "a",
        "remember that as ",
        "- ",
        "we use ",
    ):
        assert len(list(rules_in((unit * 300)[:295] + "x\n"))) <= 1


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
        assert all(sentence in text for sentence in sentences(text))
        assert all(quote in text and rule.strip() for rule, quote, _, _ in rules_in(text))
        assert all(phrase.strip() for phrase in phrases(text))
        assert compare(text, other, 0.95)[0] == compare(other, text, 0.95)[0]
        assert says(text, text)
