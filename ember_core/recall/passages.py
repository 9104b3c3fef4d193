"""Reading a prompt: the whole of it, and each of its sentences if it may hold several requests."""

from __future__ import annotations

from ember_core.recall.everyday import FOREIGN, is_filler
from ember_core.text.limits import searchable
from ember_core.text.terms import query_terms, words

PASSAGE_CHARACTERS = 700
SENTENCE_CHARACTERS = 300
MAX_SENTENCES = 40
SPLIT_FROM_SENTENCES, SPLIT_FROM_TERMS = 3, 24
_FRAMES = ("at ", 'File "', "Traceback (", "```")
_SENTENCE_ENDS = (". ", "? ", "! ", "; ", "。", "\uff1f", "\uff01")


class Passage:
    """A piece of a prompt that is matched on its own. Its `telling` terms are those that are not filler."""

    __slots__ = ("telling", "terms", "text")

    def __init__(self, text: str, limit: int) -> None:
        self.text = _ends(text, limit)
        self.terms = query_terms(self.text)
        self.telling = [term for term in self.terms if not is_filler(term)]

    @property
    def is_english(self) -> bool:
        found = words(self.text.lower())
        foreign = len(FOREIGN.intersection(found))
        letters = "".join(found)
        other_script = sum(letter > "\u024f" for letter in letters) if not letters.isascii() else 0
        return foreign <= max(1, len(found) // 8) and other_script * 4 <= len(letters)


class Prompt:
    """The part of a prompt that is read, as `passages`: the whole of it first, then its sentences in order."""

    def __init__(self, text: str) -> None:
        self.text = searchable(text).strip()
        self.passages = passages(self.text)

    @property
    def is_filler(self) -> bool:
        return not any(passage.telling for passage in self.passages)


def passages(prompt: str) -> list[Passage]:
    whole, texts = Passage(prompt, PASSAGE_CHARACTERS), _sentences(prompt)
    several = SPLIT_FROM_SENTENCES if len(whole.terms) < SPLIT_FROM_TERMS else 2
    if len(texts) < several:
        return [whole]
    if len(texts) > MAX_SENTENCES:
        texts = texts[: MAX_SENTENCES // 2] + texts[-MAX_SENTENCES // 2 :]
    sentences = [each for text in texts if len((each := Passage(text, SENTENCE_CHARACTERS)).telling) > 1]
    return [whole, *sentences] if len(sentences) >= several or whole.text != prompt else [whole]


def _sentences(prompt: str) -> list[str]:
    """Distinct sentences and lines, without the frames of a traceback."""
    for end in _SENTENCE_ENDS:
        prompt = prompt.replace(end, f"{end}\n")
    lines = dict.fromkeys(line.strip() for line in prompt.splitlines())
    return [line for line in lines if line and not (line.startswith(_FRAMES) and line[-1] not in ".?!")]


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"
