"""A session's prompts and replies, told as a short note."""

from __future__ import annotations

from ember_core.handoff.done import UNCOMMITTED
from ember_core.handoff.prose import goal_of, is_offer, paragraph, read_reply
from ember_core.handoff.unfinished import Exchange, Unfinished
from ember_core.text.clean import counted, listed, one_line
from ember_core.text.filler import is_farewell, is_request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from ember_core.project.events import Work
    from ember_core.project.session import Event, Session

SUBSTANTIAL_REPLY = 200  # characters
DISCUSSION = 3  # this many substantial exchanges are real work, though no file changed
EARLIER, LATER = 2, 3  # replies before and after the outcome that get a line
UNANSWERED = "The last request has had no answer."
_PARTS = (
    "Goal", "Also asked", "Recent requests", "Corrections", "Files touched", "Earlier", "Outcome", "Last outcome",
    "Afterwards", "Failing", "Next", "Changed", "Commits",
)  # fmt: skip


class Story:
    """The last substantial piece of work is the outcome. A commit, a tweak or a question does not displace it."""

    def __init__(self, session: Session, inherited: Mapping[str, Any] | None = None) -> None:
        """`inherited` is what an earlier session left of the same work."""
        events = session.events("prompt", "stop", "ran")
        turns = [event for event in events if event.kind != "ran"]
        self.until = max((event.at for event in turns), default=0.0)
        self.work = turns[-1].data.get("work") if turns else None  # None in mid-turn
        self.branch = next(
            (each.data["work"]["branch"] for each in reversed(turns) if each.kind == "stop"), None
        )
        self.everything = _exchanges(events)
        self.exchanges = [exchange for exchange in self.everything if _matters(exchange)]
        self.requests = list(
            dict.fromkeys(filter(is_request, (goal_of(each.prompt) for each in self.exchanges)))
        )
        answered = [exchange for exchange in self.exchanges if exchange.reply]
        working = [exchange for exchange in answered if exchange.changed_code]
        candidates = [each for each in working or answered if _is_substantial(each)] or working or answered
        at = answered.index(candidates[-1]) if candidates else 0
        self.earlier = [each for each in answered[:at] if each.changed_code][-EARLIER:]
        self.later = answered[at + 1 :][-LATER:]
        self.outcome = read_reply(answered[at].reply)[0] if answered else []
        self.left = Unfinished(inherited)
        for exchange in self.everything:
            self.left.follow(exchange)

    def is_real_work(self, work: Work) -> bool:
        substantial = sum(map(_is_substantial, self.exchanges))
        changed = work["files"] or work["commits"]
        return bool(
            self.exchanges and (changed or substantial >= DISCUSSION or (self.left.steps and self.outcome))
        )

    def handoff(self, work: Work, goal: str = "") -> str:
        """The note for whoever picks this work up."""
        last = self.exchanges[-1]
        offers = [step for step in read_reply(last.reply)[1] if is_offer(step)]  # only while the last word
        commits = "; ".join(f"{sha} {subject}" for sha, subject in work["commits"][-4:])
        requests = [goal, *self.requests] if goal else self.requests
        return _note(
            {
                "Goal": one_line(requests[0], 280) if requests else "",
                "Also asked": self._later_requests(requests, 3),
                "Earlier": _gist(self.earlier, 200),
                "Outcome": paragraph(self.outcome, 500),
                "Afterwards": _gist(self.later, 220),
                **_open_parts(self.left, [UNANSWERED] if last.prompt and not last.reply else offers),
                "Changed": _changed(work),
                "Commits": one_line(commits, 260),
            }
        )

    def checkpoint(self, files: list[str]) -> str:
        """What the session itself should still know after a compaction."""
        return _note(
            {
                "Goal": one_line(self.requests[0], 280) if self.requests else "",
                "Recent requests": self._later_requests(self.requests, 4),
                "Files touched": one_line(listed(files, 12), 300),
                "Last outcome": _gist(self.later[-1:], 320) or paragraph(self.outcome, 320),
                **_open_parts(self.left, []),
            }
        )

    def _later_requests(self, requests: list[str], most: int) -> str:
        plain = [each for each in requests[1:] if not any(said in each for said in self.left.corrections)]
        return "; ".join(one_line(request, 90).rstrip(".") for request in plain[-most:])


def with_unfinished(note: str, left: Unfinished, goal: str = "") -> str:
    """A note with what is left, and perhaps its goal, brought up to date."""
    parts = {name: text for name, _, text in (line.partition(": ") for line in note.split("\n"))}
    if goal and parts.get("Goal") != goal:
        also = filter(None, [one_line(parts.get("Goal", ""), 90), parts.get("Also asked")])
        parts |= {"Goal": goal, "Also asked": "; ".join(also)}
    return _note(parts | _open_parts(left, [UNANSWERED] * (UNANSWERED in parts.get("Next", ""))))


def _open_parts(left: Unfinished, more: list[str]) -> dict[str, str]:
    return {
        "Corrections": " ".join(f'"{one_line(each, 160)}"' for each in left.corrections),
        "Failing": "; ".join(left.failing),
        "Next": paragraph([*left.steps, *more], 360),
    }


def _is_substantial(exchange: Exchange) -> bool:
    return len(exchange.reply) >= SUBSTANTIAL_REPLY


def _matters(exchange: Exchange) -> bool:
    told_more = _is_substantial(exchange) and not is_farewell(exchange.prompt)
    return exchange.changed_code or told_more or is_request(exchange.prompt)


def _exchanges(events: list[Event]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    mark = ""
    for event in events:
        if event.kind == "prompt" or not exchanges:
            exchanges.append(Exchange(event.at, event.data["text"] if event.kind == "prompt" else ""))
        last = exchanges[-1]
        if event.kind == "ran":
            last.ran.append(event.data)
        elif event.kind == "stop":
            changed = event.data["work"]["mark"] != mark
            # A second reply answers a machine-made prompt. It replaces the first only if it has more to tell.
            if changed or len(event.data["text"]) > len(last.reply):
                last.reply = event.data["text"] or last.reply
            last.changed_code, mark = last.changed_code or changed, event.data["work"]["mark"]
    return exchanges


def _gist(exchanges: list[Exchange], limit: int) -> str:
    """The opening of each reply, together within `limit` bytes."""
    openings = (paragraph(read_reply(each.reply)[0], limit // len(exchanges)) for each in exchanges)
    return " ".join(filter(None, openings))


def _changed(work: Work) -> str:
    if not work["files"]:
        return ""
    left = work["uncommitted"]
    state = (
        UNCOMMITTED
        if left >= len(work["files"])
        else f"{counted(left, 'file')} {UNCOMMITTED}"
        if left
        else ""
    )
    where = ", ".join(filter(None, [work["branch"] and f"on {work['branch']}", state]))
    return one_line(listed(work["files"], 8), 300) + (f" ({where})" if where else "")


def _note(parts: dict[str, str]) -> str:
    return "\n".join(f"{name}: {parts[name]}" for name in _PARTS if parts.get(name))
