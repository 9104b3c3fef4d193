"""One dream cycle: each phase within its time, and no failure stopping the rest."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import apsw
from filelock import FileLock, Timeout

from ember_core.archive.store import open_archive
from ember_core.dream.log import LOG, Entry, Logged, PhaseResult, PhaseState, changes_of
from ember_core.dream.phases import PHASES, Phase
from ember_core.dream.run import Cycle, Run
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout
from ember_core.llm.ask import model_enabled
from ember_core.llm.ledger import last_call_at
from ember_core.llm.request import CapError
from ember_core.memory.fields import new_id
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.project.workspaces import Workspace
from ember_core.settings.load import last_good_settings
from ember_core.store.connection import open_store, store_error, try_write, write_meta
from ember_core.store.log import append_log, log_error
from ember_core.text.prompts import captured
from ember_core.text.times import MINUTE, iso, now

LOCK_FILE = "dream.lock"


class JustRun(Entry):
    dry_run: bool


def dream(
    home: str,
    *,
    only: Sequence[str] = (),
    dry_run: bool = False,
    background: bool = False,
    announce: Callable[[str], None] = lambda text: None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> JustRun:
    """Run a cycle over every workspace, or just some phases of one, and return its entry in the log.

    A dry run works on a copy of the store, and logs nothing.
    """
    with _opened(home, dry_run, announce) as (cycle, config_problem):
        store, started, clock = cycle.store, now(), time.monotonic()
        store.prepare_embedder(download=not (background or dry_run))
        cycle.model_problem = config_problem or (_resting(store) if background else "")
        chosen, phases = [phase for phase in PHASES if not only or phase.name in only], []
        for number, phase in enumerate(chosen):
            progress(number, len(chosen))
            phases.append(_run(cycle, phase, _excuse(cycle, phase, named=bool(only), dry_run=dry_run)))
        entry: Logged = {"id": cycle.id, "time": iso(started), "seconds": _since(clock), "phases": phases}
        if not dry_run and os.path.isdir(home):
            append_log(home, LOG, dict(entry))
            if not only:
                try_write(store.db, lambda: write_meta(store.db, "dreamed_at", started), wait=True)
        return {**entry, "dry_run": dry_run, **changes_of(store, cycle.id)}


def has_backlog(entry: Entry) -> bool:
    """Whether a cycle ran out of time while it was getting through a backlog."""
    names = {phase.name for phase in PHASES if phase.has_backlog}
    return any(p["name"] in names and p["state"] == "unfinished" and p["counts"] for p in entry["phases"])


@contextmanager
def _opened(home: str, dry_run: bool, announce: Callable[[str], None]) -> Iterator[tuple[Cycle, str]]:
    with ExitStack() as stack:
        db = stack.enter_context(closing(open_store(home)))  # which migrates an outdated store
        if dry_run:
            db = stack.enter_context(closing(_copy_of(db)))
        else:
            stack.enter_context(_turn(home, announce))
        settings, problem = last_good_settings(home)
        store = Project(home, settings, db, Workspace("", ""), Checkout(home))
        try:
            cycle = Cycle(new_id()[:8], store, stack.enter_context(open_archive(store)))
        except EmberError as error:
            cycle = Cycle(new_id()[:8], store, error)
        yield cycle, problem


@contextmanager
def _turn(home: str, announce: Callable[[str], None]) -> Iterator[None]:
    lock = FileLock(os.path.join(home, LOCK_FILE), mode=0o600)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        announce("Waiting for the cycle that is running.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _copy_of(db: apsw.Connection) -> apsw.Connection:
    copy = apsw.Connection("")  # a temporary file that SQLite removes, even after a crash
    with copy.backup("main", db, "main") as backup:
        backup.step()
    copy.pragma("foreign_keys", True)
    return copy


def _resting(store: Project) -> str:
    minutes = store.settings.dream.model_gap_minutes
    recent = now() - last_call_at(store.db, "dream") < minutes * MINUTE
    return f"The model was called less than {minutes} minutes ago." if recent else ""


def _excuse(cycle: Cycle, phase: Phase, *, named: bool, dry_run: bool) -> str:
    """Why a phase does not run, if it does not."""
    settings = cycle.store.settings
    if phase.name in settings.dream.skip and not named:
        return "It is listed in dream.skip."
    if phase.uses_model and not model_enabled(settings):
        return "No model is switched on."
    if dry_run and not phase.previewed:
        return "A dry run leaves it out."
    if phase.uses_model and paused_everywhere(cycle.store.home):
        return "Ember is paused."
    return cycle.model_problem if phase.uses_model else ""


def _run(cycle: Cycle, phase: Phase, excuse: str) -> PhaseResult:
    clock = time.monotonic()
    run = Run(cycle, phase.name, clock + phase.seconds, note=excuse)
    state: PhaseState = "skipped"
    if not excuse:
        try:
            phase.work(run)
            state = "unfinished" if run.unfinished else "done"
        except CapError as error:
            run.note = str(error)
        except Exception as error:
            cause = store_error(error) if isinstance(error, apsw.Error) else error
            state, run.note = "failed", str(cause) or repr(cause)
            if os.path.isdir(cycle.store.home):
                log_error(cycle.store.home, f"dream {phase.name}", error)
    counts, note = dict(+run.counts), captured(run.note, 400)
    return {"name": phase.name, "state": state, "seconds": _since(clock), "counts": counts, "note": note}


def _since(clock: float) -> float:
    return round(time.monotonic() - clock, 3)
