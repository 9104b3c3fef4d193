"""The sentences of a prompt that its sender wrote, apart from what they pasted or quoted. Hooks can afford it."""

from __future__ import annotations

from ember_core.text.fence import without_blocks
from ember_core.text.markdown import list_item, roles
from ember_core.text.sentences import sentences
from ember_core.text.terms import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_READ = 8000  # characters of one prompt
MAX_TYPED = 1500  # more prose than this is mostly a pasted brief


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Before a colon, these announce somebody else's text, unless one of the user's own cues stands there too.
_ANNOUNCES = _words(
    """says said wrote writes reads replied suggests suggested answered output outputs prints printed log logs
    error errors warning trace feedback comment comments review reviewer message page article post email ticket
    issue pasted paste copied quote response reply result results excerpt snippet contents transcript readme
    say sent docs documentation site website"""
)
_MAY_ANNOUNCE = _words("this following here from below")
_POINTS = _words("this here below following pasted copied")
_TEXTS = _words(
    "page article post email log logs output excerpt snippet transcript text feedback comment says said"
)
_HANDLES = _words("complains shows claims thinks translate summarise summarize rewrite proofread explain")
_OWN_CUES = _words("remember rule rules convention conventions mind told again future forward on times")
_ANNOUNCED_WITHIN = 8  # words before the colon
_QUOTED_LINES = (">", "|", "//", "/*", "--- ", "+++ ", "@@")
_OUTPUT_LINES = (
    "$ ", "#", "[", "{", "===", 'File "', "Traceback", "npm ERR", "npm warn", "error:", "warning:", "hint:",
    "fatal:", "remote:",
)  # fmt: skip
_LEVELS = _words("ERROR WARN WARNING INFO DEBUG FAIL FAILED FATAL PASS NOTICE")


class Typed:
    """A prompt's own sentences. The doubtful ones come after pasted text that has no clear end."""

    __slots__ = ("doubtful", "sure")

    def __init__(self, prompt: str) -> None:
        self.sure: list[str] = []
        self.doubtful: list[str] = []
        in_quotation = False
        for line, is_doubtful in _own_lines(without_blocks(prompt[:MAX_READ])):
            for sentence in sentences(list_item(line) or line):
                if not in_quotation and not sentence.startswith(('"', "“")):
                    (self.doubtful if is_doubtful else self.sure).append(sentence)
                in_quotation ^= opens_quotation(sentence)
        if sum(map(len, [*self.sure, *self.doubtful])) > MAX_TYPED:
            self.sure, self.doubtful = [], [*self.sure, *self.doubtful]

    @property
    def opening(self) -> list[str]:
        """The sure sentences; or, of a long text, the first few, where a request usually stands."""
        return self.sure or self.doubtful[:3]


def opens_quotation(text: str) -> bool:
    """Whether a text opens or closes a quotation, and not both."""
    return sum(map(text.count, '"“”')) % 2 == 1


def _own_lines(prompt: str) -> Iterator[tuple[str, bool]]:
    is_doubtful, closing_tag = False, ""
    paste = ""  # "announced" until its first line, then "running" until a blank one
    for raw, role in roles(prompt.splitlines()):
        line = raw.strip().removesuffix("\\")  # a terminal's way to break a line
        if closing_tag := closing_tag or _closing_tag(line, prompt):
            closing_tag, paste = "" if closing_tag in line else closing_tag, ""
        elif role != "prose":
            paste = ""  # the fence has marked its end
        elif not line:
            paste = "" if paste == "running" else paste
        elif paste or _is_output(line):
            paste, is_doubtful = "running", True
        elif not raw.startswith(("  ", "\t")) or (list_item(line) and not raw.startswith("    ")):
            if line.startswith(_QUOTED_LINES):
                continue
            own, rest, is_sure = _split_at_paste(line)
            yield own, is_doubtful
            if is_sure:
                paste, is_doubtful = "running" if rest else "announced", is_doubtful or bool(rest)
            elif own != line or (own.endswith(":") and not _MAY_ANNOUNCE.isdisjoint(_announcing(own))):
                is_doubtful = True
                yield rest, True
            else:
                is_doubtful = is_doubtful or _introduces(line)


def _introduces(line: str) -> bool:
    """Whether a line without a colon may lead up to pasted text, as "CI printed this" does."""
    said = set(words(line.lower()))
    is_open = line[-1].isalnum() and not list_item(line)
    return bool(said & _POINTS and said & _TEXTS) or (
        is_open and bool(said & (_POINTS | _ANNOUNCES | _HANDLES))
    )


def _closing_tag(line: str, prompt: str) -> str:
    """The tag that ends the block which this line opens, as in `<logs>`."""
    name = line[1:60].partition(">")[0].partition(" ")[0] if line.startswith("<") else ""
    return f"</{name}>" if name and f"</{name}>" in prompt else ""


def _is_output(line: str) -> bool:
    """Whether a program or a document's author wrote this line, by how it starts."""
    if line.startswith("[Image"):  # a client's mark for an attachment
        return False
    first = line.split(None, 3)[:3]
    is_drawn = "\u2300" <= line[0] <= "\u27bf"  # boxes, ticks and the marks of a terminal's panels
    is_dated = line[:2].isdecimal() and (first[0].count(":") == 2 or first[0].count("-") == 2)
    is_error = first[0].endswith(("Error:", "Exception:"))
    has_level = any(word.strip("[]:") in _LEVELS for word in first)
    return line.startswith(_OUTPUT_LINES) or is_drawn or is_dated or is_error or has_level


def _announcing(before_colon: str) -> list[str]:
    last = words(before_colon[-200:].lower())[-_ANNOUNCED_WITHIN:]
    is_own = not _OWN_CUES.isdisjoint(last[-3:]) or last[-2:] == ["i", "said"]
    return [] if is_own else last


def _split_at_paste(line: str) -> tuple[str, str, bool]:
    """A line up to a colon that announces other text, that text, and whether it surely is pasted."""
    at = 0
    while at := f"{line} ".find(": ", at) + 1:
        announcing = _announcing(line[:at])
        is_sure = not _ANNOUNCES.isdisjoint(announcing)
        if is_sure or "from" in announcing[-3:] or not _MAY_ANNOUNCE.isdisjoint(announcing[-1:]):
            return line[:at], line[at:].strip(), is_sure
    return line, "", False
