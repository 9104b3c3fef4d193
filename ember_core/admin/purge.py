"""Purging memories from the store, the archive and the logs, and finding the copies that remain."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ember_core.admin.copies import Remains, find_copies
from ember_core.archive import remove
from ember_core.archive.purged import Wording, is_distinctive
from ember_core.archive.store import Archive, open_archive
from ember_core.memory import queries
from ember_core.memory.lessons import lesson_of
from ember_core.memory.publish import shared_path
from ember_core.memory.purge import Cut, is_draft, purge, scrubbed, texts_of
from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.settings.paths import read_text, write_text
from ember_core.sync.run import after_purge
from ember_core.text.times import now


@dataclass(frozen=True)
class Reach:
    """What a purge will destroy besides the memories themselves."""

    earlier_texts: int
    turns_cut: int  # archived turns that lose the passage
    turns_destroyed: int  # those that a handoff was drafted from
    drafts: list[str]  # the ids of other drafts and proposals from those turns


def reach_of(project: Project, memories: Sequence[Memory]) -> Reach:
    """Changes nothing."""
    present = {text for memory in memories for text in (memory.content, memory.text)}
    with open_archive(project) as archive:
        behind = remove.Removal.up_to(archive, _drafted_until(archive, memories))
        return Reach(
            earlier_texts=len(set(texts_of(project, memories)) - present),
            turns_cut=len(remove.turns_holding(archive, _passages(project, memories))),
            turns_destroyed=behind.count(),
            drafts=[each.id for each in behind.traces().memories()[0] if each.id not in _ids(memories)],
        )


def purge_everywhere(project: Project, memories: Sequence[Memory]) -> Remains:
    """Destroy memories and Ember's own copies of their words. Returns the copies that are not Ember's to destroy.

    The memories go last, so that a purge which is interrupted can be run again.
    """
    texts, passages, cuts = (
        texts_of(project, memories),
        _passages(project, memories),
        cuts_for(project, memories),
    )
    shared = [path for memory in memories if (path := shared_path(project, memory.id))]
    with open_archive(project) as archive:
        until = _drafted_until(archive, memories)
        holding = remove.turns_holding(archive, passages)
        sessions = {*until, *(session for session, _ in holding)}
        remove.remove_text(archive, *passages)
        for log in Path(project.home, "logs").glob("*.log*"):
            _scrub_log(str(log), cuts)
        behind = remove.Removal.up_to(archive, until)
        _, derived = behind.traces().memories()
        behind.carry_out(sparing=_ids(memories))
        purge(project, memories, cuts)
        too_short = remove.turns_holding(archive, [text for text in texts if text not in passages])
    others = [each for each in derived if each.id not in _ids(memories)] + _saying_the_same(
        project, texts, cuts
    )
    return Remains(
        sync=after_purge(project),  # first, since it deletes the copy of the remote
        shared=shared,
        memories=list(dict.fromkeys(each.id for each in others)),
        turns=[f"{session}:{turn}" for session, turn in too_short],
        **find_copies(project, memories, passages, sessions),
    )


def cuts_for(project: Project, memories: Sequence[Memory]) -> list[Cut]:
    """How to take the memories' words out of the hooks' notes, where they are often cut short.

    A handoff's lines, such as the files that changed, may also be true of another session.
    """
    clipped = Wording(_passages(project, [memory for memory in memories if memory.kind != "handoff"]))
    return [clipped.cut_parts, Wording(_passages(project, memories)).cut_whole]


def _passages(project: Project, memories: Sequence[Memory]) -> list[str]:
    """The memories' texts, and the user's words that they were learned from. Not a command, which is run again."""
    lessons = filter(None, map(lesson_of, memories))
    quotes = [each["quote"] for each in lessons if each["origin"] == "typed" or each["answers_user"]]
    return [text for text in dict.fromkeys([*texts_of(project, memories), *quotes]) if is_distinctive(text)]


def _drafted_until(archive: Archive, memories: Sequence[Memory]) -> dict[str, float]:
    """For the session of each handoff, the end of the turn in which that was last written."""
    drain_spool(archive.project)
    until: dict[str, float] = {}
    for memory in memories:
        if memory.kind == "handoff" and memory.session:
            end = remove.next_prompt_at(archive, memory.session, memory.created_at) or now()
            until[memory.session] = max(end, until.get(memory.session, 0))
    return until


def _saying_the_same(project: Project, texts: Sequence[str], cuts: Sequence[Cut]) -> list[Memory]:
    return [
        memory
        for memory in queries.select(project.db, "1")
        if not is_draft(memory) and (memory.content in texts or scrubbed(memory.text, cuts) != memory.text)
    ]


def _ids(memories: Sequence[Memory]) -> set[str]:
    return {memory.id for memory in memories}


def _scrub_log(path: str, cuts: Sequence[Cut]) -> None:
    lines = []
    for line in (read_text(path) or "").split("\n"):
        try:
            lines.append(json.dumps(scrubbed(json.loads(line), cuts), ensure_ascii=False) + "\n")
        except ValueError:
            continue  # blank, or cut short by a crash
    write_text(path, "".join(lines))
