"""Codex. It does not say whether a command failed, and shows hooks neither the web nor other servers."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.text.prompts import is_sdk
from ember_hooks.wire import Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from ember_hooks.wire import ToolKind

_HEADER_BYTES = 2**20


class CodexCall(Call):
    client = "codex"
    tools: ClassVar[dict[str, ToolKind]] = {"Bash": "shell", "apply_patch": "patch"}

    def is_ours(self, module: str) -> bool:
        return super().is_ours(module) and not self._rewrites_own_memory()

    def _rewrites_own_memory(self) -> bool:
        """Codex runs hooks for the agent that keeps its memory files too."""
        folder, name = os.path.split(os.path.normpath(self.cwd))
        if self.transcript or name != "memories":
            return False
        codex_home = os.environ.get("CODEX_HOME")
        is_home = os.path.basename(folder) == ".codex" or os.path.isfile(os.path.join(folder, "hooks.json"))
        return is_home or bool(codex_home and os.path.realpath(codex_home) == os.path.realpath(folder))

    @property
    def by_person(self) -> bool:
        return super().by_person and not is_sdk(os.environ.get("CODEX_INTERNAL_ORIGINATOR_OVERRIDE", ""))

    def is_attended(self) -> bool:
        """Only the transcript's first line tells the terminal and the editor from `codex exec`."""
        try:
            with open(self.transcript or "", "rb") as file:
                source = quickjson.loads(file.readline(_HEADER_BYTES).decode().strip())["payload"]["source"]
        except (OSError, ValueError, LookupError, TypeError):
            return False
        return self.by_person and source in ("cli", "vscode")


CALL = CodexCall
