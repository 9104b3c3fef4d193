"""Indexing in the background, one repository at a time, while the page stays usable."""

import threading

from ember_core.code.build import build, loading
from ember_core.code.index import IndexBusyError
from ember_core.project.project import Project
from ember_core.store.log import describe_failure
from ember_core.web.code import index_of
from ember_core.web.endpoints import Endpoints, Json, Site


class _CancelledError(Exception):
    """Unwinds the job's thread."""


class Indexing:
    """The running job, or the last one. `state` is idle, running, done, cancelled or failed."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._starting = threading.Lock()
        self._cancelled = threading.Event()
        self._job: Json = {"state": "idle"}

    @property
    def endpoints(self) -> Endpoints:
        return {
            "GET /api/code/job": self.progress,
            "POST /api/code/job": self.start,
            "POST /api/code/job/cancel": self.cancel,
        }

    def progress(self, project: Project) -> Json:
        return self._job

    def start(self, project: Project, repo: str = "", url: str = "", full: bool = False) -> Json:
        """Index the checkout; or fetch and index the repository at `url`, or the one loaded as `repo`."""
        if repo and not url:
            with index_of(project, repo):  # which refuses one that is not loaded
                url = repo if "://" in repo else f"https://github.com/{repo}"
        with self._starting:
            if self._job["state"] == "running":
                raise IndexBusyError("Indexing is already running. Wait for it to finish, or cancel it.")
            self._cancelled.clear()
            self._advance("clone" if url else "files")
            started = self._job
        threading.Thread(target=self._run, args=(project.workspace.id, url, full), daemon=True).start()
        return started

    def cancel(self, project: Project) -> Json:
        """The job stops at its next step. What it has indexed stays, unless the repository was new."""
        self._cancelled.set()
        return self._job

    def _run(self, workspace: str, url: str, full: bool) -> None:
        try:
            with self._site.open(workspace) as project:
                opened = (
                    loading(project, url, lambda: self._advance("clone")) if url else index_of(project, "")
                )
                with opened as index:
                    result = build(index, full=full, progress=self._advance)
            self._job = {"state": "done", "loaded": index.repo, "result": result}
        except _CancelledError:
            self._job = {"state": "cancelled"}
        except Exception as error:
            self._job = {"state": "failed", "error": describe_failure(self._site.home, "web", error)}

    def _advance(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self._job = {"state": "running", "stage": stage, "done": done, "total": total}
