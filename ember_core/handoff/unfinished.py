"""What is left of a piece of work: its next steps and failing checks, and the corrections that still apply."""

from __future__ import annotations

from ember_core.handoff.prose import corrections_in, is_offer, is_refusal, read_reply
from ember_core.text.clean import one_line
from ember_core.text.filler import is_farewell, is_filler, is_request
from ember_core.text.terms import query_terms, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ember_core.project.events import EventData

MAX_STEPS, MAX_FAILING, MAX_CORRECTIONS = 6, 2, 3
COVERED = 0.5  # the share of a step's words that shows a request or a report to be about it
_KINDS = {
    "tests": ("test", "jest", "spec", "mocha", "tox", "e2e", "phpunit", "verify"),
    "types": ("mypy", "pyright", "tsc", "typecheck", "type-check"),
    "lint": ("lint", "ruff", "biome", "clippy", "rubocop", "vet"),
}
_LANGUAGES = {
    "python": "python python3 uv poetry pytest tox nox mypy pyright ruff",
    "javascript": "npm npx pnpm yarn bun bunx deno jest vitest mocha tsc eslint biome",
    "go": "go golangci-lint",
    "rust": "cargo",
    "ruby": "bundle rake rails rspec rubocop",
}
_SELECT_BY_NAME = ("-k", "-t", "-run", "--grep", "--testNamePattern")
_REPAIRS = frozenset("fix repair debug failing fails failure failures passing passes green".split())  # noqa: SIM905
_NEW_WORK = frozenset(["add", "write", "create", "then"])


class Exchange:
    """A prompt, the last reply to it, the commands in between, and whether the code changed."""

    __slots__ = ("at", "changed_code", "prompt", "ran", "reply")

    def __init__(self, at: float, prompt: str) -> None:
        self.at, self.prompt, self.reply, self.changed_code = at, prompt, "", False
        self.ran: list[EventData] = []


class Unfinished:
    __slots__ = ("_just_named", "corrections", "failing", "inherited", "steps")

    def __init__(self, stored: Mapping[str, Any] | None = None) -> None:
        """`stored` is what `stored()` gave. An import can bring anything in its place."""
        self.steps, self.failing, self.corrections = (
            [each for each in found if isinstance(each, str)] if isinstance(found, list) else []
            for name in ("steps", "failing", "corrections")
            for found in [stored.get(name) if isinstance(stored, dict) else None]
        )
        self.inherited = list(self.steps)
        self._just_named = False

    def stored(self) -> dict[str, list[str]]:
        return {"steps": self.steps, "failing": self.failing, "corrections": self.corrections}

    def __bool__(self) -> bool:
        return bool(self.steps or self.failing)

    def follow(self, exchange: Exchange) -> None:
        """Take in an exchange of the work's own session."""
        is_answer, self._just_named = self._just_named, False
        if is_answer and _settles(exchange):
            self.steps = [step for step in self.steps if step in self.inherited]
        self.close(exchange, own=True)
        self.corrections = _latest([*self.corrections, *corrections_in(exchange.prompt)], MAX_CORRECTIONS)
        if named := [
            step for step in read_reply(exchange.reply)[1] if not is_offer(step) and step[-1] != ":"
        ]:
            kept = [step for step in self.steps if step in self.inherited]
            self.steps, self._just_named = list(dict.fromkeys([*named, *kept]))[:MAX_STEPS], True

    def close(self, exchange: Exchange, *, own: bool = False) -> None:
        """Drop what an exchange refused, did or made pass."""
        if self.steps:
            report = " ".join(read_reply(exchange.reply)[0]) if exchange.changed_code else ""
            asked = exchange.prompt if exchange.changed_code and exchange.reply else ""
            commands = [run["command"] for run in exchange.ran if not run["trouble"] and not run["exit_code"]]
            refused = " ".join(corrections_in(exchange.prompt))
            said = [_stems(text) for text in (asked, report, refused, *commands[-20:]) if text]
            self.steps = [step for step in self.steps if not any(covers(each, step) for each in said)]
        for run in exchange.ran:
            if self.failing or (own and run["trouble"]):
                self._check(run["command"], run["trouble"], own=own)

    def _check(self, command: str, trouble: str, *, own: bool) -> None:
        from ember_core.text.shell import steps

        checks = [step for step in steps(command) if step.is_check]
        if not trouble:
            for passed in map(str, checks):
                for line in [line for line in self.failing if _clears(passed, line)]:
                    self.failing.remove(line)
                    self.steps = [step for step in self.steps if not _was_to_repair(step, line, passed)]
        elif own and checks:
            shown = one_line(" && ".join(map(str, checks)), 120)
            others = [line for line in self.failing if not _clears(str(checks[0]), line)]
            self.failing = _latest([*others, f"`{shown}` ({one_line(trouble, 110)})"], MAX_FAILING)


def _settles(exchange: Exchange) -> bool:
    """Whether it answers the steps just named as a whole: "yes, do that" and a change, or a plain no."""
    if is_request(exchange.prompt):
        return is_refusal(exchange.prompt)
    return is_refusal(exchange.prompt) or (exchange.changed_code and not is_farewell(exchange.prompt))


def _clears(passed: str, failing: str) -> bool:
    """A check that passes clears a failure of its kind, unless it ran only some other part of the tests."""
    from ember_core.text.shell import steps

    [new], olds = steps(passed)[:1], steps(failing[1:].partition("` (")[0])
    parts = {word for word in new.arguments if "/" in word or "." in word} - {".", "./..."}
    pairs = zip(new.arguments, new.arguments[1:], strict=False)
    names = [name.strip("'\"^$") for option, name in pairs if option in _SELECT_BY_NAME]
    return all(name in failing for name in names) and any(
        _is_same_check(old.head, new.head)
        and all(any(part.removeprefix("./").rstrip("./") in word for word in old.arguments) for part in parts)
        for old in olds
    )


def _was_to_repair(step: str, failing: str, passed: str) -> bool:
    """Whether a step only asks to make a check pass, as it now has: "Fix test_rate", "Get mypy to pass"."""
    said, command = words(step.lower()), failing.partition("` (")[0]
    is_repair = (not _REPAIRS.isdisjoint(said) or "pass" in said[1:]) and _NEW_WORK.isdisjoint(said)
    named = {
        kind
        for kind, cues in _KINDS.items()
        for word in said
        if not {word, word.removesuffix("s"), *word.split("_")}.isdisjoint([*cues, kind.removesuffix("s")])
    }
    is_its_check = bool(named & _kinds_of(command)) or command[1:].partition(" -")[0] in step
    return is_repair and is_its_check and _clears(passed, f"{command}` ({step})")


def _kinds_of(command: str) -> set[str]:
    return {kind for kind, cues in _KINDS.items() if any(cue in command for cue in cues)} or {"types", "lint"}


def _is_same_check(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """`make test` may run `pytest`, but `npm test` does not, and a linter says nothing about types."""
    kinds = [_kinds_of(" ".join(head)) for head in (one, other)]
    languages = {name for name, tools in _LANGUAGES.items() if not {*one, *other}.isdisjoint(tools.split())}
    return one == other or (bool(kinds[0] & kinds[1]) and len(languages) < 2)


def _stems(text: str) -> set[str]:
    from ember_core.text.stems import stem

    return {stem(term) for term in query_terms(text, 400) if not is_filler(term)}


def covers(said: set[str], step: str) -> bool:
    wanted = _stems(step)
    shared = len(wanted & said)
    return shared >= min(2, len(wanted)) and shared > COVERED * len(wanted)


def is_about(text: str, step: str) -> bool:
    return covers(_stems(text), step)


def _latest(texts: list[str], most: int) -> list[str]:
    return list(dict.fromkeys(texts))[-most:]
