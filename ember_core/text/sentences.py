"""Cutting prose into sentences. Hooks can afford it."""

_ABBREVIATIONS = ("e.g.", "i.e.", "eg.", "ie.", "vs.", "cf.", "etc.", "approx.", "incl.")
_WIDE_STOPS = {ord(stop): f"{stop} " for stop in "。！？"}
_STOPS = (".", "!", "?", "。", "！", "？")


def sentences(line: str) -> list[str]:
    """The sentences of one line or paragraph, with single spaces. A stop inside `code` ends none."""
    found: list[list[str]] = [[]]
    in_code, is_paired = False, line.count("`") % 2 == 0
    for word in (line if line.isascii() else line.translate(_WIDE_STOPS)).split():
        found[-1].append(word)
        in_code ^= is_paired and word.count("`") % 2 == 1
        if not in_code and _ends_sentence(word, is_first=len(found[-1]) == 1):
            found.append([])
    return [" ".join(words) for words in found if words]


def _ends_sentence(word: str, *, is_first: bool) -> bool:
    bare = word.rstrip("*")
    if not bare.endswith(_STOPS) or bare.endswith("..") or not bare.strip(".!?"):  # `ruff check .` goes on
        return bare in ("?", "!")  # French puts a space before these
    return bare.lower().lstrip("(") not in _ABBREVIATIONS and not (is_first and bare[:-1].isdecimal())
