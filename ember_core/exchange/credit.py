"""Who wrote a shared memory's text, and in which commit. A commit that only formats the file does not count."""

import time
from collections import defaultdict
from typing import NamedTuple

from ember_core.errors import EmberError
from ember_core.git.run import run_git
from ember_core.memory import shared_file
from ember_core.memory.shared_folder import FOLDER
from ember_core.project.project import Project
from ember_core.store.connection import try_write
from ember_core.text.clean import clean, one_line
from ember_core.text.limits import MAX_NAME

SECONDS = 3.0  # for a command; the worker does the rest


class _Commit(NamedTuple):
    sha: str
    author: str
    blob: str
    old_path: str | None  # if it renamed the file


def credit(project: Project) -> None:
    """Look up the shared files that have no commit on record yet."""
    wanted = project.db.execute(
        "SELECT memory, path, stated ->> 'form' FROM shared CROSS JOIN memories ON id = memory"
        " WHERE shared.commit_sha IS NULL AND state = 'present' AND workspace = ?",
        (project.workspace.id,),
    ).fetchall()
    if not wanted or not project.checkout.is_git:
        return
    root, deadline = project.checkout.root, project.deadline or time.monotonic() + SECONDS
    changed = run_git(root, "status", "--porcelain", "-z", "-uall", "--no-renames", "--", FOLDER) or ""
    uncommitted = {entry[3:] for entry in changed.split("\0")}
    wanted = [row for row in wanted if row[1] not in uncommitted]
    history, found = _history(root, deadline) if wanted else {}, []
    for memory_id, path, form in wanted:
        if time.monotonic() < deadline and (commit := _writer(root, history, str(path), form)):
            found.append((commit.author, commit.sha, memory_id))
    if found:
        sql = "UPDATE shared SET author = ?, commit_sha = ? WHERE memory = ?"
        try_write(project.db, lambda: project.db.executemany(sql, found))


def _history(root: str, deadline: float) -> dict[str, list[_Commit]]:
    """The commits of each file, newest first. A shallow clone's first commit holds everything, and is left out."""
    options = ("--format=%x01%H %P%x02%aN", "--raw", "--no-abbrev", "-z", "-M100%", "--no-show-signature")
    printed = run_git(root, "log", *options, "--", FOLDER, timeout=max(deadline - time.monotonic(), 0.1))
    is_shallow = (run_git(root, "rev-parse", "--is-shallow-repository") or "").strip() == "true"
    history = defaultdict(list)
    for record in (printed or "").split("\x01")[1:]:
        heading, *entries = record.split("\0")
        shas, _, author = heading.partition("\x02")
        fields = iter(entries if len(shas.split()) > 1 or not is_shallow else ())
        for change in filter(None, fields):
            *_, blob, status = change.split()
            old_path = next(fields) if status[0] == "R" else None
            history[next(fields)].append(
                _Commit(shas.split()[0], one_line(clean(author), MAX_NAME), blob, old_path)
            )
    return history


def _writer(root: str, history: dict[str, list[_Commit]], path: str, form: object) -> _Commit | None:
    """The first of the latest commits in which the file has this text."""
    commits, writer = list(history.get(path, ())), None
    if len(commits) == 1 and not commits[0].old_path:
        return commits[0]
    while commits and (found := _form_in(root, commits[0].blob)) and found == (form := form or found):
        writer = commits.pop(0)
        if writer.old_path:
            commits = history.pop(writer.old_path, [])
    return writer


def _form_in(root: str, blob: str) -> str | None:
    try:
        text = (run_git(root, "cat-file", "blob", blob) or "").removeprefix("\ufeff").replace("\r\n", "\n")
        row = shared_file.parse(text)
    except EmberError:
        return None
    return shared_file.form_of(row.title, row.content)
