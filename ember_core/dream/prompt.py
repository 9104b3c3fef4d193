"""The model phases, done by hand: a prompt for any agent with Ember's MCP tools, and where its work lands."""

from dataclasses import replace

from ember_core.archive.filters import Filter
from ember_core.archive.read import list_sessions
from ember_core.archive.search import search
from ember_core.archive.store import open_archive
from ember_core.dream.consult import BRIDGING, LASTING, QUESTIONING
from ember_core.dream.flags import open_flags, unjudged_flags
from ember_core.dream.proposals import MAX_NOTE, inbox_room
from ember_core.errors import EmberError
from ember_core.learning.agent import lesson_of_agent
from ember_core.learning.known import is_echo, like
from ember_core.learning.lesson import READ_OUTSIDE, Lesson, admit
from ember_core.learning.marks import mark_offered, was_offered
from ember_core.learning.quotes import from_memory, from_turn, is_quoted, whole_sentence
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import is_recallable, judged
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.text.clean import one_line
from ember_core.text.fence import fence
from ember_core.text.limits import check_limit
from ember_core.text.times import age

SESSIONS, PAIRS, TEXT_BYTES = 5, 5, 300
CANDIDATES = 30

_STEPS = """\
Tend this project's memory with Ember's tools. Change no file, and forget or supersede nothing.

1. Read the sessions listed below with archive_read. {lasting}
2. Check each candidate with memory_recall, and drop what is stored already.
3. Read each pair listed below with memory_read, and check it against the code. Tell the user which pairs \
contradict or repeat each other, and which of the two you would keep.
4. Among the memories that you have read: {bridging}
5. {questioning} Its kind is "question".

{saving}
"""
_SAVING = (
    "Propose at most {most} notes in all, each with memory_remember and with `quote` set to the passage "
    "that it rests on, copied word for word from one archived message or one memory. Proposing none is a "
    "good outcome. End by telling the user that `ember learned` lists your notes."
)
_FULL = "No more proposals fit until the user has run `ember review`. Save nothing; report what you found."


def by_hand(project: Project) -> str:
    """The instructions, and the sessions and pairs of memories to look at."""
    most = min(project.settings.dream.proposals_per_cycle, inbox_room(project))
    saving = _SAVING.format(most=most) if most else _FULL
    with open_archive(project) as archive:
        sessions = list_sessions(archive, Filter(type="conversation"), SESSIONS)
    flags = [*open_flags(project, PAIRS), *unjudged_flags(project, PAIRS)]
    flags = [f for f in flags if all(is_recallable(project, m) for m in judged(project, [f.older, f.newer]))]
    pairs = list({(flag.older.id, flag.newer.id): flag for flag in flags}.values())[:PAIRS]
    lines = ["Recent sessions:" if sessions else "No session is archived yet."]
    lines += [f"- {each.id} ({each.turns} turns, {age(each.ended_at)}): {each.title}" for each in sessions]
    lines += ["Similar pairs:" if pairs else "No memories are flagged as similar."]
    lines += [f"- {_mention(flag.older)}\n  {_mention(flag.newer)}" for flag in pairs]
    steps = _STEPS.format(lasting=LASTING, bridging=BRIDGING, questioning=QUESTIONING, saving=saving)
    return f"{steps}\n{fence(chr(10).join(lines))}"


def _mention(memory: Memory) -> str:
    return f"[{memory.short_id}] {one_line(memory.text, TEXT_BYTES)}"


def propose_by_hand(project: Project, author: Author, content: str, quote: str, kind: str = "fact") -> Memory:
    """Save an agent's note, provided that `quote` is a real quotation."""
    check_limit("The quote", len(quote), 2 * MAX_NOTE)
    check_limit("The note", len(content), MAX_NOTE)
    if not inbox_room(project):
        raise EmberError(_FULL)
    doubt = (
        "It needs your answer."
        if kind == "question"
        else lesson_of_agent(project, author, content, kind).doubt
    )
    lesson = Lesson(
        content, "model", kind, quote, doubt=doubt, why="An agent wrote this while tending the memory."
    )
    lesson = _with_source(project, lesson)
    if not lesson.sources and was_offered(project, quote):
        raise EmberError("A note from these words has been proposed before.")
    if not (saved := admit(project, author, lesson)).is_new:
        raise EmberError(f"This is stored already, as {saved.memory.short_id}.")
    mark_offered(project, quote)
    return saved.memory


def _with_source(project: Project, lesson: Lesson) -> Lesson:
    quote = lesson.quote
    for memory, _ in like(project, quote, "status = 'active'", by_meaning=False):
        if memory.kind != "handoff" and is_quoted(quote, memory.text):
            return replace(lesson, quote="", evidence=[from_memory(memory, quote)], sources=[memory])
    with open_archive(project) as archive:
        hits = search(archive, quote, limit=CANDIDATES) if quote.strip() else []
    for turn in (hit.turn for hit in hits):
        if is_quoted(quote, turn.text) and not is_echo(project, turn, quote):
            evidence = [from_turn(turn, whole_sentence(quote, turn.text))]
            doubt = lesson.doubt or READ_OUTSIDE * turn.outside
            return replace(lesson, session=turn.session, at=turn.at, evidence=evidence, doubt=doubt)
    raise EmberError("The quote is in no archived message and no memory. Copy a whole sentence exactly.")
