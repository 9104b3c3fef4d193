"""The words of a command that belong to one moment, such as a branch, and what stands for them in a lesson."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ember_core.text.shell import Step

_LASTING = frozenset(["main", "master", "trunk", "develop", "dev", "HEAD", "origin", "upstream"])
_BEFORE_A_BRANCH: dict[tuple[str, ...], tuple[str, ...]] = {
    ("git", "checkout"): ("-b", "-B", "--track"),
    ("git", "worktree"): ("-b", "-B"),
    ("gh", "pr"): ("--head", "--base", "-H", "-B"),
    ("gh", "run"): ("--branch", "-b"),
    ("gh", "workflow"): ("--ref", "-r"),
}
# git's verbs that take branches, and how many operands come before those.
_TAKE_BRANCHES = {"push": 1, "pull": 1, "fetch": 1, "switch": 0, "merge": 0, "rebase": 0, "branch": 0}
_TAKE_A_VALUE = ("-X", "-s", "-o", "-m", "--strategy", "--strategy-option", "--push-option", "--sort")
_BRANCH = re.compile(r"(?!\d+$)\w[\w./-]*")
_COMMIT = re.compile(r"(?=.*\d)[0-9a-f]{7,40}")
_VERSION = re.compile(r"v?\d+\.\d[\w.-]*")
_NUMBERED = re.compile(r"\b(?:pulls?|issues|runs|jobs|comments|reviews)/(\d+)\b")
_CURRENT_BRANCH = re.compile(r"(?<=current branch )\S+(?= has )")


def with_placeholders(text: str, *commands: Step) -> str:
    """A text about these commands that holds on another branch, commit or pull request too."""
    names = dict(pair for step in commands for pair in _passing_names(step))
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", names[name], text)
    return _CURRENT_BRANCH.sub("BRANCH", text)


def _passing_names(step: Step) -> Iterator[tuple[str, str]]:
    if step.program not in ("git", "gh"):
        return
    words = [part.strip("'\"") for word in step.arguments for part in word.split("=", word[:1] == "-")]
    pairs = list(pairwise(["", *words]))
    branches = [word for before, word in pairs if before in _BEFORE_A_BRANCH.get(step.head[:2], ())]
    if step.program == "gh":
        yield from ((number, "NUMBER") for number in _NUMBERED.findall(str(step)))
        yield from ((word, "NUMBER") for before, word in pairs if word.isdecimal() and before[:1] != "-")
    else:
        yield from ((word, "COMMIT") for word in words if _COMMIT.fullmatch(word))
        if (verb := " ".join(step.head[1:])) in _TAKE_BRANCHES and verb in words:
            rest = pairs[words.index(verb) + 1 :]
            operands = [word for before, word in rest if word[:1] != "-" and before not in _TAKE_A_VALUE]
            branches += operands[_TAKE_BRANCHES[verb] :]
    for ref in (side for branch in branches for side in branch.split(":")):
        name = ref.removeprefix("origin/").removeprefix("upstream/")
        if name not in _LASTING and _BRANCH.fullmatch(name) and not _COMMIT.fullmatch(name):
            yield name, "TAG" if _VERSION.fullmatch(name) else "BRANCH"
