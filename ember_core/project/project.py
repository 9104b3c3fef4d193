"""A project: the store, seen from one workspace and one of its checkouts. Most functions take one."""

from __future__ import annotations

import os

from ember_core.embedding.models import NO_RUNTIME, lacks_runtime, ready_model
from ember_core.git.checkout import Checkout, find_checkout
from ember_core.project.workspaces import (
    is_repository,
    known_roots,
    locate,
    named_workspace,
    roots_of,
    workspace_of,
)
from ember_core.settings.load import load_settings
from ember_core.settings.paths import find_home
from ember_core.store.connection import open_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    import apsw

    from ember_core.embedding.embedder import Embedder
    from ember_core.embedding.models import EmbeddingError
    from ember_core.project.workspaces import Workspace
    from ember_core.settings.schema import Settings

    T = TypeVar("T")


class Project:
    """Holds one connection, so it serves one thread at a time."""

    def __init__(
        self, home: str, settings: Settings, db: apsw.Connection, workspace: Workspace, checkout: Checkout
    ) -> None:
        self.home = home
        self.settings = settings
        self.db = db
        self.workspace = workspace
        self.checkout = checkout
        self.deadline: float | None = None  # on time.monotonic(); what is not checked by then is withheld
        self.starts_encoder = False  # short-lived processes set this
        self.in_hook = False  # a hook never searches the repository...
        self.wants_worker = False  # ...and says here that it has left a search undone
        self.keyword_only: str | None = None  # why vectors could not be used, once that has happened
        self.remarks: list[str] = []  # side effects that the front door should mention
        self._embedder: Embedder | None = None
        self._postponed: list[Callable[[], object]] | None = None

    @property
    def embedder(self) -> Embedder | None:
        """The embedder, or None while search is by keyword. Never downloads."""
        if not self._embedder and (model := ready_model(self.home, self.settings)):
            from ember_core.embedding.embedder import Embedder

            self._embedder = Embedder(self.home, model, starts_encoder=self.starts_encoder)
        if not self._embedder and not self.keyword_only:
            why = NO_RUNTIME if lacks_runtime(self.home, self.settings) else MODEL_MISSING
            self.keyword_only = 'The setting embedder is "none".' if self.settings.embedder == "none" else why
        return self._embedder

    @property
    def expects_vectors(self) -> bool:
        """Whether searching by keyword alone is a fault, and not the user's choice or the platform's limit."""
        return self.settings.embedder != "none" and self.keyword_only != NO_RUNTIME

    def embedding_failed(self, error: EmbeddingError) -> None:
        """Note why search falls back to keywords, for the front door to tell."""
        self.keyword_only = str(error)

    def prepare_embedder(self, *, download: bool, insist: bool = False) -> None:
        """Find the model, downloading it if allowed. Not for hooks. A failure is noted in `keyword_only`."""
        if self.settings.embedder == "none" or self.embedder:
            return
        from ember_core.embedding.models import EmbeddingError
        from ember_core.embedding.prepare import prepare_model

        try:
            prepare_model(self.home, self.settings, download=download, insist=insist)
            self.keyword_only = None
        except EmbeddingError as error:
            self.embedding_failed(error)

    def elsewhere(self, workspace: Workspace, root: str | None = None) -> Project:
        """The same store from another workspace: in `root`, or else where it was last used.

        One without a checkout on this machine gets a folder that does not exist, so no file is taken for its own.
        """
        checkout = find_checkout(root) if root else _last_checkout(self.db, self.home, workspace)
        other = Project(self.home, self.settings, self.db, workspace, checkout)
        other.starts_encoder, other.in_hook, other.remarks = self.starts_encoder, self.in_hook, self.remarks
        return other

    def all_or_nothing(self, work: Callable[[], T]) -> T:
        """Run several writes as one transaction. What they leave to `after_commit` runs once it has held."""
        postponed = self._postponed = []
        try:
            with self.db:
                result = work()
        finally:
            self._postponed = None
        for each in postponed:
            each()
        return result

    def after_commit(self, work: Callable[[], object]) -> None:
        """Do what is slow or cannot be rolled back: at once, or at the end of `all_or_nothing`."""
        if self._postponed is None:
            work()
        else:
            self._postponed.append(work)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Project:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


MODEL_MISSING = "The embedding model is missing. `ember doctor` downloads it."


def open_project(
    home: str | os.PathLike[str] | None = None,
    folder: str | os.PathLike[str] = ".",
    workspace: str | None = None,
    *,
    hook_settings: Settings | None = None,
) -> Project:
    """The project of `folder`, or of the workspace named here or by `EMBER_WORKSPACE`.

    A hook brings its own settings, and gets a connection that never migrates or waits long. It starts no
    workspace until it has something to keep there.
    """
    home, hook = find_home(home), hook_settings is not None
    db = open_store(home, hook=hook)
    try:
        settings = hook_settings or load_settings(home)
        if name := (workspace or os.environ.get("EMBER_WORKSPACE", "")).strip():
            return Project(home, settings, db, *_named(db, home, name, find_checkout(folder)))
        return Project(home, settings, db, *locate(db, folder, hook=hook))
    except BaseException:
        db.close()
        raise


def _named(db: apsw.Connection, home: str, name: str, here: Checkout) -> tuple[Workspace, Checkout]:
    """A repository's workspace is judged in one of its own checkouts; a mere name, wherever it is used."""
    workspace = named_workspace(db, name)
    if not is_repository(db, workspace.id):
        return workspace, here
    if not here.is_gone and workspace_of(db, here, thorough=False, register=False).id == workspace.id:
        return workspace, here
    return workspace, _last_checkout(db, home, workspace)


def _last_checkout(db: apsw.Connection, home: str, workspace: Workspace) -> Checkout:
    if roots := roots_of(db, workspace.id):
        return find_checkout(roots[0])
    gone = (root for root in known_roots(db, workspace.id) if not os.path.exists(root))
    return Checkout(next(gone, os.path.join(home, "no-checkout")))
