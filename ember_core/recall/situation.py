"""What memories are matched against: a request, and the conversation and work around it."""

from __future__ import annotations

from ember_core.text.filler import FOREIGN, is_farewell, is_filler
from ember_core.text.limits import searchable
from ember_core.text.terms import STOP_WORDS, query_terms, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ember_core.project.project import Project

WHOLE_CHARACTERS, PIECE_CHARACTERS = 700, 400
MAX_PIECES = 9  # with the whole and the situation, within one batch of the encoder
SPLIT_FROM_CHARACTERS, SPLIT_FROM_SENTENCES, SPLIT_FROM_TERMS = 80, 3, 24
_FRAMES = ("at ", 'File "', "Traceback (", "```")


class Passage:
    """A piece of text that is matched on its own. Its `telling` terms are those that are not filler."""

    __slots__ = ("telling", "terms", "text")

    def __init__(self, text: str, limit: int) -> None:
        self.text = _ends(text, limit)
        self.terms = query_terms(self.text)
        self.telling = [term for term in self.terms if not is_filler(term)]

    @property
    def is_english(self) -> bool:
        found = set(words(self.text.lower()))
        letters = "".join(found)
        other_script = sum(letter > "\u024f" for letter in letters) if not letters.isascii() else 0
        is_foreign = len(found & FOREIGN) > max(1, len(found & STOP_WORDS), len(found) // 8)
        return not is_foreign and other_script * 4 <= len(letters)


class Situation:
    """A request as `passages`, the whole of it first; and `in_full`, with its setting, if it has one.

    `reply` is what the agent last said. `work` are its latest files, searches and commands, oldest first,
    and `files` the paths that it has read or edited, latest first.
    """

    def __init__(
        self, request: str, reply: str = "", work: Sequence[str] = (), files: Sequence[str] = ()
    ) -> None:
        self.request, self.files = searchable(request).strip(), files
        self.passages = _passages(self.request)
        doing = "; ".join(dict.fromkeys(work))
        if not self.has_subject and (reply or doing) and not is_farewell(self.request):
            self.passages = [Passage(reply or doing, WHOLE_CHARACTERS)]  # what "yes, do that" says yes to
        pieces = (_ends(self.request, 400), _ends(doing, 250), _ends(reply, 350))
        self.in_full = "\n".join(filter(None, pieces)) if reply or doing else ""
        self._answer: Callable[[], list[bytes]] | None = None

    def ask_for_vectors(self, project: Project) -> Callable[[], list[bytes]]:
        """Set the encoder to work, once. The result collects a vector for each passage, and one for `in_full`.

        The default model reads only English: to it, any two texts in another language are alike.
        """
        if not project.embedder or (
            project.settings.embedder == "minilm" and not self.passages[0].is_english
        ):
            return list
        texts = [*(passage.text for passage in self.passages), *filter(None, [self.in_full])]
        self._answer = self._answer or project.embedder.request(texts, hurried=project.deadline is not None)
        return self._answer

    @property
    def has_subject(self) -> bool:
        return any(passage.telling for passage in self.passages)


def _passages(request: str) -> list[Passage]:
    """A long request may ask for several things, so its pieces are matched too."""
    whole = Passage(request, WHOLE_CHARACTERS)
    if len(request) < SPLIT_FROM_CHARACTERS:
        return [whole]
    texts, several = _sentences(request), SPLIT_FROM_SENTENCES if len(whole.terms) < SPLIT_FROM_TERMS else 2
    if len(texts) < several:
        return [whole]
    if len(texts) > MAX_PIECES:  # the ends stay alone: a request stands before or after what was pasted
        middle, runs = texts[1:-1], MAX_PIECES - 2
        cuts = [len(middle) * at // runs for at in range(runs + 1)]
        texts = [texts[0], *(" ".join(middle[cuts[at] : cuts[at + 1]]) for at in range(runs)), texts[-1]]
    pieces = (Passage(text, PIECE_CHARACTERS) for text in texts)
    return [whole, *(piece for piece in pieces if len(piece.telling) > 1)]


def _sentences(request: str) -> list[str]:
    """Distinct sentences and lines, without the frames of a traceback."""
    from ember_core.text.sentences import sentences

    lines = dict.fromkeys(each for line in request.splitlines() for each in sentences(line))
    return [line for line in lines if not (line.startswith(_FRAMES) and line[-1] not in ".?!")]


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"
