"""Keeping the store safe and small."""

import apsw

from ember_core.dream.run import Run
from ember_core.freshness.judge import prune
from ember_core.memory.undo import trim_journal
from ember_core.store.backup import back_up, rotate
from ember_core.store.connection import STORE_FILE, empty_wal, read_meta, write_meta
from ember_core.store.safeguards import keep_safeguards
from ember_core.text.times import DAY, now

LABEL = "daily"
CHECKPOINT_WAIT_MS = 100  # writers, and so hooks, wait while a checkpoint waits for readers
BATCH_ROWS = 2000
VACUUM_SHARE, VACUUM_BYTES = 0.25, 4 * 2**20  # a rewrite must give back both


def back_up_daily(run: Run) -> None:
    """Back the store up if a day has passed and a memory has changed, and keep the newest backups."""
    db, kept = run.store.db, run.store.settings.dream.backups
    keep_safeguards(run.store.home)
    newest_change = db.execute("SELECT id || ' ' || at FROM changes ORDER BY id DESC LIMIT 1").get
    is_due = not 0 <= now() - (read_meta(db, "backed_up_at") or 0) < DAY  # the clock may have been ahead
    if kept and is_due and newest_change != read_meta(db, "backed_up_change"):
        back_up(run.store.home, label=LABEL, files=(STORE_FILE,))
        with db:
            write_meta(db, "backed_up_at", now())
            write_meta(db, "backed_up_change", newest_change)
        run.counts.update(made=1, removed=rotate(db, run.store.home, LABEL, kept))


def compact(run: Run) -> None:
    """Drop old activity, dead cache entries and any expired history, and give free pages back to the disk."""
    db, cutoff = run.store.db, now() - run.store.settings.dream.activity_days * DAY
    old = [key for (key,) in db.execute("SELECT id FROM events WHERE at < ?", (cutoff,))]
    for start in run.in_time(range(0, len(old), BATCH_ROWS)):
        with db:
            db.executemany("DELETE FROM events WHERE id = ?", [(k,) for k in old[start : start + BATCH_ROWS]])
        run.counts["events"] += len(old[start : start + BATCH_ROWS])
    db.execute("DELETE FROM sessions WHERE seen_at < ?", (cutoff,))
    run.counts["sessions"] = db.changes()
    prune(db)
    run.counts["changes"] = trim_journal(run.store)
    if not run.out_of_time():
        run.counts["bytes_freed"] = _vacuum(db)
    db.execute("PRAGMA optimize").fetchall()
    _checkpoint(db)


def _checkpoint(db: apsw.Connection) -> None:
    """This also ends what a purge left in the WAL because someone was reading."""
    usual = db.pragma("busy_timeout")
    db.set_busy_timeout(CHECKPOINT_WAIT_MS)
    try:
        empty_wal(db)
    finally:
        db.set_busy_timeout(usual)


def _vacuum(db: apsw.Connection) -> int:
    pages, free, page_size = (db.pragma(name) for name in ("page_count", "freelist_count", "page_size"))
    if free < VACUUM_SHARE * pages or free * page_size < VACUUM_BYTES:
        return 0
    db.execute("VACUUM")
    return int((pages - db.pragma("page_count")) * page_size)
