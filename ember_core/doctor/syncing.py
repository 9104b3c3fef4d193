"""Whether syncing works. The remote is not asked: the last attempt tells."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import apsw

from ember_core.doctor.databases import open_untouched
from ember_core.doctor.finding import Finding
from ember_core.settings.schema import Settings
from ember_core.store.connection import STORE_FILE
from ember_core.sync.state import SyncState
from ember_core.text.clean import listed


def check(home: str, settings: Settings) -> Iterator[Finding]:
    if not settings.sync.remote:
        return
    try:
        with closing(open_untouched(Path(home, STORE_FILE))) as db:
            state = SyncState(db, settings.sync.remote)
            summary, purges = state.summary(), state.purges
    except apsw.Error:
        return  # the store's own check says why
    if state.error:
        fix = "Run `ember sync`. In the background git cannot ask, so it needs an SSH agent or a credential helper."
        yield Finding("Sync", "fault", summary, fix)
    elif state.refused:
        fix = "Upgrade Ember on every machine, and edit or purge a memory that holds a secret."
        yield Finding("Sync", "note", f"{summary} {listed(state.refused, 3)}", fix)
    elif purges or not state.synced_at:
        yield Finding("Sync", "note", summary, "Run `ember sync`.")
    else:
        yield Finding("Sync", "ok", summary)
