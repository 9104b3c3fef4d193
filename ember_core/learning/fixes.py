"""Errors that a session hit and then got past, where the way past is a command worth knowing next time."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ember_core.archive.record import Turn
from ember_core.learning.leads import IF_REPEATED, SURE, Finder, Finding, mine
from ember_core.learning.proposals import Proposal
from ember_core.learning.quotes import from_turn, sentences
from ember_core.learning.run import Run
from ember_core.recall.failures import error_lines
from ember_core.text.clean import one_line

LOOK_BACK = 24  # turns between a failure and the command that passed
MAX_COMMAND, MAX_ERROR = 200, 160
MAX_REMEDIES = 2

_SET_UP = re.compile(
    r"command not found|: not found|is not recognized|no module named|cannot find (?:module|package)"
    r"|permission denied|connection refused|could not connect|cannot connect|already in use|not installed"
    r"|environment variable|is not set|must be set|unrecognized (?:option|argument)|unknown (?:option|flag)"
    r"|externally.managed|certificate|out of memory|requires (?:python|node|go|rustc)|unsupported engine"
    r"|missing script|no such (?:table|column)|relation \S+ does not exist|shared object file|lock ?file"
    r"|(?-i:\bE(?:CONN|ADDR|ACCES|RESOLVE|RR_OSSL)\w*|KeyError: '[A-Z_]{4,}')",
    re.IGNORECASE,
)
_MISTAKE = re.compile(  # in the code being written, or in a path: put right once, it does not come back
    r"assert|(?:Syntax|Indentation|Type|Name|Attribute|Reference|Value)Error|error TS\d|error\[E\d"
    r"|no such file|did not match|\b\d+ (?:failed|failing|errors?)\b|^FAIL|expected",
    re.IGNORECASE,
)
_LOOKS_ONLY = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|sed|awk|wc|pwd|echo|printf|which|type|command|file|stat|tree|diff|cd|ps"
    r"|lsof|sleep|nl|test|env$|printenv|apply_patch|git (?!submodule|lfs|config|fetch))\b"
    r"|.* (?:--version|--help|-V|list|show|ps|ls|status|logs|freeze)\b"
)
_CHECKS = re.compile(
    r"(?!.*\b(?:install|add)\b).*\b(?:lint|test|pytest|ruff|mypy|tsc|eslint|check|fmt|format)\b"
)
_OWN_MODULE = re.compile(r"cannot find (?:module|package) ['\"][./]", re.IGNORECASE)  # one not yet written
_TRIMMINGS = re.compile(r"^cd (?:\"[^\"]*\"|'[^']*'|\S+) && | 2>&1\b")
_AFTERWARDS = re.compile(r" ?(?:\| ?(?:tail|head)\b|(?:;|&&) ?sleep )[^|;&]*$")
_REPORTING = frozenset(["-q", "-v", "-vv", "-x", "-s", "--quiet", "--verbose", "--silent", "--tb=short"])
_HIDES_STATUS = re.compile(r"[|;\n]|&\s*$")  # `pytest | tail` passes whatever pytest does
_CAUSE = re.compile(r"\b(?:because|caused by|the (?:cause|problem|issue) (?:is|was)|requires|needs)\b", re.I)


def propose_fixes(run: Run) -> None:
    """Propose the errors that were hit and then fixed, with the fix."""
    mine(run, Finder(fixes_before, "command", LOOK_BACK))


def fixes_before(passed: Turn, before: Sequence[Turn]) -> Iterator[Finding]:
    """The lesson, if there is one, of a command that passed after it or one like it had failed."""
    command = _bare(passed.text)
    if passed.exit_code != 0 or not _does_work(command):
        return
    for at, (earlier, output) in reversed(list(enumerate(pairwise([*before, passed])))):
        if earlier.role != "command" or not _same_aim(_bare(earlier.text), command):
            continue
        if output.role == "error" and (found := _lesson(earlier, output, before[at + 2 :], passed)):
            yield found
        return


def _lesson(failed: Turn, output: Turn, between: Sequence[Turn], passed: Turn) -> Finding | None:
    lines = error_lines(output.text, failed=True)
    set_up = [line for line in lines if _SET_UP.search(line)]
    if any(map(_OWN_MODULE.search, lines)) or (
        not set_up and (not lines or any(map(_MISTAKE.search, lines)))
    ):
        return None
    error = one_line((set_up or lines)[0], MAX_ERROR)
    remedy, quoted, is_command = _remedy(_bare(failed.text), between, passed)
    if not remedy:
        return None
    content = f'`{_bare(failed.text)}` failed with "{error}". {remedy}'
    evidence = [from_turn(output, error), *(from_turn(turn, quote) for turn, quote in quoted)]
    proposal = Proposal(content, "learning", "A session hit this error and got past it.", evidence, [error])
    return Finding(proposal, SURE if set_up and is_command else IF_REPEATED)


def _remedy(failed: str, between: Sequence[Turn], passed: Turn) -> tuple[str, list[tuple[Turn, str]], bool]:
    """What got past the error, the turns that show it, and whether it is a command."""
    command = _bare(passed.text)
    steps = [t for t in between if t.role == "command" and t.exit_code == 0 and _may_help(_step(t))]
    quoted = [(turn, turn.text) for turn in [*steps, passed]]
    after = " and ".join(f"`{_step(step)}`" for step in steps)
    if len(steps) > MAX_REMEDIES:
        return "", [], False  # too much was tried to tell what helped
    if _arguments(command) != _arguments(failed):
        return f"`{command}` worked{f', after {after}' if steps else ''}.", quoted, True
    if steps:
        return f"It passed after {after}.", quoted, True
    causes = [(t, s) for t in between if t.role == "assistant" for s in sentences(t.text) if _CAUSE.search(s)]
    return (one_line(causes[-1][1], 300), causes[-1:], False) if causes else ("", [], False)


def _bare(command: str) -> str:
    return _TRIMMINGS.sub("", command[: 4 * MAX_COMMAND].strip())


def _step(turn: Turn) -> str:
    """A command that ran between the failure and the pass. Only what it did matters, not how it ended."""
    return _AFTERWARDS.sub("", _bare(turn.text))


def _may_help(step: str) -> bool:
    return _does_work(step) and not _CHECKS.match(step)


def _arguments(command: str) -> list[str]:
    return [word for word in command.split() if word not in _REPORTING]


def _does_work(command: str) -> bool:
    return (
        0 < len(command) <= MAX_COMMAND
        and not _HIDES_STATUS.search(command)
        and not _LOOKS_ONLY.match(command)
    )


def _same_aim(failed: str, passed: str) -> bool:
    """The same command, perhaps with more around it (`uv run …`, a flag), or with another program."""
    old, new = _arguments(failed), _arguments(passed)
    if not old or len(failed) > MAX_COMMAND:
        return False
    if new[: len(old)] == old and new != old and not re.match(r"--?(?!k$)\w", new[len(old)]):
        return False  # `pytest tests/test_one.py` does less than `pytest`
    installs = {"install", "add", "i"} & (set(new) - set(old))  # `pip install ruff` does not run `ruff`
    return not installs and (set(old) <= set(new) or (len(old) > 1 and old[1:] == new[-len(old) + 1 :]))
