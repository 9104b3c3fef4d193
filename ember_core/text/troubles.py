"""The lines of a command's output that say what went wrong, and whether the code or its tooling is at fault."""

from __future__ import annotations

from ember_core.text.shell import steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # `code` is a red test or a finding. The others are faults of tooling, usage or the environment.
    Cause = Literal["usage", "missing", "environment", "path", "code"]

ENDS = 4000  # characters read from each end of the output
LINE, MAX_ERROR_LINES = 240, 6
LOOK_BACK = 10  # commands after which a failure is no longer what the agent is trying to get past
BRIEF = 3  # lines; a command that works seldom has so little to say, and says it in these words
_CUES: dict[Cause, tuple[str, ...]] = {
    "usage": (
        "unknown flag", "unknown option", "unknown shorthand", "unknown command", "unknown argument",
        "unknown json field", "unknown switch", "unrecognized option", "unrecognized argument",
        "unrecognized subcommand", "illegal option", "invalid option", "invalid choice", "no such option",
        "no such command", "bad option", "unexpected argument", "unsupported option", "flag provided but not",
        "missing script", "script not found", "no rule to make target", "does not contain recipe", "no task ",
        "is not a git command", "must specify", "must be specified", "arguments are required", "required flag",
        "is configured to use", "quoting", "must come before", "usage: ", "bad substitution", "invalid command code",
        "unsupported url type",
    ),
    "missing": (
        "command not found", ": not found", "is not recognized as", "no module named", "cannot find module",
        "cannot find package", "could not resolve", "failed to resolve import", "not installed", "could not locate",
        "executable file not found", "executable doesn't exist", "shared object file", "missing go.sum entry",
        "no required module", "could not find gem", "failed to spawn", "did not initialize",
    ),
    "environment": (
        "connection refused", "econnrefused", "could not connect", "cannot connect", "already in use",
        "eaddrinuse", "environment variable", "is not set", "must be set", "externally-managed",
        "permission denied", "certificate", "out of memory", "unsupported engine", "requires python",
        "requires node", "requires go", "err_ossl", "no such table", "already checked out", "used by worktree",
        "being deprecated", "no longer supported", "not a tty", "/dev/tty",
        "frozen-lockfile", "lockfile is", "are ignored by", "required scopes", "eresolve",
        "not trusted", "not logged in", "improperlyconfigured", "no upstream branch",
    ),
    "path": (
        "no such file or directory", "directory not found", "did not match any file", "or any parent directory",
        "no makefile found", "no configuration file provided", "no package.json",
    ),
}  # fmt: skip
_ERROR_WORDS = ("error", "fail", "fatal", "panic", "undefined", "cannot", "exception", "usage:")
_ANY_ERROR = (
    *_ERROR_WORDS, "denied", "not found", "no such", "can't", "could not", "couldn't", "unable to", "refused",
    "timed out", "err!", "segmentation", "invalid", "already in use", "killed",
)  # fmt: skip
_RED = ("--- fail", "fail\t", "fail ", "failed ", "(fail)", "error:", "error[", "traceback (")
_RED_TESTS = ("--- FAIL", "FAIL\t", "FAIL ", "FAIL: ", "FAILED ", "(fail)")
_SHELLS = ("bash", "zsh", "sh", "(eval)", "/bin/bash", "/bin/sh", "/usr/bin/bash", "/bin/zsh")
_OWN_CODE = (
    "module '.",
    'module ".',
    "module '/",
    'resolve ".',
    "resolve '.",
    'import ".',
)  # not written yet
_FRAMING = ("exit code", "traceback (most", "process group", 'file "', "at ", "<", "hint:")


def cause_of(line: str) -> Cause:
    # A test's name may hold any words. pytest gives the reason after a dash.
    lowered = (line.partition(" - ")[2] if names_red_test(line) else line).lower()
    if "assert" in lowered or lowered.startswith(("expected", "received")) or _has(lowered, _OWN_CODE):
        return "code"
    return next((cause for cause, cues in _CUES.items() if _has(lowered, cues)), "code")


def names_red_test(line: str) -> bool:
    return line.startswith(_RED_TESTS)


def hides_status(command: str) -> bool:
    """Whether a step of this line could fail while the line as a whole succeeds."""
    return any(mark in command.strip() for mark in "|;\n")


def trouble(command: str, output: str, *, failed: bool | None) -> str:
    """The line that identifies what went wrong; empty if nothing did.

    A command that was not reported as failed may still have: `pytest | tail` exits as `tail` does, and some
    clients do not say (None). Then only a line that is worded as a tool's own complaint counts.
    """
    if failed is False and not hides_status(command):
        return ""
    ends = _ends(output)
    if not failed and not any(_has(ends.lower(), cues) for cues in (*_CUES.values(), _RED)):
        return ""
    lines = _lines(ends)
    if failed:
        errors = (line for line in lines if _has(line.lower(), _ERROR_WORDS))
        return _first_of_tooling(lines) or next(errors, "") or (lines[-1] if lines else "")
    run = steps(command)
    speakers = tuple(f"{name}:" for name in (*_SHELLS, *(step.program for step in run)))
    if all(step.only_looks for step in run):
        return _first_of_tooling([line for line in lines if line.startswith(speakers)])
    is_brief = len(lines) <= BRIEF
    complaints = [
        line for line in lines if is_brief or line.startswith(speakers) or "error" in line.lower()[:60]
    ]
    is_green = " 0 fail" in ends or "\n0 fail" in ends  # tests log errors on purpose
    red = (line for line in lines if line.lower().startswith(_RED) and not is_green)
    return _first_of_tooling([] if is_green else complaints) or next(red, "")


def error_lines(output: str, *, failed: bool) -> list[str]:
    """The last few lines that read like errors of any kind; or, of a failed command that has none, its last lines."""
    lines = list(dict.fromkeys(reversed(_lines(_ends(output)))))
    errors = [line for line in lines if _has(line.lower(), _ANY_ERROR)]
    return errors[:MAX_ERROR_LINES] or (lines[:2] if failed else [])


def _ends(output: str) -> str:
    return output if len(output) <= 2 * ENDS else f"{output[:ENDS]}\n{output[-ENDS:]}"


def _lines(text: str) -> list[str]:
    """The lines that may say something. What follows a colon belongs to it."""
    joined = _without_colour(text).replace("\r\n", "\n").replace(":\n", ": ")
    lines = (line.strip()[:LINE] for line in joined.split("\n"))
    return [line for line in lines if line and not line.lower().startswith(_FRAMING)]


def _first_of_tooling(lines: list[str]) -> str:
    found = [line for line in lines if cause_of(line) != "code"]
    return next((line for line in found if not line.lower().startswith("usage: ")), found[0] if found else "")


def _has(text: str, cues: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, cues))


def _without_colour(text: str) -> str:
    first, *rest = text.split("\x1b[")
    return first + "".join(piece.lstrip("0123456789;?")[1:] for piece in rest)
