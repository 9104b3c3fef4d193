import pytest

from ember_core.archive.files import import_path
from ember_core.archive.filters import Filter
from ember_core.archive.notes import add_note
from ember_core.archive.read import list_sessions, read
from ember_core.archive.remove import Removal, apply_retention, remove_text
from ember_core.archive.search import search
from ember_core.archive.upkeep import archive_sessions
from ember_core.project.session import Session
from ember_core.text.times import DAY, now
from support.transcripts import ClaudeTranscript, load_rows, texts

CANARY = "zq7canary9xk"


def test_a_deleted_session_leaves_no_trace_and_does_not_return(archive, live, files_holding, tmp_path):
    live.user(f"The word is {CANARY}").agent(f"Noted: {CANARY}")
    hooks = Session(archive.project, live.id, "claude")
    hooks.note("prompt", text=f"The word is {CANARY}")
    hooks.save()
    load_rows(archive, "Another session")
    archive_sessions(archive)
    copy = ClaudeTranscript(tmp_path).append(live.path.read_text())
    assert files_holding(CANARY)

    assert Removal.of_sessions(archive, [live.id[:8]]).carry_out() == 2

    live.user(f"Still {CANARY}")
    archive_sessions(archive)
    moved = live.path.rename(tmp_path / live.path.name)
    assert [import_path(archive, path).withheld for path in (moved, copy.path)] == [3, 2]
    assert texts(archive) == ["Another session"]
    assert files_holding("7canary9") == []


@pytest.mark.parametrize("others", [2, 1200])
def test_a_deleted_turn_also_leaves_its_neighbours_index(archive, files_holding, others):
    rows = ["Before", f"The word is {CANARY}", *(f"After {number}" for number in range(others))]
    load_rows(archive, *rows)
    assert Removal.of_turns(archive, "chat", 1, 1).carry_out() == 1
    assert search(archive, CANARY) == [] and files_holding("7canary9") == []
    assert load_rows(archive, *rows).withheld == 1
    assert [turn.turn for turn in read(archive, "chat", 0, 2)] == [0, 2]
    assert search(archive, "before")[0].turn.text == "Before"


def test_the_number_of_a_deleted_turn_is_not_used_again(archive, live):
    live.user("One").user("Two")
    archive_sessions(archive)
    Removal.of_turns(archive, live.id, 1, None).carry_out()
    live.user("Three")
    archive_sessions(archive)
    assert [(turn.turn, turn.text) for turn in read(archive, live.id)] == [(0, "One"), (2, "Three")]


def test_a_deleted_note_can_be_added_again(archive):
    Removal.of_sessions(archive, [add_note(archive, "Keep this").id]).carry_out()
    assert list_sessions(archive) == []
    assert add_note(archive, "Keep this").turns == 1


def test_a_purged_text_is_cut_from_what_is_there_and_what_comes_later(archive, live, files_holding):
    live.user(f"Remember: the door code is {CANARY}. Thanks").agent("The door is fine")
    live.command(f"ember remember 'The  door code\nis `{CANARY.upper()}`'")
    archive_sessions(archive)
    add_note(archive, "A note", title=f"The door code is {CANARY}")

    assert remove_text(archive, f"The door code is {CANARY}.", "") == 3

    live.user(f"As I said, the door code is {CANARY}!")
    archive_sessions(archive)
    assert texts(archive) == [
        "Remember: [purged]. Thanks", "The door is fine", "ember remember '[purged]`'", "A note",
        "As I said, [purged]!",
    ]  # fmt: skip
    assert files_holding("7canary9") == []


@pytest.mark.parametrize(
    ("purged", "text", "left"),
    [("迁移密语", "数据库迁移密语必须", "数据库[purged]必须"), ("Пароль один", "ПАРОЛЬ ОДИН, да", "[purged], да"),
     ("a b a", "a b a b a c", "[purged] c"), ("cat", "concatenate", "concatenate")],
)  # fmt: skip
def test_purging_matches_whole_words_in_any_script(archive, purged, text, left):
    load_rows(archive, text)
    remove_text(archive, purged)
    assert texts(archive) == [left]


def test_retention_is_off_by_default_and_spares_notes(archive, live, files_holding):
    live.user(CANARY, at=now() - 40 * DAY).user("Recent", at=now() - 20 * DAY)
    archive_sessions(archive)
    add_note(archive, "A note")
    add_note(archive, "A log", type="log")
    archive.db.execute("UPDATE turns SET at = 1 WHERE role = 'note'")
    assert apply_retention(archive) == 0

    archive.project.settings.archive.retention_days = 30
    assert [apply_retention(archive), apply_retention(archive)] == [2, 0]

    live.user("Found late", at=now() - 50 * DAY)
    archive_sessions(archive)
    assert texts(archive) == ["Recent", "A note"] and files_holding("7canary9") == []
    assert Removal.older_than(archive, now() - DAY, Filter(type="note")).carry_out() == 1


def test_deleting_gives_the_space_back(archive, home):
    note = add_note(
        archive, "\n".join(f"line {number} of a long log" for number in range(20_000)), type="log"
    )
    Removal.of_sessions(archive, [note.id]).carry_out()
    assert sum(path.stat().st_size for path in (home / "ember").glob("archive.db*")) < 200_000
