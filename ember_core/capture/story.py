"""A session's prompts and replies, told as a short note."""

from __future__ import annotations

from ember_core.capture.prose import is_farewell, is_request, paragraph, read_reply
from ember_core.text.clean import counted, listed, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.capture.evidence import Work
    from ember_core.memory.session import Session

SUBSTANTIAL_REPLY = 200  # characters
DISCUSSION = 3  # this many substantial exchanges are real work, though no file changed


class Exchange:
    """A prompt, the last reply to it, and whether the code changed in between."""

    def __init__(self, at: float, prompt: str) -> None:
        self.at, self.prompt, self.reply, self.changed_code = at, prompt, "", False

    @property
    def matters(self) -> bool:
        told_more = len(self.reply) >= SUBSTANTIAL_REPLY and not is_farewell(self.prompt)
        return self.changed_code or told_more or is_request(self.prompt)


class Story:
    def __init__(self, session: Session) -> None:
        self.exchanges = [exchange for exchange in _exchanges(session) if exchange.matters]
        self.requests = list(dict.fromkeys(each.prompt for each in self.exchanges if is_request(each.prompt)))
        answered = [exchange for exchange in self.exchanges if exchange.reply]
        # The reply that came with the last change is the outcome; a later question does not displace it.
        main = next(
            (each for each in reversed(answered) if each.changed_code), answered[-1] if answered else None
        )
        self.outcome, self.steps = read_reply(main.reply) if main else ([], [])
        self.afterwards, later_steps = (
            read_reply(answered[-1].reply) if main and answered[-1] is not main else ([], [])
        )
        self.steps = later_steps or self.steps

    def is_real_work(self, work: Work) -> bool:
        substantial = sum(len(exchange.reply) >= SUBSTANTIAL_REPLY for exchange in self.exchanges)
        has_steps = any(not step.startswith("Offered to") for step in self.steps)
        changed = work["files"] or work["commits"]
        return bool(self.exchanges and (changed or substantial >= DISCUSSION or (has_steps and self.outcome)))

    def handoff(self, work: Work) -> str:
        """The note for whoever picks this work up."""
        last = self.exchanges[-1]
        unanswered = "The session ended before the last request was answered." * (
            not last.reply and bool(last.prompt)
        )
        commits = "; ".join(f"{sha} {subject}" for sha, subject in work["commits"][-4:])
        return _note(
            ("Goal", one_line(self.requests[0], 280) if self.requests else ""),
            ("Also asked", self._later_requests(3)),
            ("Outcome", paragraph(self.outcome, 520)),
            ("Afterwards", paragraph(self.afterwards, 200)),
            ("Next", " ".join(filter(None, [paragraph(self.steps, 320), unanswered]))),
            ("Changed", _changed(work)),
            ("Commits", one_line(commits, 260)),
        )

    def checkpoint(self, files: list[str]) -> str:
        """What the session itself should still know after a compaction."""
        return _note(
            ("Goal", one_line(self.requests[0], 280) if self.requests else ""),
            ("Recent requests", self._later_requests(4)),
            ("Files touched", one_line(listed(files, 12), 300)),
            ("Last outcome", paragraph(self.afterwards or self.outcome, 320)),
            ("Next", paragraph(self.steps, 200)),
        )

    def _later_requests(self, most: int) -> str:
        return "; ".join(one_line(request, 110).rstrip(".") for request in self.requests[1:][-most:])


def _exchanges(session: Session) -> list[Exchange]:
    exchanges: list[Exchange] = []
    mark = ""
    for event in session.events("prompt", "stop"):
        if event.kind == "prompt" or not exchanges:
            exchanges.append(Exchange(event.at, event.data["text"] if event.kind == "prompt" else ""))
        if event.kind == "stop":
            last, changed = exchanges[-1], event.data["work"]["mark"] != mark
            # A second reply answers a machine-made prompt. It replaces the first only if it has more to tell.
            if changed or len(event.data["text"]) > len(last.reply):
                last.reply = event.data["text"] or last.reply
            last.changed_code, mark = last.changed_code or changed, event.data["work"]["mark"]
    return exchanges


def _changed(work: Work) -> str:
    if not work["files"]:
        return ""
    left = work["uncommitted"]
    state = (
        "not committed"
        if left >= len(work["files"])
        else f"{counted(left, 'file')} not committed"
        if left
        else ""
    )
    where = ", ".join(filter(None, [work["branch"] and f"on {work['branch']}", state]))
    return one_line(listed(work["files"], 8), 300) + (f" ({where})" if where else "")


def _note(*parts: tuple[str, str]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in parts if text)
