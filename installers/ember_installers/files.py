"""Reads and writes another program's settings file, with backups and a way back to its first bytes."""

import hashlib
import json
import os
import shutil
import tempfile
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from ember_installers.errors import InstallError

BOM = "\ufeff"
BACKUPS_KEPT = 10
MAX_BYTES = 128 * 2**20  # Claude Code keeps its history in the file that holds its MCP servers


@dataclass(frozen=True)
class Receipt:
    """What a file was before Ember's entries went in.

    Taking entries out cannot tell whether an empty `"hooks": {}`, or the file itself, was there before.
    So if what is left has the digest `remainder`, nobody else changed the file, and `original` goes back.
    """

    original: str | None
    remainder: str
    new_folders: list[str]


def read(path: Path) -> str | None:
    """The file's text, with its line ends and any BOM; None if there is no file."""
    if not path.exists():
        return None
    if not path.is_file():
        raise InstallError("it is not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise InstallError(f"it is larger than {MAX_BYTES >> 20} MiB")
    try:
        return path.read_bytes().decode("utf-8")
    except UnicodeDecodeError as error:
        raise InstallError("it is not saved as UTF-8") from error


def write(path: Path, text: str) -> None:
    """Replace the file atomically, through any symlink, keeping its mode and owner. A new file is 0600."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise InstallError("it is read-only")
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            _copy_access(target, temporary)
        os.replace(temporary, target)
    finally:
        Path(temporary).unlink(missing_ok=True)


def delete(path: Path, new_folders: list[str]) -> None:
    """Delete a file that Ember created, and the folders made for it if they are now empty."""
    os.unlink(os.path.realpath(path))
    for folder in map(Path, new_folders):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def digest(text: str) -> str:
    """A fingerprint of `text`."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


class History:
    """One settings file's backups and receipt, kept in Ember's data folder and so out of any repository."""

    def __init__(self, ember_home: Path, path: Path) -> None:
        self._home = ember_home
        self._target = Path(os.path.realpath(path))
        self._name = path.name.lstrip(".")
        self._folder = ember_home / "backups" / "clients" / digest(str(self._target))[:12]
        self._receipt = self._folder / "receipt"

    def back_up(self, text: str) -> Path:
        """Save a copy and return its path. The first copy and the latest few are kept."""
        backup = self._folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{self._name}.bak"
        self._write(backup, text)
        for old in sorted(self._folder.glob("*.bak"))[1 : 1 - BACKUPS_KEPT]:
            old.unlink()
        return backup

    def receipt(self) -> Receipt | None:
        """The receipt, unless it is missing or damaged."""
        return _read_receipt(self._receipt)

    def new_folders(self) -> list[str]:
        """The file's folders, innermost first, that are missing or that Ember made for another file."""
        receipts = map(_read_receipt, self._folder.parent.glob(f"*/{self._receipt.name}"))
        made = {folder for receipt in receipts if receipt for folder in receipt.new_folders}
        return [str(folder) for folder in self._target.parents if str(folder) in made or not folder.exists()]

    def keep(self, receipt: Receipt | None) -> None:
        """Store the receipt, or drop it once Ember has left the file."""
        if receipt:
            self._write(self._receipt, json.dumps(asdict(receipt)))
        else:
            self._receipt.unlink(missing_ok=True)

    def _write(self, path: Path, text: str) -> None:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write(path, text)


def _read_receipt(path: Path) -> Receipt | None:
    try:
        return Receipt(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _copy_access(source: Path, destination: str) -> None:
    shutil.copymode(source, destination)
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # under sudo, the file must stay the user's
        status = source.stat()
        os.chown(destination, status.st_uid, status.st_gid)
