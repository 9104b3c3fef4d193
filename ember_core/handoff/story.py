"""A session's prompts and replies, told as a short note."""

from __future__ import annotations

from ember_core.handoff.prose import is_offer, paragraph, read_reply
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.filler import is_farewell, is_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ember_core.handoff.work import Work
    from ember_core.project.session import Event, Session

SUBSTANTIAL_REPLY = 200  # characters
DISCUSSION = 3  # this many substantial exchanges are real work, though no file changed
EARLIER, LATER = 2, 3  # replies before and after the outcome that get a line


class Exchange:
    """A prompt, the last reply to it, and whether the code changed in between."""

    def __init__(self, at: float, prompt: str) -> None:
        self.at, self.prompt, self.reply, self.changed_code = at, prompt, "", False

    @property
    def is_substantial(self) -> bool:
        return len(self.reply) >= SUBSTANTIAL_REPLY

    @property
    def matters(self) -> bool:
        told_more = self.is_substantial and not is_farewell(self.prompt)
        return self.changed_code or told_more or is_request(self.prompt)


class Story:
    """The last substantial piece of work is the outcome. A commit, a tweak or a question does not displace it."""

    def __init__(self, session: Session) -> None:
        events = session.events("prompt", "stop")
        self.until = max((event.at for event in events), default=0.0)
        self.work: Work | None = events[-1].data.get("work") if events else None  # None in mid-turn
        self.exchanges = [exchange for exchange in _exchanges(events) if exchange.matters]
        self.requests = list(dict.fromkeys(each.prompt for each in self.exchanges if is_request(each.prompt)))
        answered = [exchange for exchange in self.exchanges if exchange.reply]
        working = [exchange for exchange in answered if exchange.changed_code]
        candidates = [each for each in working or answered if each.is_substantial] or working or answered
        at = answered.index(candidates[-1]) if candidates else 0
        self.earlier = [each for each in answered[:at] if each.changed_code][-EARLIER:]
        self.later = answered[at + 1 :][-LATER:]
        self.outcome = read_reply(answered[at].reply)[0] if answered else []
        self.steps = _open_steps(answered[at : at + 1] + self.later)

    def is_real_work(self, work: Work) -> bool:
        substantial = sum(exchange.is_substantial for exchange in self.exchanges)
        has_steps = any(not is_offer(step) for step in self.steps)
        changed = work["files"] or work["commits"]
        return bool(self.exchanges and (changed or substantial >= DISCUSSION or (has_steps and self.outcome)))

    def handoff(self, work: Work) -> str:
        """The note for whoever picks this work up."""
        last = self.exchanges[-1]
        unanswered = "The last request has had no answer." * (not last.reply and bool(last.prompt))
        commits = "; ".join(f"{sha} {subject}" for sha, subject in work["commits"][-4:])
        return _note(
            ("Goal", one_line(self.requests[0], 280) if self.requests else ""),
            ("Also asked", self._later_requests(3)),
            ("Earlier", _gist(self.earlier, 200)),
            ("Outcome", paragraph(self.outcome, 500)),
            ("Afterwards", _gist(self.later, 220)),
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
            ("Last outcome", _gist(self.later[-1:], 320) or paragraph(self.outcome, 320)),
            ("Next", paragraph(self.steps, 200)),
        )

    def _later_requests(self, most: int) -> str:
        return "; ".join(one_line(request, 90).rstrip(".") for request in self.requests[1:][-most:])


def _exchanges(events: list[Event]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    mark = ""
    for event in events:
        if event.kind == "prompt" or not exchanges:
            exchanges.append(Exchange(event.at, event.data["text"] if event.kind == "prompt" else ""))
        if event.kind == "stop":
            last, changed = exchanges[-1], event.data["work"]["mark"] != mark
            # A second reply answers a machine-made prompt. It replaces the first only if it has more to tell.
            if changed or len(event.data["text"]) > len(last.reply):
                last.reply = event.data["text"] or last.reply
            last.changed_code, mark = last.changed_code or changed, event.data["work"]["mark"]
    return exchanges


def _gist(exchanges: list[Exchange], limit: int) -> str:
    """The opening of each reply, together within `limit` bytes."""
    openings = (paragraph(read_reply(each.reply)[0], limit // len(exchanges)) for each in exchanges)
    return " ".join(filter(None, openings))


def _open_steps(exchanges: list[Exchange]) -> list[str]:
    """The next steps that were named last. An offer counts only while it is the last word."""
    named = [read_reply(each.reply)[1] for each in reversed(exchanges)]
    firm = ([step for step in steps if not is_offer(step)] for steps in named)
    return [*next(filter(None, firm), []), *(step for steps in named[:1] for step in steps if is_offer(step))]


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
