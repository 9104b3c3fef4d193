import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import apsw
import pytest

from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.store.backup import back_up, rotate
from support.waiting import files_holding

pytestmark = pytest.mark.usefixtures("keyword_only")
CANARY = "The zebrafinch ledger is kept under the stairs."


def test_a_backup_brings_back_memories_and_archive_and_keeps_what_it_replaces(ember, tmp_path):
    ember("remember", "Before.")
    ember("archive", "add", "A note on quokkas.")
    ember("backup", file := tmp_path / "mine.zip")
    assert file.stat().st_mode & 0o777 == 0o600
    ember("remember", "After.")
    assert "Nothing was changed" in ember("restore", file, code=1, input="n\n").stderr
    [kept] = ember.json("restore", file, "--yes")["kept"]
    assert ember.contents("list") == ["Before."]
    ember("restore", kept, "--yes")
    assert ember.contents("list") == ["After.", "Before."]
    elsewhere = ("--home", tmp_path / "new")
    ember(*elsewhere, "restore", file)
    ember(*elsewhere, "config", "embedder", "none")
    assert ember.contents(*elsewhere, "list") == ["Before."]
    assert ember.json(*elsewhere, "archive", "search", "quokkas")[0]["text"] == "A note on quokkas."


def test_sixteen_writers_and_backups_lose_nothing(ember, home):
    def write(number):
        with open_project() as project:
            for each in range(10):
                remember(project, Author("user"), f"Writer {number} note {each}.")
        return back_up(project.home) if number % 8 == 0 else None

    with ThreadPoolExecutor(16) as pool:
        backups = list(filter(None, pool.map(write, range(16))))
    assert len(ember.json("list", "--limit", "999")) == 160
    for backup in backups:
        ember("restore", backup, "--yes")
        assert len(ember.json("list", "--limit", "999")) >= 10


def test_a_damaged_store_is_never_overwritten(ember, home):
    ember("remember", "Before.")
    backup = ember.json("backup")["path"]
    store = home / "ember" / "ember.db"
    store.write_bytes(damaged := store.read_bytes()[:9000])
    for command in (["remember", "After."], ["backup"], ["list"]):
        assert "`ember doctor`" in ember(*command, code=1).stderr
    assert store.read_bytes() == damaged
    assert any(open(path, "rb").read() == damaged for path in ember.json("restore", backup, "--yes")["kept"])  # noqa: SIM115
    assert ember.contents("list") == ["Before."]


def test_a_bad_backup_changes_nothing(ember, tmp_path):
    ember("remember", "Kept.")
    ember("backup", good := tmp_path / "good.zip")
    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-300])
    (tmp_path / "text.zip").write_text("hello")
    zipfile.ZipFile(good).extract("ember.db", tmp_path)
    apsw.Connection(str(tmp_path / "ember.db")).execute("PRAGMA user_version = 999")
    for name, message in (
        ("cut.zip", "damaged"),
        ("text.zip", "not a backup"),
        ("ember.db", "newer Ember"),
        ("none", "No such file"),
    ):
        assert message in ember("restore", tmp_path / name, "--yes", code=1).stderr
    assert "not a backup" in ember("backup", tmp_path / "text.zip", code=1).stderr
    assert ember.contents("list") == ["Kept."]


def test_only_automatic_backups_are_rotated(ember, project):
    made = [back_up(project.home, label=label) for label in ("backup", "daily", "daily", "daily")]
    assert rotate(project.db, project.home, "daily", 2) == 1
    assert [path.exists() for path in made] == [True, False, True, True]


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
