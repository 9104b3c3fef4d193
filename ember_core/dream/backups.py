"""The daily backup of the store."""

from pathlib import Path

from ember_core.dream.run import Run
from ember_core.errors import StoreError
from ember_core.settings.paths import private_folder
from ember_core.store.connection import read_meta, write_meta
from ember_core.store.snapshot import snapshot
from ember_core.text.times import DAY, iso, now


def back_up_daily(run: Run) -> None:
    """Copy the store if a day has passed and a memory has changed, and keep only the newest copies."""
    db, kept = run.store.db, run.store.settings.dream.backups
    newest_change = db.execute("SELECT max(id) FROM journal").get
    is_due = now() - (read_meta(db, "backed_up_at") or 0) >= DAY
    if not kept or not is_due or newest_change == read_meta(db, "backed_up_change"):
        return
    if db.pragma("quick_check", 1) != "ok":  # or copies of a damaged store would push out the sound ones
        raise StoreError("The store is damaged, so it was not backed up. Run `ember doctor`.")
    folder = Path(private_folder(run.store.home, "backups"))
    snapshot(db, folder / f"ember-daily-{iso(now())[:10]}.db")
    for old in sorted(folder.glob("ember-daily-*.db"))[:-kept]:
        old.unlink()
    with db:
        write_meta(db, "backed_up_at", now())
        write_meta(db, "backed_up_change", newest_change)
    run.counts["backups"] = 1
