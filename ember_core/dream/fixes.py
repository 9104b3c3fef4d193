"""The worker's part in learning from commands: imported history, and what the hooks could not see or write."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ember_core import quickjson
from ember_core.archive.read import read, turns_since
from ember_core.archive.record import Turn
from ember_core.dream.run import Run
from ember_core.learning.marks import read_mark, write_mark
from ember_core.learning.mistakes import learn, retire_over
from ember_core.learning.traps import Ran
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_by_id
from ember_core.text.troubles import LOOK_BACK, cause_of, trouble

BATCH = 2000  # commands
EARLIER_TURNS = 200  # read before a batch's first command, for the failure or the `cd` behind it


def learn_fixes(run: Run) -> None:
    """Learn from commands that failed and those that then worked, and retire what no longer holds."""
    while not run.out_of_time() and (
        new := turns_since(run.archive(), run.cursor(run.store), limit=BATCH, roles=["command"])
    ):
        sessions: dict[tuple[str, str], list[Turn]] = {}
        for turn in new:
            sessions.setdefault((turn.workspace, turn.session), []).append(turn)
        for own in sorted(sessions.values(), key=lambda turns: turns[-1].at):  # so that the newest wins
            if (place := workspace_by_id(run.store.db, own[0].workspace)) and not place.paused:
                _from_session(run, run.store.elsewhere(place), own)
        run.counts["commands"] += len(new)
        write_mark(run.store, run.phase, "", new[-1].key)
    _retire_by_events(run)


def _from_session(run: Run, project: Project, new: Sequence[Turn]) -> None:
    first, last = max(new[0].turn - EARLIER_TURNS, 0), new[-1].turn + 1
    turns, runs = read(run.archive(project), new[0].session, first, last, last - first + 1), []
    for turn, ran in _commands(turns):
        runs.append(ran)
        if turn.turn >= new[0].turn and any(each.trouble for each in runs[-LOOK_BACK - 1 : -1]):
            run.counts["learned"] += learn(
                project, run.author, runs, turn.session, outside=bool(turn.outside)
            )
    run.counts["retired"] += retire_over(project, run.author, runs)


def _commands(turns: Sequence[Turn]) -> Iterator[tuple[Turn, Ran]]:
    """The archive holds no edits, so one is assumed wherever the code was at fault."""
    is_red = False
    for turn, following in zip(turns, [*turns[1:], None], strict=True):
        if turn.role == "command":
            output = following.text if following and following.role == "error" else ""
            said = trouble(turn.text, output, failed=bool(turn.exit_code))
            yield turn, Ran(turn.text, said, turn.exit_code, turn.at, after_edit=is_red)
            is_red = bool(said) and cause_of(said) == "code"


def _retire_by_events(run: Run) -> None:
    """A session need not be archived for its commands to show that a trap is over."""
    rows: list[Any] = run.store.db.execute(
        "SELECT workspace, id, at, data FROM events WHERE id > ? AND kind = 'ran' ORDER BY workspace",
        (read_mark(run.store, run.phase, "events"),),
    ).fetchall()
    for workspace, own in groupby(rows, lambda row: row[0]):
        if (place := workspace_by_id(run.store.db, workspace)) and not place.paused:
            runs = [Ran(**quickjson.loads(data), at=at) for _, _, at, data in own]
            run.counts["retired"] += retire_over(run.store.elsewhere(place), run.author, runs)
    if rows:
        write_mark(run.store, run.phase, "events", max(row[1] for row in rows))
