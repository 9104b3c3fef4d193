"""Where Ember keeps things, and how it writes its own small files."""

import os

from ember_core.errors import StoreError

NOTICE_FILE = "notice.txt"  # a problem that the next hook which can speak tells the user
UPGRADE_MARK = "upgraded-from-0.1"  # an empty file in the data folder


def find_home(given: "str | os.PathLike[str] | None" = None) -> str:
    """The data folder: the one given, else `EMBER_HOME`, else the platform's. It need not exist yet."""
    folder = given or os.environ.get("EMBER_HOME")
    if not folder:
        from platformdirs import user_data_dir

        folder = user_data_dir("ember", appauthor=False)
    return os.path.abspath(os.path.expanduser(folder))


def is_upgraded(home: str) -> bool:
    """Whether the data folder comes from Ember 0.1, which promised to recall nothing automatic unreviewed."""
    return os.path.exists(os.path.join(home, UPGRADE_MARK))


def private_folder(*parts: str) -> str:
    """Create a folder that only its owner can enter, if it is missing."""
    path = os.path.join(*parts)
    if not os.path.isdir(path):
        if len(parts) > 1:
            private_folder(*parts[:-1])
        try:
            os.makedirs(path, mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot create {path}: {error.strerror}. Set EMBER_HOME to a writable folder."
            ) from error
    return path


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files with mode 0600."""
    return os.open(path, flags, 0o600)


def read_text(path: str) -> str | None:
    """A small text file, or None if there is none."""
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8", "surrogateescape").removeprefix("\ufeff")
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_text(path: str, text: str) -> None:
    """Replace a file atomically, through any link, with mode 0600."""
    target = os.path.realpath(path)
    temporary = f"{target}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "wb", opener=private_opener) as file:
            file.write(text.encode("utf-8", "surrogateescape"))
        os.replace(temporary, target)
    finally:
        remove(temporary)


def remove(path: str) -> None:
    """Delete a file that may be gone already."""
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass
