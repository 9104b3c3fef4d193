"""The phases that bring the store up to date with sessions, transcripts and code."""

from collections.abc import Iterator

from ember_core.archive import upkeep as archive_upkeep
from ember_core.archive.remove import apply_retention
from ember_core.dream.run import Run
from ember_core.errors import EmberError, StoreError
from ember_core.exchange.credit import credit
from ember_core.exchange.notes import follow_notes
from ember_core.exchange.team import sync_shared
from ember_core.exchange.versions import has_uncounted_changes
from ember_core.handoff.draft import draft_unsettled
from ember_core.handoff.settle import settle_handoffs
from ember_core.memory.refresh import refresh
from ember_core.memory.revise import expire
from ember_core.memory.shared_folder import has_changed
from ember_core.memory.vectors import embed_missing
from ember_core.project.pause import paused_everywhere
from ember_core.project.project import Project
from ember_core.project.session import drain_spool
from ember_core.project.workspaces import roots_of
from ember_core.recall.upkeep import learn
from ember_core.sync.run import sync

MAX_CHECKOUTS = 8  # of one workspace, the last used; the others are judged when they recall


def handoffs(run: Run) -> None:
    """Take in what hooks could not write, draft for sessions that were cut off, and close finished work."""
    if not drain_spool(run.store):
        raise StoreError("The store cannot be written, so spooled events still wait. Run `ember doctor`.")
    run.counts["drafted"] = draft_unsettled(run.store)
    run.counts["closed"] = sum(settle_handoffs(project, run.author) for project in run.projects())


def archive(run: Run) -> None:
    """Archive what is new in transcripts, and apply the retention period if one is set."""
    counts = archive_upkeep.archive_sessions(run.archive(), run.deadline)
    run.unfinished = bool(counts.pop("unfinished"))
    run.counts.update(counts, deleted=apply_retention(run.archive()))


def expire_due(run: Run) -> None:
    """Archive expired memories, and drafts and proposals that nobody reviewed."""
    run.counts["archived"] = len(expire(run.store, run.author))


def embed(run: Run) -> None:
    """Embed the memories that lack a vector."""
    run.counts["memories"] = embed_missing(run.store, deadline=run.deadline)
    _after_embedding(run)


def embed_archive(run: Run) -> None:
    """Embed the archived turns that lack a vector."""
    run.counts["turns"] = archive_upkeep.embed_missing(run.archive(), deadline=run.deadline)
    _after_embedding(run)


def _after_embedding(run: Run) -> None:
    run.out_of_time()
    run.note = run.store.keyword_only or ""


def refresh_verdicts(run: Run) -> None:
    """Judge each workspace's anchored memories in its checkouts, which warms the caches that hooks use."""
    stale = {memory.key for checkout in _checkouts(run) for memory in refresh(checkout).stale}
    run.counts["stale"] = len(stale)


def follow_team(run: Run) -> None:
    """Take in the memories that teammates have shared through each repository."""
    for checkout in _checkouts(run):
        try:
            if has_changed(checkout):
                synced = sync_shared(checkout, embed=False)
                run.counts.update(synced.counts, refused=len(synced.refused))
        except EmberError as error:  # one repository's folder must not hold up the others
            run.note = str(error)
        credit(checkout)


def sync_machines(run: Run) -> None:
    """Exchange what is new with this person's other machines, if they have named a remote."""
    if not (remote := run.store.settings.sync.remote) or paused_everywhere(run.store.home):
        return
    try:
        synced = sync(run.store, remote, deadline=run.deadline)
    except EmberError as error:  # being offline is no fault of the cycle's; the status and the doctor show it
        run.note = str(error)
    else:
        run.counts.update(synced.counts)
        run.unfinished = not synced.is_finished


def send_news(run: Run) -> None:
    """Sync again if this cycle has changed a memory."""
    if run.store.settings.sync.remote and has_uncounted_changes(run.store.db):
        sync_machines(run)


def follow_files(run: Run) -> None:
    """Read again the files that notes were imported from: new notes arrive, and those that left are retired."""
    for project in run.projects():
        followed = follow_notes(project)
        run.counts.update(new=followed.added, retired=followed.retired)


def _checkouts(run: Run) -> Iterator[Project]:
    for project in run.projects():
        for root in run.in_time(roots_of(project.db, project.workspace.id)[:MAX_CHECKOUTS]):
            checkout = project.elsewhere(project.workspace, root)
            checkout.deadline = run.deadline
            yield checkout
    run.out_of_time()


def learn_ranking(run: Run) -> None:
    """Fit the gate, and update utility, topic regions and vitality."""
    for project in run.projects():
        run.counts.update(learn(project, run.deadline))
