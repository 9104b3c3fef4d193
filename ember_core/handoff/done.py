"""An approved handoff keeps its text. What has been done since is noted beside it, and left out at recall."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.memory.record import Memory

UNCOMMITTED = "not committed"
LEFT_OUT = "(What has been done since is left out.)"


def done_of(memory: Memory) -> list[str]:
    """Its steps and failures that are over, and perhaps UNCOMMITTED. An import can bring anything in their place."""
    done = memory.details.get("done")
    return [each for each in done if isinstance(each, str) and each] if isinstance(done, list) else []


def without_done(memory: Memory) -> str:
    """Its text less what is done. No stored words are added, because nobody has approved any others."""
    lines = memory.text.split("\n")
    for done in done_of(memory):
        for at in reversed(range(len(lines))):
            if (rest := _without(lines[at], done)) != lines[at]:
                is_empty = rest.endswith(":") or not any(map(str.isalpha, rest))
                lines[at : at + 1] = [] if is_empty else [rest]
                break
    text = "\n".join(lines)
    return text if text == memory.text else f"{text}\n{LEFT_OUT}"


def _without(line: str, done: str) -> str:
    if done == UNCOMMITTED:
        if not (line.startswith("Changed: ") and line.endswith(f"{done})")):
            return line
        files, _, state = line.rpartition(" (")
        branch = state.rpartition(", ")[0]
        return f"{files} ({branch})" if branch else files
    before, found, after = line.replace("**", "").rpartition(done.removesuffix("."))
    if not found or after[:2].strip() not in ("", ".", ";"):
        return line
    return (before + after[2:]).rstrip("; ")
