"""Every check, in the order shown. No failure of one keeps the others from running."""

import os
import platform
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ember_core import __version__
from ember_core.doctor import activity, clients, databases, syncing, trial
from ember_core.doctor.finding import Finding
from ember_core.errors import EmberError
from ember_core.git.checkout import find_checkout
from ember_core.process import QUIET_VARIABLE
from ember_core.project.pause import paused_everywhere
from ember_core.settings.load import last_good_settings
from ember_core.settings.schema import Settings
from ember_core.store.log import ERRORS, log_error, log_path
from ember_core.text.clean import one_line


def diagnose(home: str, folder: str | os.PathLike[str] = ".", *, download: bool = False) -> list[Finding]:
    """Check the installation whose data is in `home`, as seen from the project in `folder`.

    With `download`, a missing model is fetched. No memory, session or draft is left behind.
    """
    root = Path(find_checkout(folder).root)
    settings, about_settings = _settings(home)
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "Ember": lambda: [*_surroundings(home), about_settings],
        "Store": lambda: databases.check(home),
        "Recall": lambda: trial.check(home, settings, download=download),
        "Clients": lambda: clients.check(home, root, activity.last_fired(home)),
        "Sync": lambda: syncing.check(home, settings),
        "Activity": lambda: activity.check(home, root),
    }
    return [finding for area, check in checks.items() for finding in _guarded(home, area, check)]


def _guarded(home: str, area: str, check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except EmberError as error:
        yield Finding(area, "fault", str(error))
    except Exception as error:  # the doctor is what people run when anything at all has broken
        log_error(home, "doctor", error)
        cause = one_line(f"{type(error).__name__}: {error}", 300)
        fix = f"Reinstall Ember. If that does not help, report it with {log_path(home, ERRORS)}."
        yield Finding(area, "fault", f"The check itself failed ({cause}).", fix)


def _settings(home: str) -> tuple[Settings, Finding]:
    try:
        settings, problem = last_good_settings(home)
    except OSError as error:
        cause = f"{error.filename} cannot be read: {error.strerror}."
        return Settings.model_validate({}), Finding(
            "Settings", "fault", cause, "Make it a file that you can read."
        )
    if problem:
        fix = "Correct config.toml, or delete it for the defaults. Meanwhile hooks use the last valid one."
        return settings, Finding("Settings", "fault", problem, fix)
    return settings, Finding("Settings", "ok", "Valid.")


def _surroundings(home: str) -> Iterator[Finding]:
    yield Finding(
        "Ember", "ok", f"Version {__version__} on Python {platform.python_version()}; data in {home}."
    )
    if paused_everywhere(home):
        yield Finding("Ember", "note", "Paused in every project.", "Run `ember resume --all`.")
    if os.environ.get(QUIET_VARIABLE):
        message = f"{QUIET_VARIABLE} is set, so hooks do nothing in agents started from this shell."
        yield Finding("Ember", "note", message, f"Unset {QUIET_VARIABLE}.")
    if not shutil.which("git"):
        message = "git is not on PATH, so handoffs list no commits and stale memories show no diff."
        yield Finding("Ember", "note", message, "Install git.")
