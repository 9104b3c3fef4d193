"""Claude Code: one line for each content block. A command's result comes in a later line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ember_core.archive.readers.base import (
    MemoryFile,
    Origin,
    Pending,
    Reader,
    Record,
    Skipped,
    files_in,
    list_at,
    projects_in,
    text_at,
    texts_at,
    value_at,
)
from ember_core.archive.record import Draft
from ember_core.git.checkout import find_checkout
from ember_core.settings.instruction_files import claude_folder_name
from ember_core.settings.paths import read_text
from ember_core.text.prompts import is_sdk, request_text
from ember_core.text.tool_calls import claude_answers, claude_failure, never_ran, refusal_reason

_SHELLS = ("Bash", "PowerShell")
_MADE_BY_CLIENT = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_SLASH_NAME = re.compile(r"<command-name>(/?[\w:.-]+)</command-name>")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class ClaudeReader(Reader):
    agent = "claude"
    patterns = ("projects/*/*.jsonl",)

    @classmethod
    def identify(cls, record: Record, path: str) -> Origin | None:
        if not (text_at(record, "sessionId") and text_at(record, "type") and "uuid" in record):
            return None
        stem = Path(path).stem  # a fork's first lines are copies, and may name the session it came from
        session = stem if _UUID.fullmatch(stem) else record["sessionId"]
        return Origin(session, text_at(record, "cwd"), by_machine=bool(record.get("isSidechain")))

    @classmethod
    def projects(cls, home: Path) -> Iterable[str]:
        return [*projects_in(home / ".claude.json"), *projects_in(home.with_name(".claude.json"))]

    @classmethod
    def memory_files(
        cls, home: Path, known: set[str], sessions: Mapping[str, str], skipped: Skipped
    ) -> Iterator[MemoryFile]:
        roots = _roots(known, sessions)
        for path in files_in(home, "projects/*/memory/*.md"):
            candidates = roots[path.parent.parent.name]
            yield MemoryFile(path, next(iter(candidates)) if len(candidates) == 1 else "")
        yield from _moved_files(home, {root for each in roots.values() for root in each}, skipped)

    def read(self, record: Record) -> list[Draft]:
        kind, identity = record.get("type"), text_at(record, "uuid")
        if kind not in ("user", "assistant", "attachment") or any(map(record.get, _MADE_BY_CLIENT)):
            return []
        self.note_time(record)
        by_program = is_sdk(text_at(record, "entrypoint"))  # a person may resume a program's session
        if kind == "assistant":
            return self._reply(record, identity)
        if kind == "attachment":
            return self.interjected(identity, _queued(record.get("attachment")), by_program=by_program)
        blocks = list_at(record, "message", "content")
        if results := [block for block in blocks if text_at(block, "type") == "tool_result"]:
            return [draft for result in results for draft in self._result(result, record, by_program)]
        prompt = _prompt(record, "message", "content")
        return self.prompted(identity, prompt, by_program=by_program, plan=bool(record.get("planContent")))

    def _reply(self, record: Record, identity: str) -> list[Draft]:
        if text_at(record, "message", "model") == "<synthetic>":
            return []
        for block in list_at(record, "message", "content"):
            if text_at(block, "type") == "tool_use":
                tool = text_at(block, "name")
                command = text_at(block, "input", "command") if tool in _SHELLS else ""
                self.pending[text_at(block, "id")] = Pending(tool, command)
        return self.said(identity, "\n".join(texts_at(record, "message", "content")))

    def _result(self, block: Record, record: Record, by_program: bool) -> list[Draft]:
        identity = text_at(block, "tool_use_id")
        if not (call := self.pending.pop(identity, None)):
            return []
        text = "\n".join(texts_at(block, "content"))
        if block.get("is_error") and never_ran(text):
            return self.refused(identity, refusal_reason(call.tool, text), by_program=by_program)
        self.used(call.tool)
        if call.tool == "AskUserQuestion":
            return self.answered(identity, claude_answers(record.get("toolUseResult")), by_program=by_program)
        output, code = claude_failure(text) if block.get("is_error") else (text, 0)
        return self.ran(identity, call.command, code, output)


def _prompt(record: object, *where: str) -> str:
    if text_at(record, "origin", "kind") not in ("", "human") or value_at(record, "isMeta"):
        return ""
    return "\n".join(map(_as_typed, texts_at(record, *where)))


def _queued(attachment: object) -> str:
    is_queued = text_at(attachment, "type") == "queued_command"
    return (
        _prompt(attachment, "prompt")
        if is_queued and text_at(attachment, "commandMode") in ("", "prompt")
        else ""
    )


def _as_typed(text: str) -> str:
    """A slash command is recorded as tags. With words after it, it is a prompt like any other."""
    name = text.startswith("<command-") and _SLASH_NAME.search(text)
    words = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"{name[1]} {words}" if name and words else request_text(text)


def _roots(known: set[str], sessions: Mapping[str, str]) -> dict[str, set[str]]:
    """The projects that each of Claude Code's folder names may stand for: it spells `a-b` and `a/b` alike."""
    roots: dict[str, set[str]] = defaultdict(set)
    for folder in known:
        checkout = find_checkout(folder)
        shared = Path(checkout.common_dir or checkout.root)
        main = str(shared.parent) if shared.name == ".git" else checkout.root
        for spelling in (folder, checkout.root, main):
            roots[claude_folder_name(spelling)].add(main)
    spelled = set(roots)
    # A very long name is shortened, but transcripts in the same folder say whose it is.
    for transcript, folder in sessions.items():
        if (name := Path(transcript).parent.name) not in spelled:
            roots[name].add(find_checkout(folder).root)
    return roots


def _moved_files(home: Path, roots: set[str], skipped: Skipped) -> Iterator[MemoryFile]:
    """The setting `autoMemoryDirectory` moves the memory folder of one project, or of all to one place."""
    own = {Path(root, ".claude", "settings.local.json"): root for root in sorted(roots)}
    for settings, root in {**own, home / "settings.json": None}.items():
        if folder := _memory_folder(settings):
            yield from (MemoryFile(path, root) for path in files_in(folder, "*.md"))
    for settings in (path.with_name("settings.json") for path in own if path.parent != home):
        if folder := _memory_folder(settings):  # anyone who can commit may point this at any folder
            skipped.append((str(folder), f"{settings} names it. If it is yours, run `ember import` on it."))


def _memory_folder(settings: Path) -> Path | None:
    try:
        folder = Path(json.loads(read_text(str(settings)) or "{}")["autoMemoryDirectory"]).expanduser()
        return folder if folder.is_absolute() and folder.is_dir() else None
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        return None
