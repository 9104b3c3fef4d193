"""One sync: take in what the other machines have appended, then append what is new here.

A machine writes only its own files, `MACHINE.memories.0001.jsonl` and so on, and starts the next when one is
full. Every step can be repeated, so a sync that is killed at any point is finished by the next.
"""

import json
import os
import re
import socket
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from ember_core import __version__
from ember_core.archive.store import open_archive
from ember_core.errors import EmberError, StoreError
from ember_core.process import start_worker
from ember_core.project.project import Project
from ember_core.settings.paths import read_text, write_text
from ember_core.store.connection import read_meta, try_write, write_meta
from ember_core.sync.memories import Memories
from ember_core.sync.purges import Purges
from ember_core.sync.remote import COPY, Remote, drop_copy, sync_lock
from ember_core.sync.state import SyncState
from ember_core.sync.stream import Row, Stream, Synced
from ember_core.sync.turns import Turns
from ember_core.text.digest import digest
from ember_core.text.prompts import captured
from ember_core.text.times import now

FILE_BYTES = 2**20  # git stores a file whole at each commit, and hosts limit its size
PUSH_BYTES = 32 * FILE_BYTES
ATTEMPTS = 8  # pushes that another machine may come before
LISTED_REFUSALS = 50
_FILE = re.compile(r"([\w-]+)\.([a-z]+)\.(\d+)\.jsonl")
_HARMLESS = re.compile(r"\.git\w+|readme\b.*|licen[cs]e\b.*", re.I)


@dataclass
class Bookmark:
    """How far this machine has come with a stream."""

    remote: str = ""
    version: str = ""  # a newer Ember reads everything again, since it may know rows that this one refused
    files: dict[str, tuple[str, int, str]] = field(default_factory=dict)  # each one's id, length and hash
    refused: dict[str, list[str]] = field(default_factory=dict)  # by file, why rows were not taken in
    destroyed: list[int] | None = None  # `_destroyed` when this machine's files were last revised

    @classmethod
    def of(cls, stream: Stream, remote: str) -> "Bookmark":
        kept = cls(**json.loads(read_meta(stream.db, f"sync:{stream.name}") or "{}"))
        return kept if (kept.remote, kept.version) == (remote, __version__) else cls.restart(stream, remote)

    @classmethod
    def restart(cls, stream: Stream, remote: str) -> "Bookmark":
        with stream.db:
            stream.forget_sent()
            bookmark = cls(remote, __version__)
            bookmark.save(stream)
        return bookmark

    def note(self, name: str, blob: str, data: bytes) -> None:
        self.files[name] = (blob, len(data), digest(data))

    def unread(self, name: str, data: bytes) -> bytes | None:
        """What was appended to a file, or None if it was rewritten."""
        _, length, hashed = self.files.get(name, ("", 0, digest(b"")))
        return data[length:] if digest(data[:length]) == hashed else None

    def save(self, stream: Stream) -> None:
        write_meta(stream.db, f"sync:{stream.name}", json.dumps(vars(self)))


def sync(
    project: Project, address: str, *, may_prompt: bool = False, deadline: float | None = None
) -> Synced:
    """Sync every workspace, without vectors. A failure is also kept for the status and the doctor."""
    result = Synced()
    with sync_lock(project.home), ExitStack() as stack:
        state = SyncState(project.db, address)
        try:
            streams: list[Stream] = [Purges(project, result), Memories(project, result)]
            try:
                streams.append(Turns(stack.enter_context(open_archive(project)), result))
            except StoreError as error:  # a damaged archive must not hold the memories up
                result.refused.append(str(error))
            remote = Remote(project.home, address, may_prompt=may_prompt)
            _Exchange(machine_name(project.home), remote, streams, result, deadline).run()
        except Exception as error:
            if address == project.settings.sync.remote:  # and not one that is only being tried
                state.error = captured(str(error) or repr(error), 500)
                try_write(project.db, state.save)
            raise
        state.synced_at, state.error = now(), None
        state.refused = list(dict.fromkeys(result.refused))[:LISTED_REFUSALS]
        state.save()
    return result


def machine_name(home: str) -> str:
    """It is kept outside the store, so that a backup which is restored on another machine does not bring it."""
    path = os.path.join(home, "machine")
    if not re.fullmatch(r"[\w-]+", name := (read_text(path) or "").strip()):
        host = re.sub(r"[^a-z0-9]+", "-", socket.gethostname().partition(".")[0].lower()).strip("-")
        write_text(path, name := f"{host[:30] or 'machine'}-{os.urandom(3).hex()}")
    return name


@dataclass
class _Exchange:
    machine: str
    remote: Remote
    streams: list[Stream]
    result: Synced
    deadline: float | None
    files: dict[str, str] = field(default_factory=dict)  # the remote's, each with the id of its content

    def run(self) -> None:
        """Purges go first, so that no purged row is taken in; and the archive last, so that it holds nothing up."""
        self._fetch()
        for stream in self.streams:
            outcomes = Counter[str]()
            while not outcomes["done"]:
                bookmark = self._receive(stream) if stream.is_on else Bookmark.of(stream, self.remote.address)
                if not self._has_time():
                    return
                outcomes[outcome := self._send(stream, bookmark)] += 1
                if outcomes["overtaken"] >= ATTEMPTS:
                    raise EmberError("Other machines kept pushing at the same moment. Try again.")
                if outcome == "overtaken":
                    self._fetch()

    def _fetch(self) -> None:
        self.files = self.remote.fetch()
        if other := next((n for n in self.files if not (_FILE.fullmatch(n) or _HARMLESS.fullmatch(n))), None):
            drop_copy(self.remote.home)
            raise EmberError(
                f"{self.remote.address} holds other files, such as {other}, so other people may read it. "
                "Name an empty, private repository."
            )

    def _names(self, stream: Stream, machine: str | None = None) -> list[str]:
        found = (match for name in sorted(self.files) if (match := _FILE.fullmatch(name)))
        return [match[0] for match in found if match[2] == stream.name and machine in (None, match[1])]

    def _has_time(self) -> bool:
        self.result.is_finished &= self.deadline is None or time.monotonic() < self.deadline
        return self.result.is_finished

    def _send(self, stream: Stream, bookmark: Bookmark) -> Literal["done", "more", "overtaken"]:
        destroyed = self._destroyed()
        files = self._revised(stream) if bookmark.destroyed != destroyed else {}
        is_rewrite = bool(files)
        rows, is_all = self._append(stream, files, stream.unsent() if stream.is_on else ())
        if files:
            if (ids := self.remote.push(files, f"Sync {self.machine}")) is None:
                return "overtaken"
            self.files |= ids
            stream.mark_sent(rows)
            for name, data in files.items():
                bookmark.note(name, ids[name], data)
        if is_rewrite:
            self.remote.forget_history()
        if files or bookmark.destroyed != destroyed:
            bookmark.destroyed = destroyed
            bookmark.save(stream)
        return "done" if is_all else "more"

    def _receive(self, stream: Stream) -> Bookmark:
        bookmark, own = Bookmark.of(stream, self.remote.address), self._names(stream, self.machine)
        changed = [n for n in self._names(stream) if self.files[n] != bookmark.files.get(n, ("",))[0]]
        rewritten = (n for n in changed if n in own and bookmark.unread(n, self.remote.read(n)) is None)
        if bookmark.files.keys() - self.files.keys() or any(rewritten):
            bookmark, changed = Bookmark.restart(stream, self.remote.address), self._names(stream)
        for name in changed:
            if not self._has_time():
                break
            data = self.remote.read(name)
            unread = bookmark.unread(name, data)
            rows, refused = _rows(name, data if unread is None else unread)
            refused += stream.take(rows, are_own=name in own)
            earlier = [] if unread is None else bookmark.refused.get(name, [])
            bookmark.refused[name] = [*earlier, *refused][-LISTED_REFUSALS:]
            bookmark.note(name, self.files[name], data)
            bookmark.save(stream)
        self.result.refused += chain(*bookmark.refused.values())
        return bookmark

    def _destroyed(self) -> list[int]:
        """Changes whenever text is purged or deleted here."""
        return [count for stream in self.streams for count in stream.destroyed()]

    def _revised(self, stream: Stream) -> dict[str, bytes]:
        """This machine's files that must be rewritten."""
        files = {}
        for name in self._names(stream, self.machine):
            data = self.remote.read(name)
            rows = stream.revised(_rows(name, data)[0])
            if (revised := b"".join(map(_line, rows))) != data:
                files[name] = revised
        return files

    def _append(self, stream: Stream, files: dict[str, bytes], rows: Iterable[Row]) -> tuple[list[Row], bool]:
        """Add rows to `files`, up to the size of one push. Returns those that went in, and whether all did."""
        own, taken, room = self._names(stream, self.machine), [], PUSH_BYTES
        number = int(own[-1].split(".")[2]) if own else 1
        grown: dict[str, bytearray] = {}
        for row in rows:
            while True:
                name = f"{self.machine}.{stream.name}.{number:04}.jsonl"
                if name not in grown:
                    grown[name] = bytearray(files.get(name, self.remote.read(name) if name in own else b""))
                if len(grown[name]) < FILE_BYTES:
                    break
                number += 1
            grown[name] += (line := _line(row))
            taken.append(row)
            if (room := room - len(line)) < 0:
                break
        files |= {name: bytes(data) for name, data in grown.items()}
        return taken, room >= 0


def _line(row: Row) -> bytes:
    return json.dumps(row, separators=(",", ":")).encode() + b"\n"


def _rows(name: str, data: bytes) -> tuple[list[Row], list[str]]:
    """A file's rows, and a reason if it has other lines too."""
    lines, rows = list(filter(bytes.strip, data.split(b"\n"))), []
    for line in lines:
        with suppress(ValueError, RecursionError):
            rows += [row] if isinstance(row := json.loads(line), dict) else []
    return rows, [f"{name} has a line that is no JSON object."] * (len(rows) < len(lines))


def after_purge(project: Project) -> list[str]:
    """Delete this machine's copy of the remote, and have the worker rewrite its files. Returns what remains."""
    if os.path.exists(os.path.join(project.home, COPY)):
        drop_copy(project.home)
    if not (remote := project.settings.sync.remote):
        return []
    start_worker(project.home)
    return [
        f"{remote}: this machine's files there are rewritten at the next sync, and another machine's once you "
        "confirm the purge on it. The repository's history keeps the text until you delete the repository."
    ]
