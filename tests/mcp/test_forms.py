"""Only a choice that a person makes in a form decides anything."""

import pytest
from mcp import types

from ember_core.memory import queries
from support.mcp import connected, in_process

TEXT = "Always deploy from the release branch."

pytestmark = pytest.mark.parametrize("protocol", ["old", "new"])


@pytest.fixture
def ask(agent, project, repo, protocol):
    """Has an agent show a form about a waiting memory. Gives the tool's reply, and the memory's status then."""
    waiting = agent.remember(TEXT, pin=True)

    def run(answer):
        async def person(context, form):
            return answer(form)

        with connected(in_process("claude"), protocol, [repo.path], person=answer and person) as asking:
            return asking("memory_ask_user"), queries.get(project.db, waiting).status

    return run


def choosing(choice, action="accept"):
    return lambda form: types.ElicitResult(
        action=action, content=dict.fromkeys(form.requested_schema["required"], choice)
    )


@pytest.mark.parametrize(
    ("choice", "status"), [("approve", "active"), ("reject", "rejected"), ("leave", "pending")]
)
def test_the_persons_choice_is_carried_out(ask, choice, status):
    def answer(form):
        [field] = form.requested_schema["properties"].values()
        assert TEXT in form.message and field["enum"][0] == "leave"
        return choosing(choice)(form)

    reply, outcome = ask(answer)
    assert outcome == status and TEXT not in reply


@pytest.mark.parametrize(
    "answer",
    [
        None,
        lambda form: types.ElicitResult(action="accept"),
        lambda form: types.ElicitResult(action="accept", content={}),
        choosing("yes"),
        choosing("approve", "decline"),
        choosing("approve", "cancel"),
    ],
    ids=["no forms", "no content", "empty", "unknown choice", "declined", "cancelled"],
)
def test_anything_but_a_choice_approves_nothing(ask, answer):
    reply, outcome = ask(answer)
    assert outcome == "pending" and "nothing was changed" in reply


def test_a_text_that_changed_while_the_form_was_open_is_not_approved(ask, project):
    def answer(form):
        project.db.execute("UPDATE memories SET content = 'Always deploy from main.'")
        return choosing("approve")(form)

    assert ask(answer)[1] == "pending"
