"""Reading a shell command line well enough to compare it with another. Nothing here is ever run."""

from __future__ import annotations

MAX_READ = 2000  # characters
_KEYWORDS = frozenset(["do", "then", "else", "if", "while", "until", "time", "!", "{", "}", "done", "fi"])
# Programs whose next word says what they do, as in `git diff`, or names the real program, as in `uv run`.
PROJECT_TOOLS = frozenset(
    """apt apt-get brew bun bundle cargo composer conda deno docker docker-compose doppler dotnet gem gh git go
    gradle gradlew hatch helm just kubectl make mise mix mvn npm nx pdm pip pip3 pipenv pnpm poe poetry rails
    rake swift task terraform turbo uv yarn""".split()  # noqa: SIM905
)
_RUNNERS = frozenset(["npx", "bunx", "uvx", "pipx", "xargs", "sudo"])
_WRAPPERS = frozenset(["env", "timeout", "gtimeout", "nice", "nohup"])  # they run the rest as it stands
_REHEARSALS = frozenset(
    ["--help", "--version", "--dry-run", "--collect-only", "--co", "--listTests", "--no-run"]
)
_GROUPS = frozenset(
    """run run-script exec dlx x compose pip tool mod pr issue repo release workflow stash submodule
    worktree""".split()  # noqa: SIM905
)
_TAKE_A_VALUE = frozenset(["-C", "-c", "--filter", "--cwd", "--prefix", "--dir", "--project", "--workspace"])
_LOOKERS = frozenset(
    """[ awk basename bat cat cd cut date diff dirname du echo ember env false fd file find for grep head jq less
    ls lsof nl printenv printf ps pwd read rg sed sleep sort stat tail tee test tr tree true type uniq wc
    which""".split()  # noqa: SIM905
)
_LOOKING = frozenset(
    "blame branch cat-file diff grep list log logs ls-files ls-tree rev-parse show status view".split()  # noqa: SIM905
)
_CHECKS = frozenset(
    """biome check clippy ctest e2e eslint jest lint mocha mypy nextest nox phpunit playwright pyright pytest rspec
    rubocop ruff test tests tox tsc typecheck unittest verify vet vitest""".split()  # noqa: SIM905
)


class Step:
    """One simple command of a line. `words` keep their quotes, and have no redirections among them."""

    __slots__ = ("arguments", "head", "words")

    def __init__(self, words: list[str]) -> None:
        self.words = words
        start = _program_at(words)
        self.arguments = words[start + 1 :]
        self.head = _head(words[start:])  # the program and its verbs: ("npm", "run", "build")

    @property
    def program(self) -> str:
        return self.head[0] if self.head else ""

    @property
    def only_looks(self) -> bool:
        """Whether it prints files or state. In such output, "error" is just a word."""
        return not self.head or self.program in _LOOKERS or not _LOOKING.isdisjoint(self.head[1:])

    @property
    def is_rehearsal(self) -> bool:
        """Whether it asks for help or a trial run. That it works shows nothing."""
        return not _REHEARSALS.isdisjoint(self.arguments)

    @property
    def is_check(self) -> bool:
        """Whether it runs tests or a linter."""
        parts = ":".join(self.head).replace("-", ":").split(":")
        return not self.only_looks and not self.is_rehearsal and not _CHECKS.isdisjoint(parts)

    def __str__(self) -> str:
        return " ".join(self.words)


def steps(command: str) -> list[Step]:
    """The simple commands in a line, in order, up to its first here-document."""
    found = []
    for words in _split(command[:MAX_READ]):
        while words and (words[0] in _KEYWORDS or (words[0] == "command" and "-v" not in words[:2])):
            del words[0]
        kept = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if not _redirects(word) and not (_redirects(before) and before.endswith((">", "<")))
        ]
        if (
            len(kept) == 3
            and kept[0].rpartition("/")[2] in ("sh", "bash", "zsh")
            and kept[1] in ("-c", "-lc")
        ):
            found += steps(kept[2][1:-1] if kept[2][0] in "'\"" else kept[2])
        elif kept:
            found.append(Step(kept))
    return found


def _program_at(words: list[str]) -> int:
    """Where the program stands, after variables and wrappers such as `timeout 60`."""
    wrapper = None
    for at, word in enumerate(words):
        is_setting = wrapper is not None and (word[0] in "-0123456789" or words[at - 1] in ("-u", "-s"))
        if word in _WRAPPERS:
            wrapper = at
        elif not is_setting and not _is_assignment(word):
            return at
    return len(words) if wrapper is None else wrapper


def _split(command: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    word = until = before = ""  # `until` is what ends the quotation or comment that is open
    for letter in command.replace("\\\n", " ") + "\n":
        is_escaped, before = before == "\\" and until != "'", letter
        if letter == "#" and not word and not until:
            until = "\n"
        if until == "\n" and letter != "\n":
            continue
        if (letter == until or (letter in "'\"" and not until)) and not is_escaped:
            until = "" if until else letter
        if until or is_escaped or letter not in " \t\r\n;|&()" or (letter == "&" and word.endswith(">")):
            word += letter
            continue
        commands[-1] += [word] if word else []
        word = ""
        if letter == "\n" and any(each.startswith("<<") for words in commands for each in words):
            break
        if letter not in " \t\r":
            commands.append([])
    commands[-1] += word.split()[:1]  # a quotation that was never closed
    return commands


def _redirects(word: str) -> bool:
    return word.lstrip("012&").startswith((">", "<"))


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _head(words: list[str]) -> tuple[str, ...]:
    head = [words[0].strip("'\"").rpartition("/")[2]] if words else []
    wants_more = bool(head) and (head[0] in PROJECT_TOOLS or head[0] in _RUNNERS or words[1:2] == ["-m"])
    for at, word in enumerate(words[1:]):
        if not wants_more:
            break
        if word.startswith("-") or words[at] in _TAKE_A_VALUE:
            continue
        if not word.replace("-", "").replace("_", "").replace(":", "").isalnum():
            break
        head.append(word)
        wants_more = word in _GROUPS or word in PROJECT_TOOLS
    return tuple(head)
