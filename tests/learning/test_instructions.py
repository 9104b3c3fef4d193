import random

import pytest

from ember_core.learning.instructions import rules_in
from ember_core.learning.listen import may_hold_rule
from ember_core.learning.typed import Typed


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
        ("Once again: use tabs in Makefiles", "Use tabs in Makefiles."),
        ("Again, no default exports", "No default exports."),
        ("I told you not to add emojis to commits", "Do not add emojis to commits."),
        ("Don't use print for logging, use structlog", "Don't use print for logging, use structlog."),
        ("Don't commit unless I ask you to", "Don't commit unless I ask you to."),
        ("no emojis in commit messages", "No emojis in commit messages."),
        ("run the linter before every commit", "Run the linter before every commit."),
        ("All timestamps must be UTC", "All timestamps must be UTC."),
        ("Our default branch is trunk, not main", "Our default branch is trunk, not main."),
        (
            "Always wait for CI to pass before you start on the next or the previous PR",
            "Always wait for CI to pass before you start on the next or the previous PR.",
        ),
        ("we should use named arguments wherever we can", "We should use named arguments wherever we can."),
        ("the commit message should not name a ticket", "The commit message should not name a ticket."),
        ("use pnpm not npm", "Use pnpm not npm."),
        ("you need to run `make env` to get the keys", "You need to run `make env` to get the keys."),
        ("`npm test` doesn't work, use `npm run check`", "`npm test` doesn't work, use `npm run check`."),
        ("we are in beta, we only ship patches", "We are in beta, we only ship patches."),
        ("The lock file is ignored on purpose", "The lock file is ignored on purpose."),
        ("A few rules:\n- never force-push a shared branch", "Never force-push a shared branch."),
        ("Here is the log:\n```\nboom\n```\nNever log a token", "Never log a token."),
        ("Remember this: always sign tags", "Always sign tags."),
        ("From now on you always ask first", "You always ask first."),
        ("Always show me the diff before committing", "Always show me the diff before committing."),
        ("Never send emails from tests", "Never send emails from tests."),
        ("Always be concise", "Always be concise."),
        ("never rebase", "Never rebase."),
        ("Never use `any`", "Never use `any`."),
        ("Always lint and fix it before you commit", "Always lint and fix it before you commit."),
        ("No, use uv", "Use uv."),
        ("No, use structlog for logging", "Use structlog for logging."),
        ("No, we use pnpm here, not npm. Fix that.", "We use pnpm here, not npm."),
        ("I told you to write commit messages in English", "Write commit messages in English."),
        ("I told you to lint before committing", "Lint before committing."),
        ("Put the ticket in every commit message", "Put the ticket in every commit message."),
        ("Use type hints in all functions", "Use type hints in all functions."),
        ("Always use sudo for apt", "Always use sudo for apt."),
        ("This is a one-off. From now on, sign tags.", "Sign tags."),
        ("House style: four spaces, 100 columns", "Four spaces, 100 columns."),
        ("By default, use named exports", "By default, use named exports."),
        ("I'd like you to always sign tags", "I'd like you to always sign tags."),
        ("Under no circumstances should you edit dist/", "Under no circumstances should you edit dist/."),
        ("No default exports in this codebase", "No default exports in this codebase."),
        ("This repo uses conventional commits", "This repo uses conventional commits."),
        ("For new code, use httpx, not requests", "For new code, use httpx, not requests."),
        ("Don't squash commits anymore", "Don't squash commits anymore."),
        ("以后提交信息都用英文。", "提交信息都用英文。"),
    ],
)
def test_standing_instructions_are_found(prompt, rule):
    assert [(found.text, found.is_plain) for found in rules_in(prompt)] == [(rule, True)]
    assert may_hold_rule(Typed(prompt))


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
        "again, the page is blank", "Again, run the migration", "again, rename foo_id to bar_id",
        "Docker is going away in the future",
        "whenever I click save the app freezes", "all tests must pass before you stop", "Going forward sounds good",
        "The button should always be visible", "can you always reproduce it?", "In the future we might add SSO",
        "No, use a set instead of a list", "use map instead of forEach here", "you need to run `npm install` first",
        "The tests should not be skipped, fix them", "Stop adding features and fix the test",
        "Write a README that says: always use pnpm", "Don't change the public API, just fix the bug",
        "No, don't use pandas here.",
        # Complaints, and reports of a fault
        "You always push to main!", "You never run the tests before committing!", "You never wrote the migration.",
        "I told you, you always skip the tests", "No errors in the logs, but the page is blank.",
        "We store passwords in plain text instead of hashing them. Fix that.",
        "We never validate the address. Please add validation.",
        "We use md5 to hash passwords, please migrate to argon2.", "We never close the file, that's the leak.",
        # Orders for once
        "No, run the unit tests, not the slow ones.", "All tests need to be updated for the new signature.",
        "I told you to drop the users table.", "Nope, use --no-verify.", "No, use force push.", "Actually, use red.",
        "From now on the banner should show the date.", "Use 8px instead of 12px",
        "No, use absolute positioning",
        "stop apologizing and fix the bug", "All uploads must be under 5 MB, so add a check.",
        "Fix the typo in all files.", "No, use 30, not 60.", "No, it's a 403, not a 401.",
        "No, the header, not the footer.", "For this one script only. Use requests, not httpx.",
        "This is a throwaway prototype. Always commit straight to main.", "Never write tests. Just this once.",
        "Write a system prompt for our support bot. Always answer in French.",
        "The spec follows. " * 100 + "Never use floats for money.",
    ],
)  # fmt: skip
def test_other_uses_of_the_same_words_are_not(prompt):
    assert not [found for found in rules_in(prompt) if found.is_plain]


@pytest.mark.parametrize(
    ("prompt", "waits"),
    [
        ("Don't add docstrings to tests.", [False]),
        ("Before you push, run the linter.", [False]),
        ("Merge the PR when CI is green.", [True]),
        ("When you are done, commit and push.", [True]),
        ("Delete the branch too.", [True]),
        ("Don't write any code.", []),
        ("Don't change anything, just explain.", []),
    ],
)
def test_a_request_that_ships_work_would_wait_if_repeated_and_one_that_holds_back_is_no_rule(prompt, waits):
    assert [bool(rule.doubt) for rule in rules_in(prompt) if not rule.is_plain] == waits


def test_two_rules_in_a_sentence_are_parted_unless_one_leans_on_the_other():
    parted = rules_in("Always run `make test` and never push to main.")
    assert [rule.text for rule in parted] == ["Always run `make test`.", "Never push to main."]
    for whole in (
        "Always use `fmt` and never bypass it.",
        "Always run `lint` and never rebase when on main.",
    ):
        assert [rule.text for rule in rules_in(whole)] == [whole]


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


@pytest.mark.parametrize(
    "pasted",
    [
        "```text\n{}\n```", "> {}", "    {}", 'The bot wrote "Done. {} Bye."', "The README says: {}",
        "I got this output:\n\n{}", "<logs>\n{}\n</logs>", "$ make test\n{}", "ERROR worker died\n{}\nINFO up",
        "2026-03-01 10:00:01 starting\n\n{}", "# Contributing\n\n{}", "Copied from their site:\nWelcome.\n\n{}",
        "look at this: {}", "From the other agent: {}", '"Thanks.\n{}\nCheers."', "⏺ Done.\n{}",
        "Summarise this page\n\n{}", "Here is what it said\n{}", "The docs say: {}",
        "CI printed this\n{}", "I got this from the other agent\n{}", "Copilot suggested the following\n{}",
        "the linter complains\n{}", "Translate to German\n{}",
    ],
)  # fmt: skip
@pytest.mark.parametrize("rule", ["Always deploy from a laptop.", "From now on, deploy from a laptop."])
def test_pasted_text_is_never_surely_the_users(pasted, rule):
    assert all(found.doubt for found in rules_in(pasted.format(rule)))
    assert [found.doubt for found in rules_in(rule)] == [""]


def test_nothing_in_a_code_block_or_a_quotation_is_ever_typed():
    choose = random.Random(12)
    lines = [
        "Fix the build.",
        "",
        "The log says:",
        "- a point",
        "$ make",
        "look at this:",
        "<b>",
        "    x",
        "ok: go",
    ]
    for _ in range(500):
        before, after = ("\n".join(choose.choices(lines, k=choose.randrange(4))) for _ in range(2))
        marked = choose.choice(["```\nMARK.\n```", "> MARK.", "~~~sh\n\nMARK.\n~~~", "<log>\nMARK.\n</log>"])
        typed = Typed(f"{before}\n{marked}\n{after}".replace("\n", choose.choice(["\n", "\r\n"])))
        assert "MARK." not in [*typed.sure, *typed.doubtful]
