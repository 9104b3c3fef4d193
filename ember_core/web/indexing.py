"""Indexing in the background, one repository at a time, while the page stays usable."""

import threading

from ember_core.code.build import build
from ember_core.code.github import load_repository
from ember_core.code.index import IndexBusyError
from ember_core.project.project import Project
from ember_core.store.log import describe_failure
from ember_core.web.code import index_of
from ember_core.web.endpoints import Endpoints, Json, Site


class Indexing:
    """The running job, or the last one. `state` is idle, running, done or failed."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._starting = threading.Lock()
        self._job: Json = {"state": "idle"}

    @property
    def endpoints(self) -> Endpoints:
        return {"GET /api/code/job": self.progress, "POST /api/code/job": self.start}

    def progress(self, project: Project) -> Json:
        return self._job

    def start(self, project: Project, repo: str = "", url: str = "", full: bool = False) -> Json:
        """Index the checkout or a loaded repository; or first load the one at `url`."""
        with self._starting:
            if self._job["state"] == "running":
                raise IndexBusyError("Indexing is already running. Wait for it to finish.")
            stage = "clone" if url else "files"
            started = self._job = {"state": "running", "stage": stage, "done": 0, "total": 0}
        threading.Thread(target=self._run, args=(project.workspace.id, repo, url, full), daemon=True).start()
        return started

    def _run(self, workspace: str, repo: str, url: str, full: bool) -> None:
        try:
            repo = load_repository(self._site.home, url) if url else repo
            with self._site.open(workspace) as project, index_of(project, repo) as index:
                result = build(index, full=full, progress=self._advance)
            self._job = {"state": "done", "loaded": repo if url else None, "result": result}
        except Exception as error:
            self._job = {"state": "failed", "error": describe_failure(self._site.home, "web", error)}

    def _advance(self, stage: str, done: int, total: int) -> None:
        self._job = {"state": "running", "stage": stage, "done": done, "total": total}
