"""The archive's own database file, so that bulk work never holds a lock that a hook needs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import apsw

from ember_core.project.project import Project
from ember_core.store.connection import ARCHIVE_FILE, open_database

MIGRATIONS = str(Path(__file__).with_name("migrations"))


@dataclass(frozen=True)
class Archive:
    """The archive, seen from a project's workspace."""

    project: Project
    db: apsw.Connection


@contextmanager
def open_archive(project: Project) -> Iterator[Archive]:
    """The archive, created if missing."""
    with closing(open_database(project.home, ARCHIVE_FILE, MIGRATIONS)) as db:
        yield Archive(project, db)
