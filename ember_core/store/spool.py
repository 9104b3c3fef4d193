"""Writes that met a locked store, kept as files until the next writer takes them in."""

from __future__ import annotations

import os
import time

from ember_core import quickjson
from ember_core.settings.paths import private_folder, read_text, write_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def spool(home: str, entry: dict[str, Any]) -> None:
    name = f"{time.time_ns():020}-{os.getpid()}.json"
    write_text(os.path.join(private_folder(home, "spool"), name), quickjson.dumps(entry))


def spooled(home: str) -> dict[str, dict[str, Any]]:
    """The waiting entries by path, oldest first."""
    folder = os.path.join(home, "spool")
    entries = {}
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        try:
            if name.endswith(".json") and (text := read_text(path := os.path.join(folder, name))):
                entries[path] = quickjson.loads(text)
        except ValueError:
            continue  # cut short by a power failure
    return entries
