"""The marks by which a repository is recognised after a move, and in another clone."""

import os

from ember_core.git.checkout import Checkout, find_checkout
from ember_core.git.run import run_git
from ember_core.settings.paths import read_text


def location(checkout: Checkout) -> str:
    """The folder that all of a repository's worktrees share."""
    return checkout.common_dir or checkout.root


def birthmark(folder: str) -> str:
    """A value that moves with a git directory and differs for a new one at the same path.

    Git writes `description` once, at init. Its time tells apart two files that got the same inode.
    """
    try:
        status = os.stat(os.path.join(folder, "description"))
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns}"


def root_commit(checkout: Checkout) -> str | None:
    """The first commit on the first-parent line. Starts git."""
    if not checkout.commit:
        return None
    return (
        run_git(checkout.root, "rev-list", "--first-parent", "--max-parents=0", "HEAD") or ""
    ).strip() or None


def remote(checkout: Checkout) -> str | None:
    """Where `origin`, or else the first remote, points: `host/path`, or a local repository's location."""
    urls = (
        _remote_urls(read_text(os.path.join(checkout.common_dir, "config")) or "")
        if checkout.common_dir
        else {}
    )
    url = urls.get("origin") or next(iter(urls.values()), None)
    if not url:
        return None
    if url.startswith((".", "/", "file://")) or ":" not in url[2:]:
        path = os.path.realpath(os.path.join(checkout.root, url.removeprefix("file://")))
        source = find_checkout(path)
        return location(source) if source.root == path else path
    return normalise_remote(url)


def normalise_remote(url: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository, without credentials or port."""
    _, is_url, rest = url.partition("://")
    authority, _, path = rest.partition("/") if is_url else url.partition(":")
    host = authority.rpartition("@")[2].partition(":")[0].removeprefix("ssh.").removeprefix("www.")
    return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def _remote_urls(config: str) -> dict[str, str]:
    urls: dict[str, str] = {}
    name = None
    for line in map(str.strip, config.encode("utf-8", "replace").decode().splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            name = line.split('"')[1] if line.lower().startswith('[remote "') else None
        elif name and key.strip().lower() == "url":
            urls.setdefault(name, value.strip().strip('"'))
    return urls
