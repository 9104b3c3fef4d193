import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from ember_core import process
from ember_core.errors import StoreError
from ember_core.store import disks
from ember_core.store.connection import OutdatedStoreError, open_database, open_store
from ember_core.store.log import MAX_LOG_BYTES, append_log, read_log


@pytest.fixture
def steps(tmp_path, home):
    """A folder of migrations, of which the first has been applied to a database with a row."""
    folder = tmp_path / "steps"
    folder.mkdir()
    (folder / "1.sql").write_text("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');")
    open_database(str(home), "x.db", str(folder)).close()
    return folder


def test_a_new_store_is_private_and_uses_wal(home):
    with closing(open_store(str(home / "ember"))) as db:
        assert db.execute("PRAGMA journal_mode").get == "wal"
        assert {path.stat().st_mode & 0o777 for path in (home / "ember").iterdir()} == {0o600}
    assert (home / "ember").stat().st_mode & 0o777 == 0o700


def test_eight_processes_migrate_once_after_one_backup(home, steps):
    (steps / "2.sql").write_text("ALTER TABLE notes ADD COLUMN more; INSERT INTO notes VALUES ('new', 1);")
    code = "import sys; from ember_core.store.connection import open_database; open_database(*sys.argv[1:])"
    processes = [subprocess.Popen([sys.executable, "-c", code, home, "x.db", steps]) for _ in range(8)]
    assert [each.wait() for each in processes] == [0] * 8
    assert apsw.Connection(str(home / "x.db")).execute("SELECT text FROM notes").get == ["kept", "new"]
    [backup] = (home / "backups").iterdir()
    assert apsw.Connection(str(backup)).execute("SELECT * FROM notes").get == "kept"


def test_a_migration_that_fails_changes_nothing(home, steps):
    (steps / "2.sql").write_text("DELETE FROM notes;")
    (steps / "3.sql").write_text("NONSENSE;")
    with pytest.raises(StoreError):
        open_database(str(home), "x.db", str(steps))
    assert apsw.Connection(str(home / "x.db")).execute("SELECT * FROM notes, pragma_user_version").get == (
        "kept",
        1,
    )


def test_a_hook_never_migrates(home, steps):
    (steps / "2.sql").write_text("DELETE FROM notes;")
    with pytest.raises(OutdatedStoreError):
        open_database(str(home), "x.db", str(steps), hook=True)


def test_another_programs_database_is_left_alone(home):
    apsw.Connection(str(home / "ember.db")).execute("CREATE TABLE theirs (a)")
    with pytest.raises(StoreError, match="another program's"):
        open_store(str(home))


@pytest.mark.parametrize(
    ("line", "mode"),
    [
        ("/dev/b {escaped} btrfs rw 0 0", "wal"),
        ("/dev/disk3s5 on {folder} (apfs, local, journaled)", "wal"),
        ("server:/x {escaped} nfs4 rw 0 0", "delete"),
        ("host {escaped} virtiofs rw 0 0", "delete"),
        ("C:\\134 {escaped} drvfs rw 0 0", "delete"),
        ("remote: {escaped} fuse.unheard-of rw 0 0", "delete"),
        ("//dev@nas/home on {folder} (smbfs, nodev, nosuid)", "delete"),
    ],
)
def test_only_a_disk_that_is_known_to_be_local_gets_a_write_ahead_log(tmp_path, monkeypatch, line, mode):
    folder = tmp_path / "my share"
    mount = line.format(folder=folder, escaped=str(folder).replace(" ", "\\040"))
    monkeypatch.setattr(disks, "_mount_table", lambda: f"/dev/a / ext4 rw 0 0\n{mount}\n")
    for place, expected in ((folder, mode), (tmp_path / "local", "wal")):
        with closing(open_store(str(place / "ember"))) as db:
            assert db.execute("PRAGMA journal_mode").get == expected


def test_an_upgrade_ends_the_write_ahead_log_on_a_shared_disk(home, steps, monkeypatch):
    monkeypatch.setattr(disks, "_mount_table", lambda: "host / virtiofs rw 0 0")
    (steps / "2.sql").write_text("ALTER TABLE notes ADD COLUMN more;")
    assert open_database(str(home), "x.db", str(steps)).execute("PRAGMA journal_mode").get == "delete"


def test_logs_are_capped(home):
    for number in range(400):
        append_log(str(home), "errors", {"number": number, "text": "x" * 8000})
    assert sum(path.stat().st_size for path in (home / "logs").iterdir()) < 2.1 * MAX_LOG_BYTES
    assert read_log(str(home), "errors", 1)[0]["number"] == 399


def test_no_console_window_opens_on_windows(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        flags = process.creation_flags()
    no_window, detached = 0x08000000, 0x00000008
    assert (flags & no_window, flags & detached) == (no_window, 0)
