"""Reading a conversation without a model: what is asked, corrected, reported and left to do."""

from ember_core.text.clean import clip, size
from ember_core.text.filler import is_request
from ember_core.text.markdown import list_item, roles
from ember_core.text.sentences import sentences

_NEXT_HEADINGS = (
    "next", "todo", "to do", "to-do", "remaining", "still to", "still open", "follow-up", "follow up",
    "what's left", "what is left", "what's next", "left to do", "open question", "open item", "not done",
    "not yet", "outstanding", "suggested next", "recommended next", "下一步", "后续",
)  # fmt: skip
_NEXT_OPENINGS = (
    "next,", "next:", "next step", "next up", "next i", "next we", "next you", "the next step", "todo",
    "still to do", "still need", "remaining:", "what remains", "what's left", "follow-up:", "you still need",
    "we still need", "i still need", "you'll need to", "you will need to", "i haven't", "i have not", "下一步",
    "i couldn't run", "i could not run", "i didn't run", "i did not run",
)  # fmt: skip
# How a line that introduces a list may end, or what it may hold: "Two things are left:".
_NEXT_ENDINGS = (
    " left",
    " remain",
    " remains",
    " remaining",
    " next",
    " to do",
    " still open",
    " outstanding",
)
_NEXT_PHRASES = ("next step", "follow-up", "still need")
_OFFERS = (
    "want me to ", "do you want me to ", "would you like me to ", "should i ", "shall i ",
    "if you want, i can also ", "if you want, i can ", "if you'd like, i can also ", "if you'd like, i can ",
)  # fmt: skip
_OFFERED = "Offered to "
_SIGNPOSTS = ("here's ", "here is ", "here are ", "summary of ")
_PLEASANTRIES = (
    "let me know", "feel free", "happy to", "hope th", "is there anything", "anything else", "you're welcome",
    "you are welcome", "glad ", "you're absolutely right", "you're right.", "great question",
)  # fmt: skip
_EXCLAMATIONS = frozenset(
    ["done", "perfect", "great", "excellent", "sure", "ok", "okay", "all done", "summary"]
)


_OBJECTIONS = (
    "no", "nope", "don't", "dont", "do not", "never", "stop", "wrong", "that's wrong", "that is wrong", "that's not",
    "not like that", "not that", "skip", "leave", "instead", "i said", "i told you", "you should not", "please don't",
    "please do not", "we don't", "we never", "always", "revert", "undo",
)  # fmt: skip
_BRUSH_OFFS = frozenset(
    "skip leave need needed don't dont forget necessary stop bother never mind".split()  # noqa: SIM905
)
_NO_OBJECTIONS = (
    "leave a ",
    "leave an ",
    "no worries",
    "no problem",
    "no rush",
    "no idea",
    "no such ",
    "no module ",
    "don't worry",
    "don't know",
)
_INPUT_HEADINGS = ("input", "argument", "request", "task", "goal")
BRIEF, TYPED = 160, 700  # characters; a longer prompt is mostly a plan, a template or a log


def goal_of(prompt: str) -> str:
    """What a prompt asks for, without the template or the slash command around it."""
    first, _, rest = prompt.strip().partition(" ")
    if first.startswith("/") and first.count("/") == 1:
        return rest.strip() and f"{first} {rest.strip()}"
    lines = [
        (line.strip(), role) for line, role in roles(prompt.split("\n")) if line.strip() and role != "fence"
    ]
    headings = [
        at for at, (line, role) in enumerate(lines) if role == "prose" and line.lstrip("#")[:1] == " "
    ]
    if not headings:
        return prompt
    for at in headings:
        if lines[at][0].lower().rstrip("s:").endswith(_INPUT_HEADINGS) and at + 1 not in (
            *headings,
            len(lines),
        ):
            return lines[at + 1][0]
    return " ".join([*(line for line, _ in lines[: headings[0]]), lines[headings[0]][0].lstrip("# ")])


def corrections_in(prompt: str) -> list[str]:
    """What a typed prompt says from its first objection on, if it has one."""
    if len(prompt) > TYPED:
        return []
    is_brief = len(prompt) <= BRIEF
    said = [each for line, role in roles(prompt.split("\n")) if role == "prose" for each in sentences(line)]
    at = next(
        (at for at, each in enumerate(said) if _objects(each) or (is_brief and " instead" in each)), len(said)
    )
    correction = " ".join(said[at : at + 2])
    return [correction] if is_request(correction) and not is_refusal(correction) else []


def is_refusal(prompt: str) -> bool:
    """Whether a prompt only turns down what was proposed: "no, skip that"."""
    plain = prompt.lower().replace("’", "'")
    others = [word for word in plain.split() if word.strip(",.!") not in _BRUSH_OFFS]
    return _objects(plain) and not is_request(" ".join(others))


def _objects(sentence: str) -> bool:
    lowered = sentence.lower().replace("’", "'")
    opens = (lowered[len(each) :][:1] in " ,.!" for each in _OBJECTIONS if lowered.startswith(each))
    return not lowered.endswith("?") and not lowered.startswith(_NO_OBJECTIONS) and any(opens)


def read_reply(reply: str) -> tuple[list[str], list[str]]:
    """The sentences that report, and those that name next steps; without code, tables and pleasantries."""
    report: list[str] = []
    steps: list[str] = []
    in_steps = was_item = False
    for line, is_heading, is_item in _lines(reply):
        heading, colon, rest = line.partition(":")
        if (is_heading or colon) and _announces_steps(heading, stands_alone=not rest.strip()):
            in_steps, was_item, line = not rest.strip(), False, rest.strip()
            steps += _sentences(line)
        elif is_heading:
            in_steps = False
        elif in_steps and (is_item or not was_item):
            steps += [each for each in _sentences(line) if not _is_chatter(each)]
            was_item = True
        else:
            in_steps = False
            for sentence in _sentences(line):
                if not _is_chatter(sentence):
                    (steps if _is_step(sentence) else report).append(sentence)
    return report, [_without_lead(step) for step in steps]


def is_offer(step: str) -> bool:
    return step.startswith(_OFFERED)


def paragraph(whole: list[str], limit: int) -> str:
    """As many whole sentences as fit in `limit` bytes, or the start of the first."""
    kept: list[str] = []
    for sentence in whole:
        limit -= size(sentence) + 1
        if limit < 0:
            return " ".join(kept).rstrip(":") or clip(sentence, limit + size(sentence))
        kept.append(sentence)
    return " ".join(kept).rstrip(":")


def _lines(reply: str) -> list[tuple[str, bool, bool]]:
    """Each line of prose without its Markdown, and whether it is a heading or a list item."""
    found: list[tuple[str, bool, bool]] = []
    for line, role in roles(map(str.strip, reply.split("\n"))):
        if role == "fence":
            if found and found[-1][0].endswith(":"):
                found[-1] = (found[-1][0][:-1], *found[-1][1:])
        elif role == "prose" and line.strip("-=*_ ") and not line.startswith("|"):
            first, _, rest = line.partition(" ")
            is_item = list_item(line) is not None
            is_heading = not first.strip("#") or (
                line.startswith("**")
                and line.rstrip(":").find("**", 2) == len(line.rstrip(":")) - 2
                and len(line) < 40
            )
            text = rest if is_item or not first.strip("#>") else line
            found.append((_plain(text).removeprefix("[ ] ").removeprefix("[x] "), is_heading, is_item))
    return found


def _plain(text: str) -> str:
    """A line without bold marks, links' addresses or a leading emoji. Inline code stays as it is."""
    pieces = text.split("`")
    pieces[::2] = [piece.replace("**", "") for piece in pieces[::2]]
    kept, *links = "`".join(pieces).split("](")
    for link in links:
        before, bracket, label = kept.rpartition("[")
        _, closed, after = link.partition(")")
        is_link = bracket and closed and not before.count("`") % 2
        kept = before + label + after if is_link else f"{kept}]({link}"
    first, _, rest = kept.strip().partition(" ")
    is_emoji = first[:1] >= "\u2600" and not any(map(str.isalnum, first))
    return rest.strip() if is_emoji and first[0] not in "❌✗✘" else kept.strip()


def _announces_steps(heading: str, *, stands_alone: bool) -> bool:
    lowered = heading.lower()
    in_a_sentence = lowered.endswith(_NEXT_ENDINGS) or any(map(lowered.__contains__, _NEXT_PHRASES))
    return (len(heading) < 40 and _opens_with(heading, _NEXT_HEADINGS)) or (
        stands_alone and in_a_sentence and len(heading) < 70 and ". " not in heading
    )


def _sentences(line: str) -> list[str]:
    return [
        each if each.endswith((".", "!", "?", ":", "。", "…")) else f"{each}." for each in sentences(line)
    ]


def _is_chatter(sentence: str) -> bool:
    lowered = sentence.lower().replace("’", "'")
    is_signpost = lowered.startswith(_SIGNPOSTS) and lowered.endswith(":")
    return is_signpost or lowered.startswith(_PLEASANTRIES) or lowered.strip(".!: ") in _EXCLAMATIONS


def _is_step(sentence: str) -> bool:
    return _opens_with(sentence, _NEXT_OPENINGS) or sentence.lower().startswith(_OFFERS)


def _opens_with(text: str, phrases: tuple[str, ...]) -> bool:
    """Whether the text starts with one of the phrases as whole words, unlike "Next.js" or "TodoList"."""
    lowered = text.lower().replace("’", "'")
    rests = (
        lowered.removeprefix(phrase).removeprefix("s") for phrase in phrases if lowered.startswith(phrase)
    )
    return any(rest[:1] in " ,:?" or not rest[0].isascii() for rest in rests)


def _without_lead(step: str) -> str:
    lowered = step.lower()
    for lead in ("next: ", "next, ", "todo: ", "next step: ", "next steps: ", "remaining: "):
        if lowered.startswith(lead):
            return step[len(lead) :]
    offer = next((lead for lead in _OFFERS if lowered.startswith(lead)), None)
    return f"{_OFFERED}{step[len(offer) :].rstrip('?.')}." if offer else step
