import contextlib
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import apsw
import pytest

from ember_core.doctor import databases
from ember_core.exchange.team import is_trusted
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.project import open_project
from ember_core.store.backup import back_up, rotate
from ember_core.store.connection import write_meta
from ember_core.text.times import DAY, now
from support.dreams import cycle
from support.repos import Repo
from support.transcripts import ClaudeTranscript

pytestmark = pytest.mark.usefixtures("keyword_only")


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


def test_an_emptied_store_is_a_fault_and_its_backups_are_not_rotated_away(ember, fire, home):
    def day(text):
        ember("remember", text)
        with open_project() as project:
            project.db.execute("DELETE FROM meta WHERE name = 'backed_up_at'")
            cycle(project, "backup")

    def faults():
        return [each.fix for each in databases.check(str(home / "ember")) if each.level == "fault"]

    ember("config", "dream.backups", "1")
    day("Precious.")
    ember("forget", ember.json("remember", "Purged on purpose.")["id"], "--purge", "--yes")
    [good] = (home / "ember" / "backups").glob("daily-*")
    assert faults() == []
    (home / "ember" / "ember.db").write_bytes(b"")
    assert "missing or empty" in fire.prompt("Tidy the cart.").message
    for number in range(3):
        day(f"Day {number}.")
    assert len(list(good.parent.glob("daily-*"))) == 2
    [fix] = faults()
    assert f'ember restore "{good}"' in fix
    ember("restore", good, "--yes")
    assert (ember.contents("list"), faults()) == (["Precious."], [])


def test_a_clock_that_was_once_ahead_stops_no_backup_and_pushes_none_out(ember, project):
    ember("config", "dream.backups", "1")
    ember("remember", "Before.")
    ahead, later = back_up(project.home, label="daily"), now() + 900 * DAY
    ahead = ahead.rename(ahead.with_name("daily-29990101-000000.zip"))
    os.utime(ahead, (later, later))
    write_meta(project.db, "backed_up_at", later)
    assert cycle(project, "backup")["backup"]["counts"] == {"made": 1, "removed": 1}
    assert not ahead.exists()


def test_a_restore_says_what_it_cannot_know_and_trusts_nothing(ember, project, home):
    ember("share", "--trust")
    backup = ember.json("backup")["path"]
    ember("pause")
    project.close()
    (home / "ember" / "safeguards.db").unlink()
    (home / "ember" / "ember.db").write_bytes(b"\xff" * 5000)
    assert "what you purged" in ember("restore", backup, "--yes").stderr
    with open_project() as restored:
        assert (restored.workspace.paused, is_trusted(restored)) == (True, False)


def test_a_new_machine_takes_a_backups_switches(ember, tmp_path):
    ember("share", "--trust")
    ember("pause")
    backup = ember.json("backup")["path"]
    ember("--home", other := tmp_path / "other", "detect")
    ember("--home", other, "restore", backup, "--yes")
    with open_project(other) as restored:
        assert (restored.workspace.paused, is_trusted(restored)) == (True, True)


@pytest.mark.parametrize("lost", [None, "archive.db"])
def test_what_is_said_during_a_pause_stays_out_after_a_restore_or_the_loss_of_the_archive(
    ember, repo, home, lost
):
    ember("archive", "add", "A note.")
    backup = ember.json("backup")["path"]
    ember("pause")
    talk = ClaudeTranscript(home, repo.path).user("Said in private.", at=now() + 0.002)
    ember("status")
    ember("resume")
    talk.user("Said in the open.", at=now() + 1)
    (home / "ember" / lost).unlink() if lost else ember("restore", backup, "--yes")
    ember("archive", "import", talk.path)
    assert [hit["text"] for hit in ember.json("archive", "grep", "Said")] == ["Said in the open."]


def test_a_merge_keeps_each_sides_past_pauses_to_itself(ember, repo, home, tmp_path):
    client = Repo.create(tmp_path / "client")
    with contextlib.chdir(client.path):
        ember("pause")
    talks = [
        ClaudeTranscript(home, each.path).user(f"Said in {each.path.name}.", at=now() + 0.002)
        for each in (repo, client)
    ]
    assert (
        "client is paused and shop is not" in ember("workspaces", "merge", "client", "--yes", code=1).stderr
    )
    ember("--workspace", "client", "resume")
    ember("workspaces", "merge", "client", "--yes")
    ember("archive", "import", *(talk.path for talk in talks))
    assert [hit["text"] for hit in ember.json("archive", "grep", "Said")] == ["Said in shop."]


def test_a_paused_repository_that_gains_a_known_remote_stays_paused(ember, repo, tmp_path):
    (clone := Repo.create(tmp_path / "clone")).git("remote", "add", "origin", "git@example.com:team/shop")
    open_project(folder=clone.path).close()
    ember("pause")
    repo.git("remote", "add", "origin", "https://example.com/team/shop")
    assert ember.json("status")["paused"] and ember.json("status")["paused"]


def test_the_journal_is_kept_for_as_long_as_the_user_says(ember, project, home):
    memory = ember.json("remember", "The zebrafinch ledger is upstairs.")["id"]
    ember("edit", memory, "The ledger is downstairs.")
    project.db.execute("UPDATE changes SET at = at - ?", (40 * DAY,))
    ember("edit", memory, "--pin")
    assert "changes" not in cycle(project, "compact")["compact"]["counts"]
    ember("config", "journal_days", "30")
    assert cycle(project, "compact")["compact"]["counts"]["changes"] == 2
    assert project.db.execute("SELECT count(*) FROM journal WHERE instr(before, 'zebrafinch')").get == 0
    assert not ember.json("undo")[0]["pinned"]
    assert "nothing to undo" in ember("undo", code=1).stderr


def spoil_a_page(store):
    """The file still opens, and most queries work."""
    with contextlib.closing(apsw.Connection(str(store))) as db:
        page, size = (
            db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'links'").get,
            db.pragma("page_size"),
        )
    with store.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def test_a_store_with_an_unsound_page_is_not_backed_up(ember, home):
    ember("remember", "Before.")
    spoil_a_page(home / "ember" / "ember.db")
    assert "is damaged" in ember("backup", code=1).stderr
    assert list((home / "ember" / "backups").iterdir()) == []


def test_a_backup_with_an_unsound_page_is_not_restored(ember, tmp_path):
    ember("remember", "Before.")
    with zipfile.ZipFile(ember.json("backup")["path"]) as bundle:
        bundle.extract("ember.db", tmp_path)
    spoil_a_page(tmp_path / "ember.db")
    ember("remember", "After.")
    assert "damaged" in ember("restore", tmp_path / "ember.db", "--yes", code=1).stderr
    assert ember.contents("list") == ["After.", "Before."]


@pytest.mark.parametrize(
    ("trusted", "stays"), [(["shop"], False), (["blog"], False), (["shop", "blog"], True)]
)
def test_a_merge_is_trusted_only_if_both_were_and_no_undo_changes_that(
    ember, project, tmp_path, trusted, stays
):
    open_project(folder=Repo.create(tmp_path / "blog").path).close()
    for name in ("shop", "blog"):
        ember("share", "--trust", "--workspace", name)
        if name not in trusted:
            ember("share", "--no-trust", "--workspace", name)
    said = ember("workspaces", "merge", "blog", "--yes").stderr
    assert (is_trusted(project), "Only one of them was trusted" in said) == (stays, not stays)
    ember("undo")
    assert not is_trusted(project)


def test_a_pause_of_everything_works_on_a_broken_store_and_still_keeps_the_talk_out(ember, repo, home):
    ember("remember", "Before.")
    backup = ember.json("backup")["path"]
    (home / "ember" / "ember.db").write_bytes(b"\xff" * 5000)
    ember("pause", "--all")
    talk = ClaudeTranscript(home, repo.path).user("Said in private.", at=now() + 0.002)
    ember("restore", backup, "--yes")
    ember("resume", "--all")
    assert ember.json("archive", "import", talk.path)["withheld"] == 1
