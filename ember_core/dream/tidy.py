"""Keeping the store small."""

import apsw

from ember_core.dream.run import Run
from ember_core.text.times import DAY, now

BATCH_ROWS = 2000
VACUUM_SHARE, VACUUM_BYTES = 0.25, 4 * 2**20  # a rewrite must give back both


def compact(run: Run) -> None:
    """Drop old activity and dead cache entries, and give free pages back to the disk."""
    db, cutoff = run.store.db, now() - run.store.settings.dream.activity_days * DAY
    old = [key for (key,) in db.execute("SELECT id FROM events WHERE at < ?", (cutoff,))]
    for start in run.in_time(range(0, len(old), BATCH_ROWS)):
        with db:
            db.executemany("DELETE FROM events WHERE id = ?", [(k,) for k in old[start : start + BATCH_ROWS]])
        run.counts["events"] += len(old[start : start + BATCH_ROWS])
    db.execute("DELETE FROM sessions WHERE seen_at < ?", (cutoff,))
    run.counts["sessions"] = db.changes()
    if not run.out_of_time():
        run.counts["bytes_freed"] = _vacuum(db)
    db.execute("PRAGMA optimize; PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def _vacuum(db: apsw.Connection) -> int:
    pages, free, page_size = (db.pragma(name) for name in ("page_count", "freelist_count", "page_size"))
    if free < VACUUM_SHARE * pages or free * page_size < VACUUM_BYTES:
        return 0
    db.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    return int((pages - db.pragma("page_count")) * page_size)
