"""With a model: what the memories mean together. It can raise flags and add notes."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from ember_core.dream import flags
from ember_core.dream.consult import BRIDGING, QUESTIONING, consult, fitting
from ember_core.dream.graph import link_once
from ember_core.dream.proposals import hand_in, room
from ember_core.dream.run import Run
from ember_core.learning.lesson import Lesson
from ember_core.learning.marks import mark_offered, read_mark, was_offered, write_mark
from ember_core.learning.quotes import from_memory, is_quoted
from ember_core.llm.request import Answer
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.links import links_of
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import judged
from ember_core.project.project import Project
from ember_core.text.clean import one_line
from ember_core.text.statements import adds_names

PAIRS = 10
NEW_MEMORIES = range(3, 21)  # fewer are not worth a call, and no more are sent
MEMORY_BYTES = 600
MOST_NOTES = 2
JUDGING = (
    "Judge each numbered pair of notes. They are a contradiction if they cannot both be true of the project "
    "now, a duplicate if either could be dropped without loss, and otherwise compatible."
)


class Verdict(Answer):
    pair: int
    verdict: Literal["contradiction", "duplicate", "compatible"]


class Verdicts(Answer):
    verdicts: list[Verdict]


class Source(Answer):
    id: str
    quote: str


class Note(Answer):
    text: str
    sources: list[Source]


class Notes(Answer):
    notes: list[Note]


def judge(run: Run) -> None:
    """Judge the similar memories whose wording leaves open whether they conflict."""
    waiting = ((project, flags.unjudged_flags(project, PAIRS)) for project in run.projects())
    for project, pairs in islice(((project, pairs) for project, pairs in waiting if pairs), 1):
        passages = [f"Pair {n}\n{_shown(f.older)}\n{_shown(f.newer)}" for n, f in enumerate(pairs, 1)]
        shown = fitting(project, JUDGING, passages)
        answer = consult(run, project, JUDGING, passages[:shown], Verdicts)
        verdicts = {each.pair: each.verdict for each in answer.verdicts} if answer else {}
        with Change(project, run.author, "flag") as change:
            for number, flag in enumerate(pairs[:shown], 1):
                kind = verdicts.get(number, "compatible")
                flags.record_judgement(project, flag, kind, run.cycle.id)
                run.counts[f"{kind}s"] += kind != "compatible"
                if kind == "contradiction":
                    link_once(change, flag.older, flag.newer, "contradicts")


def bridge(run: Run) -> None:
    """Note what several memories imply together."""
    _write_notes(run, BRIDGING, "learning", "A model drew this from several memories.", sources=2)


def raise_questions(run: Run) -> None:
    """Propose the questions that the memories leave open."""
    _write_notes(run, QUESTIONING, "question", "A model found that the memories leave this open.", sources=1)


def _write_notes(run: Run, aim: str, kind: str, why: str, *, sources: int) -> None:
    task = (
        f"{aim} Write at most {MOST_NOTES}, each with the id of every note it rests on and a quote from it."
    )
    for project, newest, memories in islice(_lately_added(run), 1):
        passages = [_shown(memory) for memory in memories]
        shown = {memory.short_id: memory for memory in memories[: fitting(project, task, passages)]}
        answer = consult(run, project, task, passages[: len(shown)], Notes)
        for note in answer.notes[:MOST_NOTES] if answer else ():
            cited = _cited(note, shown)
            evidence, ids = [from_memory(shown[key], quote) for key, quote in cited.items()], sorted(cited)
            lesson = Lesson(
                note.text, "model", kind, why=why, evidence=evidence, sources=[shown[key] for key in ids],
                doubt="It needs your answer." if kind == "question" else "",
            )  # fmt: skip
            subject = f"{kind} {ids}"
            if len(cited) >= sources and not was_offered(project, subject) and hand_in(run, project, lesson):
                mark_offered(project, subject)
            else:
                run.counts["discarded"] += 1
        write_mark(project, run.phase, "", newest)


def _cited(note: Note, shown: dict[str, Memory]) -> dict[str, str]:
    """The note's quotations by id; none at all if any quotation, name or number in it is made up."""
    cited = {source.id.strip("[] ").lower(): source.quote for source in note.sources}
    if not all(key in shown and is_quoted(quote, shown[key].text) for key, quote in cited.items()):
        return {}
    return {} if adds_names(" ".join(shown[key].text for key in cited), note.text) else cited


def _lately_added(run: Run) -> Iterator[tuple[Project, int, list[Memory]]]:
    """The memories that are new to this phase, then those linked to them."""
    for project in run.projects():
        where, bindings = queries.recallable(project)
        clause = f"{where} AND workspace = ? AND key > ? AND kind != 'handoff' ORDER BY key DESC LIMIT ?"
        more = [project.workspace.id, read_mark(project, run.phase), NEW_MEMORIES[-1]]
        new = list(filter(_is_material, queries.select(project.db, clause, [*bindings, *more])))
        if len(new) in NEW_MEMORIES and room(run, project) > 0:
            linked = [link.other for memory in new for link in links_of(project, memory)[:3]]
            own = {
                m.id: m for m in [*new, *linked] if _is_material(m) and m.workspace == project.workspace.id
            }
            if len(current := [m for m in judged(project, own.values()) if m.servable]) > 1:
                yield project, new[0].key, current


def _is_material(memory: Memory) -> bool:
    """The model's own conclusions are never fed back to it."""
    is_its_own = memory.source == "dream" and memory.agent in ("bridge", "questions")
    return (
        memory.status == "active" and memory.kind != "handoff" and memory.scope != "branch" and not is_its_own
    )


def _shown(memory: Memory) -> str:
    return f"[{memory.short_id}] {one_line(memory.text, MEMORY_BYTES)}"
