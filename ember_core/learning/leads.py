"""Reading the archive for things to propose. What is found waits, as a reference, until there is room."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ember_core.archive.read import read, turns_by_key, turns_since
from ember_core.archive.record import Turn
from ember_core.archive.store import Archive
from ember_core.learning.marks import HERE, ids_here, read_mark, write_mark
from ember_core.learning.proposals import Proposal, fingerprint, propose, room
from ember_core.learning.run import Run
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_by_id

BATCH_TURNS = 500
MAX_TRIED = 40  # leads of one workspace in one cycle
MAX_SESSIONS_CITED = 3
SURE, IF_REPEATED = 1.0, 0.5  # strengths, which add up over sessions; a lead is proposed from SURE


@dataclass(frozen=True)
class Finding:
    proposal: Proposal
    strength: float

    @property
    def fingerprint(self) -> str:
        return fingerprint(next(iter(self.proposal.subjects), self.proposal.content))


@dataclass(frozen=True)
class Finder:
    find: Callable[[Turn, Sequence[Turn]], Iterable[Finding]]  # given a turn and those just before it
    role: str
    looks_back: int = 0


def newest_key(archive: Archive) -> int:
    """The highest key that the archive has given to a turn."""
    return int(archive.db.execute("SELECT seq FROM sqlite_sequence WHERE name = 'turns'").get or 0)


def archive_cursor(run: Run, project: Project) -> int:
    """The key up to which this phase has read. It starts again if the archive is not the one it was."""
    cursor = read_mark(project, run.phase)
    return cursor if cursor <= newest_key(run.archive()) else 0


def mine(run: Run, finder: Finder) -> None:
    """Note the leads in turns that this phase has not read, then propose the strongest."""
    cursor, newest = archive_cursor(run, run.store), newest_key(run.archive())
    while cursor < newest and not run.out_of_time():
        turns = turns_since(run.archive(), cursor, limit=BATCH_TURNS, roles=[finder.role])
        rows = [
            (turn.workspace, run.phase, found.fingerprint, turn.key, turn.session, found.strength)
            for turn, found in _findings(run, finder, turns)
        ]
        cursor = turns[-1].key if turns else newest
        with run.store.db as db:
            db.executemany(
                "INSERT INTO dream_leads VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET turn = excluded.turn, strength = excluded.strength WHERE excluded.strength >= strength",
                rows,
            )
            write_mark(run.store, run.phase, "", cursor)
    for project in run.projects():
        _offer(run, project, finder)


def _findings(run: Run, finder: Finder, turns: Iterable[Turn]) -> Iterator[tuple[Turn, Finding]]:
    sessions = defaultdict(list)
    for turn in turns:
        if turn.type == "conversation":
            sessions[turn.workspace, turn.session].append(turn)
    for (workspace, session), own in sessions.items():
        if not (place := workspace_by_id(run.store.db, workspace)):  # it may be newer than the cycle
            continue
        archive = run.archive(run.store.elsewhere(place))
        window: dict[int, Turn] = {}
        for turn in own:
            numbers = range(max(turn.turn - finder.looks_back, 0), turn.turn)
            if numbers and turn.turn - 1 not in window:
                ahead = turn.turn + 4 * finder.looks_back
                nearby = read(archive, session, numbers[0], ahead, ahead - numbers[0] + 1)
                window = {each.turn: each for each in nearby}
            before = [window[number] for number in numbers if number in window]
            yield from ((turn, found) for found in finder.find(turn, before))


def _offer(run: Run, project: Project, finder: Finder) -> None:
    where, bindings = f"{HERE} AND phase = ?", (ids_here(project), run.phase)
    leads: list[Any] = project.db.execute(
        f"SELECT fingerprint, group_concat(turn), count(*) FROM dream_leads WHERE {where} GROUP BY fingerprint"
        " HAVING sum(strength) >= ? ORDER BY sum(strength) DESC, max(turn) DESC LIMIT ?",
        (*bindings, SURE, MAX_TRIED),
    ).fetchall()
    for mark, keys, sessions in run.in_time(leads):
        if room(run, project) <= 0:
            return
        latest = sorted(map(int, keys.split(",")))[-MAX_SESSIONS_CITED:]
        turns = sorted(turns_by_key(run.archive(), latest).values(), key=lambda turn: -turn.at)
        same = {t.key: f.proposal for t, f in _findings(run, finder, turns) if f.fingerprint == mark}
        if same:  # unless the turns have been deleted since
            propose(run, project, _joined(list(same.values()), sessions))
        project.db.execute(f"DELETE FROM dream_leads WHERE {where} AND fingerprint = ?", (*bindings, mark))


def _joined(proposals: list[Proposal], sessions: int) -> Proposal:
    """The latest wording, with the evidence of all."""
    first, evidence = proposals[0], [each for proposal in proposals for each in proposal.evidence]
    why = f"{first.why.rstrip('.')}, in {sessions} sessions." if sessions > 1 else first.why
    return replace(first, why=why, evidence=evidence)
