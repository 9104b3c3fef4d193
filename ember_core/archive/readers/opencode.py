"""OpenCode keeps every session in one SQLite file. `FILE#SESSION` names one, which is read as JSON Lines."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from ember_core.archive.readers.base import Origin, Reader, Record, text_at, value_at
from ember_core.archive.record import Draft
from ember_core.text.tool_calls import never_ran, opencode_answers, refusal_reason

DATABASE = "opencode.db"
_BUILT_IN = ("apply_patch", "plan_enter", "plan_exit")
_HEADER = (
    "SELECT json_object('opencode', id, 'cwd', directory, 'parent', parent_id) FROM session WHERE id = ?"
)
# Only a command's output is wanted, and neither a compaction's summary nor a part that is still being written.
_PARTS = """
    SELECT json_object(
        'role', m.data ->> 'role', 'created', m.data ->> '$.time.created', 'part',
        iif(p.data ->> 'tool' = 'bash', json(p.data), json_remove(p.data, '$.state.output', '$.state.attachments'))
    )
    FROM message m JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ? AND m.data -> 'summary' IS NOT 'true' AND (
        p.data ->> '$.state.status' IN ('completed', 'error')
        OR p.data ->> 'type' = 'text' AND (m.data ->> 'role' = 'user' OR p.data ->> '$.time.end' NOT NULL)
    )
    ORDER BY m.time_created, m.id, p.id
"""


def names_session(path: str) -> bool:
    return path.rpartition("#")[0].endswith(DATABASE)


def session_status(path: str) -> tuple[int, int]:
    """A session's size in bytes, and when it last changed. Raises OSError."""
    sql = "SELECT coalesce(sum(octet_length(data)), 0), coalesce(max(time_updated), 0) FROM part WHERE session_id = ?"
    file, _, session = path.rpartition("#")
    with _database(file) as db:
        size, milliseconds = db.execute(sql, (session,)).get
    return size, milliseconds * 10**6


def session_lines(path: str) -> bytes:
    """Raises OSError."""
    file, _, session = path.rpartition("#")
    with _database(file) as db:
        return "".join(
            f"{line}\n" for sql in (_HEADER, _PARTS) for (line,) in db.execute(sql, (session,))
        ).encode()


@contextmanager
def _database(file: str) -> Iterator[apsw.Connection]:
    os.stat(file)  # so that a missing file is told from a damaged one
    try:
        with closing(apsw.Connection(file, apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(2000)
            yield db
    except (apsw.Error, UnicodeError) as error:
        raise OSError(
            errno.EIO, f"OpenCode's database is damaged, or of an unknown version ({error})"
        ) from error


class OpenCodeReader(Reader):
    agent = "opencode"

    @classmethod
    def transcripts(cls, home: Path) -> list[str]:
        """If the sessions cannot be listed, one made-up name lets the caller meet the reason and tell of it."""
        file = str(home / DATABASE)
        with suppress(OSError), _database(file) as db:
            return [f"{file}#{id}" for (id,) in db.execute("SELECT id FROM session WHERE parent_id IS NULL")]
        return [f"{file}#"] if os.path.isfile(file) else []

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if not (names_session(path) and (session := text_at(record, "opencode"))):
            return None
        return Origin(session, text_at(record, "cwd"), by_machine=bool(record.get("parent")))

    def read(self, record: Record) -> list[Draft]:
        part, created = record.get("part"), record.get("created")
        if isinstance(created, int) and 0 < created < 2**44:
            self.at = created / 1000
        # A fork gives its copies new ids, and keeps their times.
        identity = f"{created} {text_at(part, 'callID') or text_at(part, 'text')}"
        if text_at(part, "type") == "tool":
            return self._tool(identity, text_at(part, "tool"), value_at(part, "state"))
        if value_at(part, "synthetic") or value_at(part, "ignored"):
            return []
        text = text_at(part, "text")
        return self.prompted(identity, text) if record.get("role") == "user" else self.said(identity, text)

    def _tool(self, identity: str, tool: str, state: object) -> list[Draft]:
        if "_" in tool and tool not in _BUILT_IN:  # an MCP tool is named `server_tool`
            tool = f"mcp_{tool}"
        if never_ran(error := text_at(state, "error")):
            return self.refused(identity, refusal_reason(tool, error))
        self.used(tool)
        if tool == "question":
            return self.answered(
                identity, opencode_answers(value_at(state, "input"), value_at(state, "metadata", "answers"))
            )
        code = value_at(state, "metadata", "exit")
        command = text_at(state, "input", "command") if tool == "bash" else ""
        # Ember's plugin adds its context to `output`, and not to this copy.
        output = error or text_at(state, "metadata", "output") or text_at(state, "output")
        return self.ran(identity, command, code if isinstance(code, int) else 1, output)
