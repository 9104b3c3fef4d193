import json
import sqlite3
from contextlib import closing

import pytest

from support.transcripts import archived

REFUSED = "The user rejected permission to use this specific tool call with the following feedback: Use make."


@pytest.fixture
def add(home, repo):
    """Adds a message of one part to a database with OpenCode's tables."""
    path = home / ".local" / "share" / "opencode" / "opencode.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(
            "CREATE TABLE session (id PRIMARY KEY, directory, parent_id);"
            "CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);"
            "CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);"
        )

        def write(second, role, part, session="one", parent=None, **message):
            at, id = 1_790_000_000_000 + 1000 * second, f"{session}{second}"
            db.execute("INSERT OR IGNORE INTO session VALUES (?, ?, ?)", (session, str(repo.path), parent))
            data = json.dumps({"role": role, "time": {"created": at}, **message})
            db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", (id, session, at, data))
            db.execute("REPLACE INTO part VALUES (?1, ?1, ?2, ?3, ?4)", (id, session, at, json.dumps(part)))

        yield write


def text(words, **fields):
    return {"type": "text", "text": words, "time": {"end": 1}, **fields}


def tool(name, status, **state):
    return {"type": "tool", "tool": name, "callID": "call", "state": {"status": status, **state}}


def test_a_session_gives_words_commands_and_errors_also_as_it_grows(add, ember, archive):
    add(0, "user", text("Run it."))
    add(1, "user", text("Injected.", synthetic=True))
    add(2, "assistant", tool("bash", "running", input={"command": "make"}))
    ember("import-history")
    add(
        2,
        "assistant",
        tool("bash", "completed", input={"command": "make"}, output="boom", metadata={"exit": 2}),
    )
    add(3, "assistant", tool("bash", "error", input={"command": "ninja"}, error=REFUSED))
    add(
        4,
        "assistant",
        tool(
            "question",
            "completed",
            input={"questions": [{"question": "Why?"}]},
            metadata={"answers": [["Speed"]]},
        ),
    )
    add(5, "assistant", text("A summary."), summary=True)
    add(0, "user", text("Run it."), session="fork")
    add(6, "user", text("A subagent's task."), session="child", parent="one")
    ember("import-history")
    assert archived(archive) == [
        ("user", "Run it."), ("command", "make"), ("error", "boom"), ("user", "Use make."),
        ("assistant", "Why?"), ("user", "Speed"),
    ]  # fmt: skip


def test_a_damaged_database_is_named(add, ember, home, keyword_only):
    (home / ".local" / "share" / "opencode" / "opencode.db").write_bytes(b"x" * 5000)
    [skipped] = ember.json("import-history")["skipped"]
    assert "OpenCode's database is damaged" in skipped["reason"]
