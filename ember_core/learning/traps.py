"""Pairing a command that failed for a reason of tooling with the one that then worked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ember_core.learning.safeguards import drops_a_safeguard
from ember_core.text.clean import one_line
from ember_core.text.placeholders import with_placeholders
from ember_core.text.shell import Step, steps
from ember_core.text.troubles import LOOK_BACK, cause_of, hides_status, names_red_test

COMMAND_BYTES, ERROR_BYTES = 90, 110
ALIKE = 0.6
MAX_PREPARATIONS = 2

_PREPARES = re.compile(
    r"(?:install|i|ci|sync|restore|download|tidy|build|generate|gen|codegen|migrate|up|setup|bootstrap|trust"
    r"|update|submodule|export|source|\.|nvm|start)(?::\S*)?"
)
_SET_THE_SCENE = ("cd", "export", "source", ".", "set")
_REPORTING = frozenset(["-q", "-v", "-vv", "-x", "-s", "--quiet", "--verbose", "--silent", "--tb=short"])
_NARROWING = frozenset(
    [
        "-k",
        "-m",
        "-t",
        "-u",
        "-run",
        "-short",
        "--ignore",
        "--deselect",
        "--exclude",
        "--skip",
        "--passWithNoTests",
    ]
)
# An outage ends by itself, so whatever was tried meanwhile seems to have helped.
_OUTAGE = re.compile(
    r"(?i)resolve (?:host|proxy)|name resolution|name or service not known|no such host|getaddrinfo|dns error"
    r"|network is (?:unreachable|down)|no route to host|connection (?:reset|timed out)|temporar\w+ (?:fail|unavail)"
    r"|service unavailable|bad gateway|gateway time-?out|too many requests|rate limit"
    r"|\b(?:ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ECONNRESET)\b"
)
# States that come and go. The command is right whenever they are absent.
_PASSING = re.compile(
    r"(?i)already in use|eaddrinuse|connection refused|econnrefused|(?:could not|cannot) connect|out of memory"
    r"|no upstream branch|already checked out|used by worktree"
)
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".rb", ".sh", ".php")
_HOME = re.compile(r"(?<![\w.])(?:/(?:Users|home|root|private|tmp|var)|[A-Z]:\\Users)[/\\][^\s'\"`:]*[/\\]")
_LETTER_OPTION = re.compile(r"option -- '?(\w)")
_REPEATED_FOLDERS = re.compile(r"([\w.-]+/[\w./-]+)/\1")


class Ran(NamedTuple):
    """A shell command, the line that says what went wrong with it, and whether files were edited just before."""

    command: str
    trouble: str
    exit_code: int | None  # None where the client does not say
    at: float = 0.0
    after_edit: bool = False

    @property
    def worked(self) -> bool:
        return not self.exit_code and not self.trouble


class Trap(NamedTuple):
    text: str
    subject: str  # the same for every sighting of one trap
    failing: str
    remedy: str
    error: str
    is_conditional: bool  # the failing command is right at other times, or after something else
    refused: str = ""  # the option, subcommand or path to leave out

    def advises_as(self, other: Trap) -> bool:
        """Whether another sighting of this trap comes to the same advice."""
        heads = [[step.head for step in steps(trap.remedy)] for trap in (self, other)]
        return self.is_conditional or bool(self.refused) or heads[0] == heads[1]


def is_over(trap: Trap, run: Ran, may_work: bool) -> bool:
    """Whether a later command shows that the remedy is gone, or that the failing command works again."""
    done = steps(run.command)
    if run.trouble:
        remedies = [step for step in steps(trap.remedy) if str(step) in map(str, done)]
        named = _named_in(run.trouble)
        is_named = any(step.program in named or step.head[-1] in named for step in remedies if step.head)
        return is_named and not trap.refused and cause_of(run.trouble) in ("usage", "missing", "path")
    if not may_work or run.exit_code != 0 or "||" in run.command:
        return False
    if trap.is_conditional and {*map(str, steps(trap.remedy))} & {*map(str, done)}:
        return False  # it worked because the advice was followed
    own_status = done[-1:] if hides_status(run.command) else done
    return any(
        _is_same(step, failing)
        or (step.head == failing.head and trap.refused in {*step.words, *_options(step)})
        for step in own_status
        for failing in steps(trap.failing)
    )


def trap_in(runs: Sequence[Ran]) -> Trap | None:
    """The trap, if there is one, that the last of a session's commands got past."""
    for at in reversed(range(max(len(runs) - 1 - LOOK_BACK, 0), len(runs) - 1)):
        if runs[at].trouble and (trap := _got_past(runs, at)):
            return None if drops_a_safeguard(trap.remedy or trap.failing) else trap
    return None


def _got_past(runs: Sequence[Ran], at: int) -> Trap | None:
    failure, later = runs[at], runs[at + 1 :]
    for failing in _suspects(failure):
        retries = [_retry_of(failing, run) if _is_past(failure, run) else None for run in later]
        if (worked := retries[-1]) and not any(retries[:-1]):
            trap = (
                _wrong_folder(failure, failing, worked, runs[:at], later)
                or _own_folder(failure, failing, worked, runs[:at], later)
                or _lesson(failure, failing, worked, later)
            )
            return trap and trap._replace(text=with_placeholders(trap.text, failing, worked))
    return None


def _is_same(one: Step, other: Step) -> bool:
    """Whether two commands differ at most in the branch, commit or number of the moment."""
    return one.head == other.head and with_placeholders(str(one), one) == with_placeholders(str(other), other)


def _is_past(failure: Ran, run: Ran) -> bool:
    """Tests that could not start, and now are red, have got past what stopped them."""
    is_red = bool(run.trouble) and cause_of(run.trouble) == "code" != cause_of(failure.trouble)
    return run.worked or (is_red and not any(step.only_looks for step in _suspects(run)))


def _lesson(failure: Ran, failing: Step, worked: Step, later: Sequence[Ran]) -> Trap | None:
    cause, error = cause_of(failure.trouble), _shown(failure.trouble, ERROR_BYTES)
    if cause == "path" or _OUTAGE.search(failure.trouble):
        return None  # a path that is simply wrong teaches nothing, and nor does a network that is down
    if cause != "code" and (refused := _refused(failing, failure.trouble, worked)):
        return _without(failing, refused, worked, error)
    if any(drops_a_safeguard(run.command) for run in later):
        return None  # that may be what helped
    if prepared := _preparations(failure, worked, later):
        is_retry = worked.head[-1] == failing.head[-1]
        return _prepare_first(failing, prepared, error) if cause != "code" and is_retry else None
    if (cause == "usage" or not any(run.after_edit for run in later)) and _explains(
        failing, worked, failure.trouble
    ):
        is_absent = cause == "missing" and failing.program in _named_in(failure.trouble)
        has_run = later[-1].worked or is_absent or _is_red_test(later[-1].trouble)
        advise = _run_if if _PASSING.search(failure.trouble) else _run_instead
        return advise(failing, worked, error) if has_run else None
    return None


def _is_red_test(trouble: str) -> bool:
    return names_red_test(trouble) or "assert" in trouble.lower()


def _suspects(failure: Ran) -> list[Step]:
    """The steps of a line that the error may have come from."""
    every = [step for step in steps(failure.command) if step.head and step.program not in _SET_THE_SCENE]
    named = _named_in(failure.trouble)
    blamed = [step for step in every if step.program in named or _options(step) & named]
    return blamed or [step for step in every if not step.only_looks] or every[:1]


def _named_in(error: str) -> set[str]:
    return {*re.split(r"[\s:'\"`=]+", error), *(f"-{letter}" for letter in _LETTER_OPTION.findall(error))}


def _retry_of(failing: Step, run: Ran) -> Step | None:
    """The step of a later line that has the same aim."""
    tried = [step for step in steps(run.command) if step.head and step.is_rehearsal == failing.is_rehearsal]
    alike = [(_likeness(failing, step), step) for step in tried]
    likeness, best = max(alike, key=lambda pair: pair[0], default=(0, None))
    return best if likeness >= ALIKE else None


def _likeness(failing: Step, step: Step) -> float:
    ratio = SequenceMatcher(None, str(failing)[:200], str(step)[:200]).ratio()
    if step.head == failing.head:
        return 1 + ratio
    if step.only_looks or failing.only_looks or (_is_preparation(step) and not _is_preparation(failing)):
        return 0  # `pip install ruff` does not run `ruff`
    verbs = {*step.arguments[:1], *(verb.partition(":")[0] for verb in step.head)}  # `test:unit` is a `test`
    shares_verb = failing.head[-1] in verbs or step.head[-1] in failing.words
    return ALIKE + ratio / 2 if shares_verb else ratio * bool(_operands(failing) & _operands(step))


def _operands(step: Step) -> set[str]:
    return {word for word in step.arguments if not word.startswith("-") and word not in step.head}


def _options(step: Step) -> set[str]:
    """Its options by name, with `-la` as `-l` and `-a` too."""
    names = {word.partition("=")[0] for word in step.arguments if word.startswith("-")}
    return names | {f"-{letter}" for name in names if name[1:].isalpha() for letter in name[1:]}


def _refused(failing: Step, error: str, worked: Step) -> str:
    """The option, subcommand or path that the error is about, and that the retry does without."""
    named = _named_in(error)
    dropped = sorted(_options(failing) - _options(worked)) if failing.head == worked.head else []
    if error.lower().startswith("usage: "):  # it lists what is allowed, and does not say what was not
        return dropped[0] if len(dropped) == 1 and dropped[0] not in named else ""
    if cause_of(error) == "usage":
        verbs = [word for word in failing.arguments[:1] if failing.words[:2] != worked.words[:2]]
        return next((word for word in (*dropped, *verbs) if word in named), "")
    paths = [f"{path}/" for path in _operands(failing) - _operands(worked)]
    is_ignored = "ignored" in named and failing.head == worked.head
    return next(
        (name for name in sorted(named) for path in paths if is_ignored and path.startswith(f"{name}/")), ""
    )


def _is_preparation(step: Step) -> bool:
    return not step.only_looks and not step.is_rehearsal and any(map(_PREPARES.fullmatch, step.head))


def _preparations(failure: Ran, worked: Step, later: Sequence[Ran]) -> list[Step]:
    done = [step for run in later if run.worked for step in steps(run.command)]
    targets = [step for step in done if step.program in ("make", "just", "task") and not step.is_check]
    found = {str(step): step for step in [*filter(_is_preparation, done)] or targets}
    tried = {step.head for step in (*steps(failure.command), worked)}
    return [step for step in found.values() if step.head not in tried]


def _explains(failing: Step, worked: Step, error: str) -> bool:
    """Whether the difference between the two commands is why one failed and the other did not."""
    cause = cause_of(error)
    if _is_same(failing, worked) or "\n" in str(worked):
        return False
    if cause == "code":  # the same files, untouched, pass with another verb of the same tool
        same_work = bool(_operands(failing)) and _operands(failing) <= _operands(worked)
        return same_work and failing.program == worked.program and failing.head != worked.head
    if cause != "usage" and worked.is_check and _NARROWING & (_own_options(worked) - _own_options(failing)):
        return False  # it left out the tests that could not run
    if _launcher(failing) != _launcher(worked):
        return True
    if "connect" in error.lower() and _operands(failing) == _operands(worked):
        return False  # the server has come up meanwhile
    if cause == "missing":
        return set(failing.words) < set(worked.words) and _flags(worked) > _flags(failing)
    return cause == "usage" or (_flags(failing) != _flags(worked) and not failing.only_looks)


def _launcher(step: Step) -> list[str]:
    """Its program, with the variables and wrappers before it."""
    return step.words[: len(step.words) - len(step.arguments)]


def _own_options(step: Step) -> set[str]:
    """The options of the program at the end of its head, and so not the `-m` of `python -m pytest -q`."""
    start = step.arguments.index(step.head[-1]) if step.head[-1] in step.arguments else 0
    return {word.partition("=")[0] for word in step.arguments[start:] if word.startswith("-")}


def _flags(step: Step) -> set[str]:
    return {word for word in step.arguments if word.startswith("-")} - _REPORTING


def _wrong_folder(
    failure: Ran, failing: Step, worked: Step, before: Sequence[Ran], later: Sequence[Ran]
) -> Trap | None:
    """An earlier `cd` still held, and a command that was meant for the root did not find its way."""
    moves = [step for run in before for step in _moves(run) if cause_of(run.trouble) != "path"]
    cause, error = cause_of(failure.trouble), _shown(failure.trouble, ERROR_BYTES)
    went_back = failing.words == worked.words and _moves(later[-1]) and not _moves(failure)
    is_lost = cause == "path" and ("cd:" in error or _REPEATED_FOLDERS.search(failure.trouble))
    if not moves or not (is_lost or (went_back and cause in ("path", "usage"))):
        return None
    text = (
        f"The shell stays where a `cd` left it. After `{_short(moves[-1])}`, `{_short(failing)}` failed with "
        f'"{error}". Go back to the repository root first, or use absolute paths.'
    )
    return Trap(text, "cd", str(failing), "", error, True)


def _own_folder(
    failure: Ran, failing: Step, worked: Step, before: Sequence[Ran], later: Sequence[Ran]
) -> Trap | None:
    """A tool found no project at the root, and the same command worked in a folder below."""
    moves = [step for run in later for step in _moves(run)]
    if failing.words != worked.words or len(moves) != 1 or any(map(_moves, [*before, failure])):
        return None
    folder, error = moves[0].arguments[0], _shown(failure.trouble, ERROR_BYTES)
    is_mistyped = failing.only_looks or any(word in failure.trouble for word in _operands(failing))
    if (
        cause_of(failure.trouble) not in ("path", "usage")
        or is_mistyped
        or not folder.removeprefix("./")[:1].isalnum()
    ):
        return None
    text = f'Run `{_short(failing)}` in `{_shown(folder, COMMAND_BYTES)}` if it fails with "{error}".'
    return Trap(text, f"{failing.program} in {folder}", str(failing), "", error, True)


def _moves(run: Ran) -> list[Step]:
    return [step for step in steps(run.command) if step.program == "cd" and step.arguments]


def _without(failing: Step, refused: str, worked: Step, error: str) -> Trap:
    script = [word for word in failing.arguments[:1] if word.endswith(_SCRIPTS) and word != refused]
    name = " ".join([*failing.head, *script])
    text = (
        f'Do not give `{refused}` to `{name}`, which fails with "{error}". This worked: `{_short(worked)}`.'
    )
    if refused in failing.head:  # a verb
        text = _run_instead(failing, worked, error).text
    subject = " ".join([failing.program, *script, refused])
    return Trap(text, subject, str(failing), str(worked), error, False, refused)


def _prepare_first(failing: Step, prepared: list[Step], error: str) -> Trap | None:
    if len(prepared) > MAX_PREPARATIONS:
        return None  # too much was tried to tell what helped
    first = " and ".join(f"`{_short(step)}`" for step in prepared)
    text = f'Run {first} first if `{_short(failing)}` fails with "{error}".'
    subject = " ".join(prepared[-1].head if len(prepared[-1].head) > 1 else prepared[-1].words[:2])
    return Trap(text, subject, str(failing), " && ".join(map(str, prepared)), error, True)


def _run_instead(failing: Step, worked: Step, error: str) -> Trap:
    text = f'Run `{_short(worked)}`, not `{_short(failing)}`, which fails with "{error}".'
    subject = " ".join([*failing.head, cause_of(error)])
    return Trap(text, subject, str(failing), str(worked), error, False)


def _run_if(failing: Step, worked: Step, error: str) -> Trap:
    text = f'Run `{_short(worked)}` only if `{_short(failing)}` fails with "{error}".'
    return Trap(text, " ".join([*failing.head, "at times"]), str(failing), str(worked), error, True)


def _short(step: Step) -> str:
    return _shown(with_placeholders(str(step), step), COMMAND_BYTES)


def _shown(text: str, limit: int) -> str:
    """On one line, and without the folders of one machine, which would only use up room."""
    return one_line(_HOME.sub("…/", text).replace("`", "'"), limit)
