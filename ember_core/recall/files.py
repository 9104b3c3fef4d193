"""Evidence beyond words: memories anchored to the files that a prompt names, or that are in play."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ember_core.memory.project import Project

NAMED, IN_PLAY = 0.4, 0.12  # the evidence that each gives; all of NAMED admits a memory outright
FEW = 3  # up to this many memories on a file get all of it; more share it
MAX_SHARING = 60
MAX_NAMED, MAX_IN_PLAY = 20, 8
_AROUND_PATHS = {**dict.fromkeys(map(ord, "\"'`()[]{}<>,;:=@#*?!|"), " "), ord("\\"): "/"}


def anchored(project: Project, prompt: str, files_in_play: Sequence[str]) -> dict[int, float]:
    """Evidence for each memory's key. A file with very many memories singles out none of them."""
    named = _named_paths(project, prompt)
    share = NAMED * min(1, FEW / (len(named) or 1))  # a traceback names many files in passing
    weights = dict.fromkeys(files_in_play[:MAX_IN_PLAY], IN_PLAY) | dict.fromkeys(named, max(share, IN_PLAY))
    evidence: dict[int, float] = {}
    for path, weight in weights.items():
        rows = project.db.execute(
            "SELECT key FROM memory_files CROSS JOIN memories ON key = memory"
            " WHERE path = ? AND workspace = ? AND status = 'active' AND kind != 'handoff' LIMIT ?",
            (path, project.workspace.id, MAX_SHARING + 1),
        )
        keys = [key for (key,) in rows]
        for key in keys if len(keys) <= MAX_SHARING else ():
            evidence[key] = max(evidence.get(key, 0), weight * min(1, FEW / len(keys)))
    return evidence


def _named_paths(project: Project, prompt: str) -> list[str]:
    """The anchored paths that a prompt names: in full, by their end, or inside another checkout, as CI's logs do."""
    mentions: dict[str, set[str]] = {}
    for word in prompt.replace(f"{project.checkout.root}/", " ").translate(_AROUND_PATHS).split():
        mention = word.rstrip(".").removeprefix("./").lstrip("/").lower()
        name = mention.rpartition("/")[2]
        if "/" in mention or name.endswith("file") or ("." in name and name.rpartition(".")[2][0].isalpha()):
            mentions.setdefault(name, set()).add(f"/{mention}")
    if not mentions.keys() - {"file"}:
        return []
    found = []
    for (path,) in project.db.execute("SELECT DISTINCT path FROM memory_files"):
        known = f"/{path.lower()}"
        alike = mentions.get(known.rpartition("/")[2], ())
        if any(known.endswith(mention) or ("/" in path and mention.endswith(known)) for mention in alike):
            found.append(path)
    return found[:MAX_NAMED]
