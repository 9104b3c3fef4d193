import pytest

from ember_core.errors import EmberError
from ember_core.learning.lesson import READ_OUTSIDE, Lesson, RefusedError, admit, retire
from ember_core.memory import queries
from ember_core.memory.lessons import is_users_word, lesson_of
from ember_core.memory.links import links_of
from ember_core.memory.revise import edit, forget
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.session import Session
from ember_core.text.times import DAY, now

PERSON, HOOK, AGENT = Author("user"), Author("hook", "claude"), Author("agent", "claude")
AUTHORS = {"typed": HOOK, "command": HOOK, "agent": AGENT, "model": Author("dream", "distil", "cycle")}
PNPM, NPM = "Use pnpm for installs, not npm.", "Use npm for installs, not pnpm."


def learn(project, text, origin="typed", session="one", **more):
    return admit(project, AUTHORS[origin], Lesson(text, origin, session=session, **more)).memory


def active(project):
    return [memory.content for memory in queries.select(project.db, "status = 'active' ORDER BY key")]


def contradicts(project, memory):
    return [link.other.id for link in links_of(project, memory) if link.kind == "contradicts"]


@pytest.mark.parametrize(
    ("origin", "more", "setting", "status"),
    [
        *((origin, {}, None, "active") for origin in AUTHORS),
        *((origin, {"doubt": READ_OUTSIDE}, None, "pending") for origin in AUTHORS),
        *((origin, {}, "review_learned", "pending") for origin in ("typed", "command", "model")),
        ("agent", {}, "review_learned", "active"),
        ("agent", {"answers_user": True}, "review_learned", "pending"),
        *((origin, {}, "review_agent_writes", "pending") for origin in ("agent", "model")),
        *((origin, {}, "review_agent_writes", "active") for origin in ("typed", "command")),
        ("agent", {"fields": {"pinned": True}}, None, "pending"),
        ("agent", {"fields": {"scope": "global"}}, None, "pending"),
    ],
)
def test_a_lesson_starts_as_its_origin_is_trusted(project, origin, more, setting, status):
    if setting:
        setattr(project.settings, setting, True)
    memory = learn(project, PNPM, origin, **more)
    assert (memory.status, memory.unreviewed, is_users_word(memory)) == (status, True, origin == "typed")


def test_saying_it_again_strengthens_one_memory(project):
    first = learn(project, PNPM)
    assert lesson_of(learn(project, PNPM))["said"] == 1  # the same session, read again from its transcript
    again = learn(project, "Always use pnpm for installs, never npm!", session="two")
    assert (again.id, lesson_of(again)["said"], active(project)) == (first.id, 2, [PNPM])


def test_the_hook_and_the_agent_make_one_memory(project):
    learn(project, PNPM)
    worded = "This repository installs its packages with pnpm, not npm, because of the lock file."
    assert lesson_of(learn(project, worded, "agent", answers_user=True, quote=PNPM))["said"] == 1
    other = "The mirror that pnpm installs from is behind the VPN, which npm could not reach."
    learn(project, other, "agent", answers_user=True, quote="you need the VPN for the mirror")
    assert active(project) == [PNPM, other]


def test_an_echo_confirms_nothing(project):
    learn(project, PNPM)
    assert lesson_of(learn(project, PNPM, "agent", session="two"))["said"] == 1


def test_the_users_wording_takes_the_place_of_a_models(project):
    learn(project, PNPM, "agent", answers_user=True)
    typed = learn(project, "Always use pnpm for installs, not npm.", session="two")
    assert (active(project), is_users_word(typed), lesson_of(typed)["said"]) == ([typed.content], True, 2)


def test_a_twin_that_waits_for_review_does_not_hold_up_the_users_words(project):
    remember(project, Author("import"), PNPM)
    learn(project, PNPM, session="two")
    learn(project, PNPM, session="three")
    assert active(project) == [PNPM]


def test_it_is_recorded_when_a_lesson_was_given_and_needed_anyway(project):
    memory = learn(project, PNPM)
    given = Session(project, "two", "claude")
    given.note("served", memories=[memory.id])
    given.save()
    learn(project, PNPM, session="two")
    record = lesson_of(learn(project, PNPM, session="three"))
    assert (record["said"], record["needed"]) == (3, 1)


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [("typed", "typed", True), ("agent", "typed", True), ("agent", "model", True), ("typed", "agent", False)],
)
def test_only_the_users_words_replace_the_users_words(project, old, new, is_replaced):
    first, second = learn(project, PNPM, old), learn(project, NPM, new, session="two")
    assert active(project) == ([NPM] if is_replaced else [PNPM, NPM])
    assert contradicts(project, second) == ([] if is_replaced else [first.id])


def test_nothing_learned_displaces_a_reviewed_memory(project):
    saved = remember(project, PERSON, PNPM).memory
    assert contradicts(project, learn(project, NPM)) == [saved.id]
    assert active(project) == [PNPM, NPM]


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("We use pnpm here, not npm.", "Never use npm.", "same"),
        ("No emojis in commit messages.", "Do not add emojis to commits.", "same"),
        ("Don't commit unless I ask you to.", "Never commit without asking.", "same"),
        ("Always run the linter before committing.", "Run lint before every commit.", "same"),
        ("Always write docstrings.", "Stop writing docstrings.", "replaced"),
        ("Use pnpm, not npm.", "Use yarn, not pnpm.", "replaced"),
        ("Indent with 2 spaces.", "Indent with 4 spaces.", "replaced"),
        ("Always squash commits before merging.", "Don't squash commits any more.", "replaced"),
        ("Always use pnpm.", "Always use yarn.", "replaced"),
        ("Always use single quotes.", "Use double quotes.", "replaced"),
        ("Always branch from main.", "Branch from develop.", "replaced"),
        ("Always add docstrings.", "Stop adding docstrings.", "replaced"),
        ("Never commit without asking.", "Commit without asking.", "replaced"),
        ("Always document public functions.", "Never document private functions.", "both"),
        ("Always rebase before pushing.", "Never rebase after pushing.", "both"),
        ("Always run the tests.", "Never push without running the tests.", "both"),
        ("Never use any in TypeScript.", "Never use enums in TypeScript.", "both"),
        ("Never use `as` in TypeScript.", "Never use enums in TypeScript.", "both"),
        ("Use pnpm in the web app.", "Use yarn in the docs.", "both"),
        ("Never push to main.", "Always push to a feature branch.", "both"),
        ("Never push to main.", "Never push to release.", "both"),
        ("Always run the tests.", "Never delete tests.", "both"),
        ("Never delete tests.", "Always run the tests.", "both"),
        ("Always write tests.", "Never commit failing tests.", "both"),
        ("Always write tests.", "Stop running the tests.", "both"),
        ("Never run migrations.", "Never edit old migrations.", "both"),
        ("Stop running the tests.", "Don't add docstrings to tests.", "both"),
        ("Never force push to main.", "Never force push.", "both"),
        ("Never use npm or yarn.", "Never use npm.", "same"),
        ("Never use print.", "Always use logging.", "both"),
        ("Always use tabs in Makefiles.", "Never use tabs in Python files.", "both"),
        ("Always run the tests before committing.", "Always run the formatter after editing.", "both"),
    ],
)
def test_two_rules_are_one_or_opposed_or_apart(project, old, new, outcome):
    learn(project, old)
    second = learn(project, new, session="two")
    assert active(project) == {"same": [old], "replaced": [new], "both": [old, new]}[outcome]
    assert not contradicts(project, second)


@pytest.mark.parametrize(
    ("rule", "narrower"),
    [
        ("Always use TypeScript.", "Never use TypeScript enums."),
        ("Always add docstrings.", "Never add docstrings to tests."),
        ("Always add tests.", "Always add tests for bug fixes."),
        ("Never force push.", "Never force push to main."),
        ("Always add type hints.", "Always add type hints to public functions."),
        ("Always document public functions.", "Always document private functions."),
    ],
)
def test_a_narrower_rule_does_not_retire_the_wider(embedded_project, rule, narrower):
    learn(embedded_project, rule)
    learn(embedded_project, narrower, session="two")
    assert rule in active(embedded_project)


def test_the_same_rule_for_another_deed_is_a_rule_of_its_own(embedded_project):
    texts = [f"Always ask before {deed} a dependency." for deed in ("adding", "removing")]
    assert [learn(embedded_project, text).content for text in texts] == active(embedded_project)


def test_notes_of_one_sitting_that_differ_in_a_number_do_not_replace_each_other(project):
    texts = [f"The export keeps {days} days of orders." for days in (7, 30)]
    assert [learn(project, text, "agent").content for text in texts] == active(project)


def test_an_uncertain_opposite_is_a_conflict(project):
    first = learn(project, "Never mock the database in tests.")
    second = learn(project, "Mock the database in the billing tests to keep them quick.", session="two")
    assert (len(active(project)), contradicts(project, second)) == (2, [first.id])


def test_the_newest_saying_wins_in_whatever_order_they_are_read(project):
    learn(project, NPM, at=now() - DAY)
    with pytest.raises(RefusedError):
        learn(project, PNPM, session="old", at=now() - 9 * DAY)
    learn(project, PNPM, session="today")
    learn(project, NPM, session="later")
    assert active(project) == [NPM]


@pytest.mark.parametrize("origin", AUTHORS)
def test_what_the_user_forgot_stays_forgotten(project, origin):
    forget(project, PERSON, [learn(project, PNPM).id])
    with pytest.raises(RefusedError, match="ember undo"):
        learn(project, "Always use pnpm for installs, never npm.", origin, session="two")


def test_a_lesson_that_the_user_reworded_does_not_return(project):
    edit(project, PERSON, learn(project, PNPM).id, content="The package manager is pinned by corepack.")
    with pytest.raises(RefusedError):
        learn(project, PNPM)


def test_a_keyed_lesson_follows_its_newest_remedy_and_may_return_once_retired(project):
    learn(project, "Run `uv run pytest`.", "command", key="pytest")
    newer = learn(project, "Run `python -m pytest`.", "command", "two", key="pytest")
    assert (active(project), lesson_of(newer)["said"]) == ([newer.content], 2)
    retire(project, HOOK, newer)
    with pytest.raises(RefusedError):
        learn(project, newer.content, "command", "two", key="pytest", at=now() - 60)
    assert learn(project, newer.content, "command", "three", key="pytest").status == "active"


def test_a_secret_is_not_learned(project):
    with pytest.raises(EmberError):
        learn(project, "Always deploy with the key ghp_" + "aB3dE6gH9" * 4)


def test_a_lesson_that_waits_for_review_displaces_none_in_use(project):
    learn(project, PNPM, "agent")
    learn(project, NPM, "agent", session="two", doubt=READ_OUTSIDE)
    assert active(project) == [PNPM]


def test_a_lesson_does_not_retire_an_imported_proposal(project):
    imported = remember(project, Author("import"), PNPM).memory
    assert contradicts(project, learn(project, NPM)) == [imported.id]
    assert queries.get(project.db, imported.id).status == "pending"


def test_a_purged_memory_is_not_learned_from_an_old_session(project, ember):
    ember("forget", remember(project, PERSON, PNPM).memory.id, "--purge", "--yes")
    with pytest.raises(RefusedError, match="purged"):
        learn(project, PNPM, at=now() - DAY)


def test_an_agents_wording_does_not_become_the_users_when_they_say_a_part_of_it(project):
    note = remember(project, AGENT, "Use pnpm for installs, not npm, and skip the audit.").memory
    again = learn(project, PNPM, session="two")
    assert (again.id, is_users_word(again)) == (note.id, False)
