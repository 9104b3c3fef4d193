"""Who is calling, and from which project."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ember_core.errors import NotFoundError
from ember_core.git.checkout import Checkout, find_checkout
from ember_core.project.author import Author, agent_name
from ember_core.project.parent import last_worked_in, project_at_work
from ember_core.project.project import Project, open_project
from ember_core.project.session import continued_as
from ember_core.project.workspaces import Workspace, find_workspace, workspace_of
from ember_core.reports.overview import list_workspaces
from ember_core.settings.load import load_settings
from ember_core.store.connection import open_store
from ember_core.text.clean import listed
from ember_core.text.limits import check_limit
from ember_installers.clients import calls_of

NO_FOLDER = os.devnull  # stands in for a checkout where there is none: no file lies inside it
NO_WORKSPACE = Workspace("", "none")
MAX_PATH = 4096


@dataclass(frozen=True)
class Caller:
    """One request's origin."""

    home: str
    client: str
    folder: str | None  # the client's project, if it has one
    workspace: str | None = None  # named in the server's set-up
    session: str | None = None

    def open(self, asked: str = "", *, create: bool = False) -> Project:
        """The project that the call asks for, or else the caller's own, which may have NO_WORKSPACE."""
        if asked.strip():
            return open_project(self.home, *self._find(asked.strip(), create))
        if not (self.folder or self.workspace):
            return self._nowhere()
        started = open_project(self.home, self.folder or NO_FOLDER, self.workspace)
        if self.workspace:
            return started
        return project_at_work(started, last_worked_in(started, self.session, agent_name(self.client)))

    def author(self, project: Project) -> Author:
        """After `/clear`, the server still holds the id of the session that has ended."""
        agent = agent_name(self.client)
        return Author("agent", agent, self.session and continued_as(project, self.session, agent))

    def _nowhere(self) -> Project:
        settings = load_settings(self.home)
        return Project(self.home, settings, open_store(self.home), NO_WORKSPACE, Checkout(NO_FOLDER))

    def _find(self, asked: str, create: bool) -> tuple[str, str]:
        """A folder and a workspace. A mistyped name must not start a workspace that nothing else reads."""
        check_limit("The workspace", len(asked), MAX_PATH)
        with self._nowhere() as project:
            if "\0" not in asked and os.path.isabs(path := os.path.expanduser(asked)):
                return path, self._workspace_at(project, path).id
            try:
                return self.folder or NO_FOLDER, find_workspace(project.db, asked).id
            except NotFoundError:
                if create:
                    return self.folder or NO_FOLDER, asked
                raise NotFoundError(f"There is no workspace {asked!r}. {how_to_choose(project)}") from None

    def _workspace_at(self, project: Project, path: str) -> Workspace:
        """Only a project may be named by its folder, or the code tools would read any part of the disk."""
        checkout = find_checkout(path)
        known = [root for each in list_workspaces(project) for root in each["roots"]]
        is_project = checkout.is_git or checkout.root in (
            *known,
            self.folder and os.path.realpath(self.folder),
        )
        if not (os.path.isdir(path) and is_project):
            raise NotFoundError(f"{path} is not a git repository's folder. {how_to_choose(project)}")
        return workspace_of(project.db, checkout)


def how_to_choose(project: Project) -> str:
    """What to do when a call has no workspace."""
    if names := [each["name"] for each in list_workspaces(project)]:
        return f"Pass one of these as `workspace` in each call; memory_workspaces says more: {listed(names, 15)}."
    return "Call memory_workspaces with a repository's absolute path as `workspace`, or a name and `create`."


def project_folder(client: str, roots: Sequence[str], started_in: str) -> str | None:
    """The client's root that holds the working directory, else its first, else the working directory.

    Desktop programs start their servers in `/` or the home folder, which says nothing about the project.
    """
    here = Path(started_in).resolve()
    folders = [Path(root).resolve() for root in roots if os.path.isdir(root)]
    if folders:
        holding = [folder for folder in folders if here.is_relative_to(folder)]
        return str(max(holding, key=lambda folder: len(folder.parts), default=folders[0]))
    calls = calls_of(client)
    by_chance = not calls.from_terminal and here in (Path(here.anchor), Path.home().resolve())
    return None if by_chance or calls.one_server_for_all_chats else str(here)


class StartingFolder:
    """Where the server was started. It may outlive that folder: a project is moved, or a worktree removed."""

    def __init__(self, folder: str) -> None:
        self._folder, self._is_cwd = folder, folder == os.getcwd()
        self._repository = find_checkout(folder).common_dir or ""

    def now(self) -> str:
        if os.path.isdir(self._folder):
            return self._folder
        if self._is_cwd:
            with suppress(OSError):  # a process's working directory follows a move
                return os.getcwd()
        main, name = os.path.split(self._repository)
        return main if name == ".git" and os.path.isdir(self._repository) else self._folder
