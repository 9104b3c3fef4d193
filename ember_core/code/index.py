"""Opening the index of a checkout. A repository's worktrees share one file, apart from the memory store."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

import apsw

from ember_core.code.github import repository_folder
from ember_core.errors import ConflictError, EmberError, NotFoundError, StoreError
from ember_core.git.checkout import Checkout, find_checkout
from ember_core.git.identity import location
from ember_core.search.corpus import Corpus
from ember_core.settings.paths import private_folder
from ember_core.store.connection import open_database
from ember_core.text.digest import digest

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from ember_core.project.project import Project

FOLDER = "code"
CHUNKS = Corpus("chunks", embedded="gist", weights={"names": 3.0, "path": 1.0, "body": 1.0})
SITE_MARK = "ember-site.json"  # in a folder that `ember code site` wrote
_DAMAGED = "The code index is damaged. `ember code index --full` rebuilds it."
_MIGRATIONS = os.path.join(os.path.dirname(__file__), "migrations")


class MissingIndexError(EmberError):
    """The checkout has not been indexed."""


class IndexBusyError(ConflictError):
    """The index is being built already."""


class CodeIndex:
    """One checkout's view of its repository's index. It serves one thread.

    `notes` gathers what the user should be told beside a result.
    """

    is_snapshot = False  # an index of files that never change, which no view need catch up

    def __init__(self, project: Project, checkout: Checkout, repo: str | None, builds: bool) -> None:
        self.project = project
        self.checkout = checkout
        self.repo = repo
        self.builds = builds
        self.notes: list[str] = []
        self.path = os.path.join(project.home, FOLDER, f"{digest(location(checkout))}.db")

    @cached_property
    def db(self) -> apsw.Connection:
        """The index's database, which the first use creates."""
        try:
            folder, name = os.path.split(self.path)
            db = open_database(folder, name, _MIGRATIONS, back_up=False)  # it can all be made again
        except StoreError as error:
            if isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
                raise StoreError(_DAMAGED) from error
            raise
        db.execute("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000")
        return db

    @property
    def exists(self) -> bool:
        """Whether indexing has begun in any worktree of this repository."""
        return os.path.exists(self.path) and bool(self.db.execute("SELECT count(*) FROM checkouts").get)

    @cached_property
    def id(self) -> int:
        """The checkout's row, which the first use creates."""
        find = "SELECT id FROM checkouts WHERE root = ?"
        if self.db.execute(find, (self.checkout.root,)).get is None:
            self.db.execute("INSERT OR IGNORE INTO checkouts (root) VALUES (?)", (self.checkout.root,))
        return int(self.db.execute(find, (self.checkout.root,)).get)

    @property
    def holds(self) -> str:
        """The SQL condition that a row's `version` belongs to this checkout."""
        return f"EXISTS (SELECT 1 FROM files f WHERE f.version = chunks.version AND f.checkout = {self.id})"

    def has_files(self, path: str) -> bool:
        """Whether this file, or any in this folder, is indexed."""
        sql = "SELECT 1 FROM files WHERE checkout = ? AND version AND instr(path || '/', ?) = 1 LIMIT 1"
        return bool(self.db.execute(sql, (self.id, f"{path}/")).get)

    def lock(self, purpose: str) -> BaseFileLock:
        """A lock on one kind of work on this index. It dies with its holder."""
        from filelock import FileLock

        private_folder(os.path.dirname(self.path))
        return FileLock(f"{self.path}.{purpose}.lock", mode=0o600)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def close(self) -> None:
        vars(self).pop("id", None)
        if db := vars(self).pop("db", None):
            db.close()

    def __enter__(self) -> CodeIndex:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if (
            isinstance(error, apsw.CorruptError)
            and self.project.db.execute("PRAGMA quick_check(1)").get == "ok"
        ):
            raise StoreError(_DAMAGED) from error


def open_index(project: Project, repo: str | None = None, *, builds: bool = False) -> CodeIndex:
    """The index of the project's checkout, or of the GitHub repository loaded as `repo`.

    With `builds`, a view that finds the index missing or far behind has it built in the background.
    """
    if repo is None:
        return CodeIndex(project, project.checkout, None, builds)
    folder = repository_folder(project.home, repo)
    if not os.path.isdir(os.path.join(folder, ".git")):
        raise NotFoundError(
            f"{repo} is not loaded. `ember code index https://github.com/OWNER/REPO` loads it."
        )
    return CodeIndex(project, find_checkout(folder), repo, builds)
