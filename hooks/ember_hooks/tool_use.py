"""What a tool call read, edited, ran or was told, whichever client's tool it was."""

from __future__ import annotations

import os

from ember_core.text import tool_calls
from ember_hooks.wire import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.git.checkout import Checkout
    from ember_hooks.wire import Call, ToolKind

MAX_PATHS, MAX_WORDS = 40, 200
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
_SEPARATORS = dict.fromkeys(map(ord, ";|&<>()=`\n"), " ")


class ToolUse:
    def __init__(self, call: Call, checkout: Checkout) -> None:
        self._call, self._checkout = call, checkout
        self.name = call.tool_name
        is_own = self.name.startswith(tool_calls.OWN_TOOLS)
        self.kind: ToolKind = "ember" if is_own else call.tools.get(self.name, "other")
        self.output, self.exit_code = call.tool_result()  # the code is None where the client does not say
        self.failed = bool(self.exit_code)
        self.ran = call.tool_ran
        self.command = self._given("command") if self.kind == "shell" and self.ran else ""
        self.outside = self.ran and tool_calls.reads_outside(self.name, self.command)
        self.read, self.edited = self._paths() if self.ran else ([], [])

    @property
    def errors(self) -> str:
        """A command's output if errors in it count: it failed, or a pipe or the client hides whether it did."""
        if not self.command or self.failed:
            return self.command and self.output
        from ember_core.text.shell import steps

        run = steps(self.command)
        is_hidden = self.exit_code is None or len(run) > 1
        return self.output if is_hidden and not all(step.only_looks for step in run) else ""

    @property
    def query(self) -> str:
        """What the agent is looking for or means to do, in its own words: a search's pattern, or a plan."""
        if self.kind == "plan":
            response = self._call.payload.get("tool_response")
            return self._given("plan") or (
                text_of(response.get("plan")) if isinstance(response, dict) else ""
            )
        return self._given("pattern", "query") if self.kind == "search" else ""

    @property
    def told(self) -> list[tuple[str, str]]:
        """The person's own words, each after the question that they answer. A refusal's reason has no question."""
        if not self.ran or self.kind == "plan":
            told = [("", tool_calls.refusal_reason(self.name, self.output))]
        else:
            told = self._call.tool_answers() if self.kind == "question" else []
        return [(question, words) for question, words in told if words and self._call.by_person]

    def _given(self, *names: str) -> str:
        return next(filter(None, (text_of(self._call.tool_input.get(name)) for name in names)), "")

    def _paths(self) -> tuple[list[str], list[str]]:
        """The files read, and those edited."""
        if self.kind == "shell":
            edited = self._patched(self.command) if "*** Begin Patch" in self.command else []
            return self._inside([name for name in _names(self.command) if self._is_file(name)]), edited
        if self.kind == "patch":
            return [], self._patched(text_of(self._call.tool_input))
        if self.kind not in ("read", "edit") or self.failed:
            return [], []
        paths = self._inside([self._given("file_path", "notebook_path", "filePath", "path")])
        return (paths, []) if self.kind == "read" else ([], paths)

    def _is_file(self, name: str) -> bool:
        return len(name) < 500 and "\0" not in name and os.path.isfile(os.path.join(self._folder(), name))

    def _folder(self) -> str:
        return os.path.join(self._call.cwd, self._given("workdir", "dir_path", "working_directory"))

    def _patched(self, patch: str) -> list[str]:
        return self._inside(
            [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCH_HEADERS)]
        )

    def _inside(self, names: list[str]) -> list[str]:
        """The names that lie in the checkout, as paths from its root."""
        names = [name for name in dict.fromkeys(names) if name and name.isprintable()][:MAX_PATHS]
        paths = [self._checkout.relative(os.path.join(self._folder(), name)) for name in names]
        return list(dict.fromkeys(path for path in paths if path and path.isprintable()))


def _names(command: str) -> list[str]:
    """The words of a command that could name files."""
    words = command.translate(_SEPARATORS).split(maxsplit=MAX_WORDS)[:MAX_WORDS]
    quoted = [piece for mark in "'\"" for piece in command[:4000].split(mark)[1::2] if " " in piece]
    return [*(word.strip("'\",").partition("::")[0] for word in words), *quoted]
