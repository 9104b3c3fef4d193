import json

import pytest

from ember_core.archive.purged import Wording, is_distinctive
from ember_core.errors import EmberError
from ember_core.learning.lesson import Lesson, admit
from ember_core.project.author import Author
from ember_core.store.backup import back_up
from ember_core.store.log import log_error, read_log
from support.transcripts import ClaudeTranscript
from support.waiting import files_holding

pytestmark = pytest.mark.usefixtures("keyword_only")
CANARY = "The zebrafinch ledger is kept under the stairs."


def archived(ember):
    return [hit["text"] for hit in sorted(ember.json("archive", "grep", "."), key=lambda hit: hit["time"])]


def test_a_purge_leaves_no_trace_and_names_the_backups_that_hold_it(ember, fire, project, home, tmp_path):
    ember("remember", "Unrelated.")
    ember("backup", tmp_path / "before.zip")
    memory = ember.json("remember", CANARY, "--tag", "zebrafinch")["id"]
    ember("edit", memory, f"Moved. {CANARY}")
    assert CANARY in fire.prompt(f"Is this right? {CANARY}").context
    ember("archive", "add", f"Someone said: {CANARY} Then we went on.")
    ember("backup", tmp_path / "after.zip")
    assert "Nothing was changed" in ember("forget", memory, "--purge", code=1).stderr
    assert ember.json("forget", memory, "--purge", "--yes")["backups"] == [str(tmp_path / "after.zip")]
    assert files_holding(home, "zebrafinch") == []
    ember("restore", tmp_path / "after.zip", "--yes")
    assert ember.contents("list", "--status", "all") == ["Unrelated."]
    assert files_holding(home, "zebrafinch") == []


def test_a_purged_handoff_takes_the_turns_behind_it_along(ember, fire, repo, home):
    fire.start()
    fire.prompt("Move the zebrafinch ledger.")
    repo.write("ledger.py", "A = 1\n")
    fire.stop("The zebrafinch ledger has moved.")
    ember("forget", ember.json("proposals")[0]["id"], "--purge", "--yes")
    ember("dream")
    assert (ember.json("proposals"), files_holding(home, "zebrafinch")) == ([], [])


def test_a_purge_gives_the_space_back(ember, home):
    rows = (json.dumps({"content": " ".join(f"w{row}x{n}" for n in range(9000))}) for row in range(12))
    ember("import", "-", "--approve", input="\n".join(rows))
    before = ember.json("status")["store_bytes"]
    ember("forget", *(each["id"] for each in ember.json("list")), "--purge", "--yes")
    assert ember.json("status")["store_bytes"] < before / 5


def test_a_purge_does_not_cut_a_memorys_title_out_of_everything_else(ember):
    memory = ember.json("remember", CANARY, "--title", "Database migrations")["id"]
    ember("archive", "add", note := "We agreed that database migrations run by hand.")
    ember("forget", memory, "--purge", "--yes")
    assert [hit["text"] for hit in ember.json("archive", "search", "agreed")] == [note]


def test_a_purge_takes_the_code_that_was_kept_for_a_memorys_diff_along(ember, repo, home):
    repo.write("host.py", 'HOST = "zebrafinch-7"\n')
    memory = ember.json("remember", 'HOST is "zebrafinch-7".', "--file", "host.py")["id"]
    repo.write("host.py", 'HOST = "other"\n')
    assert "zebrafinch" in ember.json("show", memory)["changes"][0]["diff"]
    ember("forget", memory, "--purge", "--yes")
    assert files_holding(home, "zebrafinch") == []


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [("test", False), ("Use pnpm", False), ("database migrations", False), ("Python 3.12", False),
     ("тестирование", False), ("迁移", False), ("zq7canary9xk", True), ("PIN 482113", True),
     ("Quibble is on sick leave.", True), ("quibble@example.com", True), ("数据库迁移必须手动执行", True)],
)  # fmt: skip
def test_only_a_text_that_can_be_told_from_others_is_cut(text, is_cut):
    assert is_distinctive(text) is is_cut


def test_a_short_text_stays_in_other_sentences_and_those_are_named(ember, fire, home):
    note = ember.json("archive", "add", "One database test was flaky.")["session"]
    memory = ember.json("remember", "database", "--pin")["id"]
    assert "database" in fire.start().context
    fire.prompt("Why is the database slow today?")
    assert ember.json("forget", memory, "--purge", "--yes")["turns"] == [f"{note}:0"]
    ember("archive", "add", "Drop the database.")
    assert archived(ember) == ["One database test was flaky.", "Drop the database."]
    log = ember.json("log")
    assert (log[0]["trigger"], log[1]["text"]) == ("Why is the database slow today?", "[purged]")


def test_a_copy_that_was_cut_short_goes_and_the_words_around_it_stay():
    text = "Customer Zorblatt owes 48211 euros since March and is in arbitration with us, as of today."
    cut = Wording([text]).cut_parts
    assert cut(f"Note this: {text[:60].upper()}…") == "Note this: [purged]…"
    assert cut(f"…{text[23:]} Fix the cart.") == "…[purged]. Fix the cart."
    assert cut(other := "Customer Zorblatt asked for a new invoice, since March is missing.") == other


def test_a_purge_shows_what_it_will_destroy_and_spares_other_memories(ember, home, tmp_path):
    memory = ember.json("remember", "An earlier wording of this note.")["id"]
    ember("edit", memory, CANARY)
    other = ember.json("remember", f"{CANARY} The key is with Ann.")["id"]
    ember("archive", "add", f"Someone said: {CANARY}")
    ember("export", export := tmp_path / "mine.jsonl")
    shown = ember("forget", memory, "--purge", "--dry-run").stdout
    assert "1 earlier text" in shown and "1 archived turn" in shown
    assert shown in ember("forget", memory, "--purge", code=1, input="n\n").stderr
    left = ember.json("forget", memory, memory[:8], "--purge", "--yes")
    assert (left["purged"], left["memories"], left["files"]) == ([memory], [other], [str(export)])
    assert ember.contents("list") == [f"{CANARY} The key is with Ann."]


def test_what_an_interrupted_backup_left_is_named(ember, project, tmp_path, monkeypatch):
    memory = ember.json("remember", CANARY)["id"]
    with monkeypatch.context() as killed, pytest.raises(ZeroDivisionError):
        killed.setattr("os.fsync", lambda file: 1 / 0)
        killed.setattr("pathlib.Path.unlink", lambda *args, **options: None)
        back_up(project.home, tmp_path / "mine.zip")
    [partial] = tmp_path.glob(".mine.zip.*")
    assert ember.json("forget", memory, "--purge", "--yes")["backups"] == [str(partial)]


@pytest.mark.parametrize("read_before", [True, False])
def test_a_handoffs_turns_go_whether_or_not_they_were_read_and_later_ones_stay(
    ember, fire, repo, home, read_before
):
    talk = ClaudeTranscript(home / "talks", repo.path).user("Pay employee 70113.").agent("Paid 70113.")
    fire.start(session=talk.id, transcript_path=str(talk.path))
    fire.prompt("Pay employee 70113.", session=talk.id)
    repo.write("pay.py", "A = 1\n")
    fire.stop("Paid 70113.", session=talk.id)
    if read_before:
        ember("archive", "import", talk.path)
    backup = ember.json("backup")["path"]
    left = ember.json("forget", ember.json("proposals")[0]["id"], "--purge", "--yes")
    assert (left["backups"], left["files"]) == ([backup], [str(talk.path)])
    talk.user("Now tidy the cart.")
    for _ in ("as it is", "restored"):
        ember("archive", "import", talk.path)
        assert archived(ember) == ["Now tidy the cart."]
        assert files_holding(home / "ember", "70113") == []
        ember("restore", backup, "--yes")


@pytest.mark.parametrize("damaged", [[], ["ember.db"], ["archive.db"], ["ember.db", "archive.db"]])
def test_a_backup_from_before_the_memory_does_not_bring_its_text_back(ember, fire, home, damaged):
    ember("archive", "add", f"Note this. {CANARY}")
    fire.prompt(f"Note this. {CANARY}")
    backup = ember.json("backup")["path"]
    ember("forget", ember.json("remember", CANARY)["id"], "--purge", "--yes")
    for name in damaged:
        (home / "ember" / name).write_bytes(b"\xff" * 5000)
    ember("restore", backup, "--yes")
    assert (archived(ember), files_holding(home, "zebrafinch")) == (["Note this. [purged]."], [])


def test_a_purge_reaches_the_logs(ember, project, home):
    log_error(project.home, "hook", EmberError(f"Could not save: {CANARY} Try again."))
    ember("forget", ember.json("remember", CANARY)["id"], "--purge", "--yes")
    assert read_log(project.home, "errors", 1)[0]["error"] == "Could not save: [purged]. Try again."


def test_deleting_a_session_clears_the_drafts_behind_a_handoff_that_the_user_rewrote(ember, fire, repo, home):
    talk = ClaudeTranscript(repo.path.parent, repo.path).user("Pay employee 70113.")
    fire.prompt("Pay employee 70113.", session=talk.id)
    repo.write("pay.py", "A = 1\n")
    fire.stop("Paid 70113.", session=talk.id)
    ember("edit", draft := ember.json("proposals")[0]["id"], "Goal: pay the staff.")
    ember("approve", draft)
    ember("archive", "import", talk.path)
    assert ember.json("archive", "delete", talk.id, "--yes")["memories"] == [draft]
    assert (ember.contents("list"), files_holding(home, "70113")) == (["Goal: pay the staff."], [])


def test_a_purge_takes_the_words_that_a_lesson_was_learned_from(ember, project, home):
    ember("archive", "add", f"Note this. {CANARY}")
    lesson = Lesson("Look downstairs for the accounts.", "agent", quote=CANARY, answers_user=True)
    ember("forget", admit(project, Author("agent", "claude"), lesson).memory.id, "--purge", "--yes")
    assert (archived(ember), files_holding(home, "zebrafinch")) == (["Note this. [purged]."], [])


def test_a_purge_reaches_a_prompt_that_met_a_locked_store(ember, fire, project, home):
    memory = ember.json("remember", CANARY)["id"]
    project.db.execute("BEGIN IMMEDIATE")
    fire.prompt(f"Is this right? {CANARY}")
    project.db.execute("ROLLBACK")
    assert files_holding(home / "ember" / "spool", "zebrafinch")
    ember("forget", memory, "--purge", "--yes")
    assert files_holding(home, "zebrafinch") == []
