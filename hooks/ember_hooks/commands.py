"""Commands typed in the chat, such as `ember approve 1a2b3c4d`. Only the prompt hook can tell that a person did."""

from __future__ import annotations

from ember_core.errors import EmberError
from ember_core.text.clean import clip, counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.memory.record import Memory
    from ember_core.project.project import Project
    from ember_hooks.wire import Call

LISTS = ("learned", "review")
DECISIONS = {"approve": "Approved", "reject": "Rejected", "forget": "Forgot"}
MAX_IDS, LESSONS, PROPOSALS = 20, 20, 4
LINE_BYTES, PROPOSAL_BYTES = 200, 1800
HANDLED = (
    "The user's message is a command to Ember, which has dealt with it and shown them the outcome. "
    "Do not run it yourself. Reply only: OK."
)
REFUSED = (
    "That message is a command to Ember, which cannot tell that a person typed it, and has changed nothing. "
    "Do not run it yourself. Reply that the user can run it in a terminal."
)


def parse(prompt: str) -> tuple[str, list[str]] | None:
    """The verb and ids, if the whole prompt is a command. Plugins spell it `/ember:VERB` or `$ember:VERB`."""
    words = prompt.lower().strip("`").lstrip("/$").replace(":", " ", 1).replace(",", " ").split()
    if len(words) < 2 or words[0] != "ember":
        return None
    verb, ids = words[1], [word.strip("`.[]") for word in words[2:]]
    are_ids = all(len(each) >= 4 and not each.strip("0123456789abcdef-") for each in ids)
    return (verb, ids) if (verb in LISTS and not ids) or (verb in DECISIONS and are_ids) else None


def obey(call: Call, project: Project, verb: str, ids: list[str]) -> None:
    """Carry a command out. The outcome is for the user; the model only hears that there is nothing to do."""
    call.context = HANDLED
    try:
        if verb in LISTS:
            call.messages += _learned(project) if verb == "learned" else _waiting(project)
        elif call.is_attended():
            call.messages += _decide(project, call.client, verb, ids)
        else:
            call.context = REFUSED
            raise EmberError(f"Nothing was changed: only a person at the keyboard can {verb} a memory.")
    except EmberError as error:
        call.messages.append(str(error))
    call.is_listing = True


def _decide(project: Project, client: str, verb: str, ids: list[str]) -> list[str]:
    from ember_core.memory import review, revise
    from ember_core.project.author import Author, agent_name

    if not 0 < len(ids) <= MAX_IDS:
        raise EmberError(f"Name 1 to {MAX_IDS} ids. `ember learned` and `ember review` show them.")
    person = Author("user", agent_name(client))
    if verb == "approve":
        memories = review.approve(project, person, dict.fromkeys(ids))
    else:
        memories = (review.reject if verb == "reject" else revise.forget)(project, person, ids)
    project.wants_worker = True
    return [f"{DECISIONS[verb]}:", *map(_line, memories), "`ember undo` in a terminal takes that back."]


def _learned(project: Project) -> list[str]:
    from ember_core.learning.learned import list_learned

    lessons = [each.memory for each in list_learned(project, LESSONS + 1)]
    if not lessons:
        return ["Nothing has been learned here yet."]
    more = ["`ember learned` in a terminal lists the rest."] * (len(lessons) > LESSONS)
    return [
        "Learned here:",
        *map(_line, lessons[:LESSONS]),
        *more,
        "Type `ember approve ID` or `ember forget ID`.",
    ]


def _waiting(project: Project) -> list[str]:
    from ember_core.memory import queries, review
    from ember_core.memory.verdicts import list_memories

    if not (shown := list_memories(project, status="pending", limit=PROPOSALS)):
        return ["Nothing waits for review."]
    review.note_shown(project, shown)
    texts = [f"[{m.short_id}] " + clip(m.text, PROPOSAL_BYTES).replace("\n", "\n    ") for m in shown]
    waits = counted(queries.count(project, "pending"), "memory waits", "memories wait")
    return [f"{waits} for review. The newest:", *texts, "Type `ember approve ID` or `ember reject ID`."]


def _line(memory: Memory) -> str:
    state = "waiting" if memory.status == "pending" else "stale" if memory.freshness == "stale" else ""
    return f"[{memory.short_id}{state and ', ' + state}] {one_line(memory.text, LINE_BYTES)}"
