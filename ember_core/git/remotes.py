"""One name for a remote repository, however its address is written. Hooks load this only for a new address."""

import os
import re
from fnmatch import fnmatch
from glob import glob
from urllib.parse import unquote

from ember_core.git.checkout import Checkout, find_checkout
from ember_core.git.identity import location, remote_urls
from ember_core.git.run import run_git
from ember_core.settings.paths import read_text

# Hosts whose SSH and web addresses differ by more than the scheme.
_SAME_AS = (
    (r"^(?:ssh|altssh|www)\.", ""),
    (r"^(?:vs-ssh\.visualstudio\.com|dev\.azure\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"/_git/", "/"),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket Data Center
)


def remote(checkout: Checkout) -> str | None:
    """Where `origin`, or else the first remote, points: `host/path`, or a local repository's location."""
    urls = remote_urls(checkout)
    if not (name := "origin" if "origin" in urls else next(iter(urls), None)):
        return None
    # This expands `insteadOf`, and reaches no network.
    url = (run_git(checkout.root, "remote", "get-url", "--", name) or urls[name]).strip()
    if url.startswith((".", "/", "~", "file://")) or ":" not in url[2:]:
        path = os.path.realpath(os.path.join(checkout.root, os.path.expanduser(url.removeprefix("file://"))))
        source = find_checkout(path)
        return location(source) if path in (source.root, source.common_dir) else path
    scheme, is_url, rest = url.partition("://")
    authority, _, path = rest.partition("/") if is_url else url.partition(":")
    host = authority.rpartition("@")[2].partition(":")[0]
    if not is_url or "ssh" in scheme:
        host = _real_host(host)
    return plain_remote(f"{host}/{unquote(path.partition('?')[0])}")


def plain_remote(name: str) -> str:
    """The usual form of `host/path`. Names that earlier releases stored are brought to it too."""
    if os.path.isabs(name):
        return name
    name = re.sub(r"/+", "/", name.lower()).rstrip("/").removesuffix(".git").rstrip("/")
    for pattern, replacement in _SAME_AS:
        name = re.sub(pattern, replacement, name)
    return name


def _real_host(alias: str) -> str:
    """The host behind a name such as `github-work`. `ssh -G` would tell, but it runs the config's commands."""
    applies = True
    for key, values in _ssh_config("config"):
        if key in ("host", "match"):
            excluded = any(fnmatch(alias, each[1:]) for each in values if each.startswith("!"))
            applies = key == "host" and not excluded and any(fnmatch(alias, each) for each in values)
        elif key == "hostname" and applies:
            return values[0].replace("%h", alias)
    return alias


def _ssh_config(pattern: str, depth: int = 3) -> list[tuple[str, list[str]]]:
    """The keywords and values of the user's SSH config, with the files that it includes."""
    entries: list[tuple[str, list[str]]] = []
    for path in sorted(glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(pattern)))):
        text = read_text(path) if os.path.isfile(path) and os.access(path, os.R_OK) else None
        for line in (text or "").splitlines():
            key, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
            if key.lower() == "include" and depth:
                entries += [entry for each in values for entry in _ssh_config(each, depth - 1)]
            elif values:
                entries.append((key.lower(), values))
    return entries
