"""What a tool call read, edited or printed, whichever client's tool it was."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.git.checkout import Checkout
    from ember_hooks.wire import Call

READERS = ("Read", "read_file")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "write_file", "replace")
SHELLS = ("Bash", "PowerShell", "run_shell_command")
OWN_TOOLS = ("mcp__ember__", "mcp_ember_")
MAX_PATHS, MAX_WORDS = 40, 200
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
# Their output is the text of files, in which "error" is just a word.
_PRINTERS = frozenset(
    ["cat", "sed", "head", "tail", "nl", "less", "bat", "rg", "grep", "ls", "find", "awk", "ember"]
)
_SEPARATORS = dict.fromkeys(map(ord, ";|&<>()=`\n"), " ")


class ToolUse:
    def __init__(self, call: Call, checkout: Checkout) -> None:
        self._call, self._checkout = call, checkout
        self.name = call.text("tool_name")
        given, response = call.payload.get("tool_input"), call.payload.get("tool_response")
        self._input = given if isinstance(given, dict) else {}
        self._response = response
        self.failed = call.text("hook_event_name") == "PostToolUseFailure" or bool(
            isinstance(response, dict) and response.get("error")
        )
        self.read: list[str] = []
        self.edited: list[str] = []
        self.errors = ""  # output that may hold an error
        if self.name in SHELLS:
            self._shell(_text_of(self._input.get("command")))
        elif self.name == "apply_patch":
            self.edited = self._patched(_text_of(self._input.get("command")))
        elif self.name in READERS + EDITORS and not self.failed:
            paths = self._inside([_text_of(self._input.get("file_path") or self._input.get("notebook_path"))])
            self.read, self.edited = (paths, []) if self.name in READERS else ([], paths)

    @property
    def output(self) -> str:
        response = self._response
        return self._call.text("error") or _text_of(
            response.get("llmContent", response) if isinstance(response, dict) else response
        )

    def _shell(self, command: str) -> None:
        words = command.translate(_SEPARATORS).split(maxsplit=MAX_WORDS)[:MAX_WORDS]
        self.edited = self._patched(command) if "*** Begin Patch" in command else []
        self.read = self._inside([word for word in self._names(command, words) if self._is_file(word)])
        if self._call.client == "codex":  # it does not say whether a command failed
            only_prints = words[:1] and (
                words[0] in _PRINTERS or words[:2] in (["git", "diff"], ["git", "show"], ["git", "log"])
            )
            self.errors = "" if only_prints and "&&" not in command and ";" not in command else self.output
        elif self.failed or (
            self._call.client == "gemini" and "\nExit Code: " in self.output.replace("\nExit Code: 0", "")
        ):
            self.failed, self.errors = True, self.output

    @staticmethod
    def _names(command: str, words: list[str]) -> list[str]:
        quoted = [piece for mark in "'\"" for piece in command[:4000].split(mark)[1::2] if " " in piece]
        return [*(word.strip("'\",").partition("::")[0] for word in words), *quoted]

    def _is_file(self, name: str) -> bool:
        return len(name) < 500 and "\0" not in name and os.path.isfile(os.path.join(self._folder(), name))

    def _folder(self) -> str:
        return os.path.join(
            self._call.cwd, _text_of(self._input.get("workdir") or self._input.get("dir_path"))
        )

    def _patched(self, patch: str) -> list[str]:
        return self._inside(
            [line.partition(": ")[2].strip() for line in patch.split("\n") if line.startswith(_PATCH_HEADERS)]
        )

    def _inside(self, names: list[str]) -> list[str]:
        """The names that lie in the checkout, as paths from its root."""
        names = [name for name in dict.fromkeys(names) if name and name.isprintable()][:MAX_PATHS]
        paths = [self._checkout.relative(os.path.join(self._folder(), name)) for name in names]
        return list(dict.fromkeys(path for path in paths if path and path.isprintable()))


def _text_of(value: object, depth: int = 4) -> str:
    """All the text in a value, which clients give as a string, a list of parts or an object."""
    if isinstance(value, str):
        return value
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return "\n".join(filter(None, (_text_of(part, depth - 1) for part in parts))) if depth else ""
