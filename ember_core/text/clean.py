"""Making outside text safe to store and show, and cutting it to size."""

ELLIPSIS = "…"
_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"]
_INVISIBLE = [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF, *range(0xE0000, 0xE0080)]
_REMOVED: dict[int, str | None] = {**dict.fromkeys([*_CONTROLS, *_INVISIBLE]), ord("\r"): "\n"}


def clean(text: str) -> str:
    """Text without terminal escapes, control characters, bidi overrides or lone surrogates."""
    if "\x1b" in text:
        import re

        text = re.sub(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))", "", text)
    return text.encode("utf-8", "replace").decode().replace("\r\n", "\n").translate(_REMOVED)


def size(text: str) -> int:
    """Length in UTF-8 bytes, which is what clients limit."""
    return len(text.encode("utf-8", "replace"))


def clip(text: str, limit: int) -> str:
    """At most `limit` UTF-8 bytes, cut at a word where one is near, with an ellipsis if cut."""
    data = text[: limit + 1].encode("utf-8", "replace")
    if len(data) <= limit:
        return text
    kept = data[: max(limit - size(ELLIPSIS), 0)].decode("utf-8", "ignore")
    space = kept.rfind(" ", max(len(kept) - 20, len(kept) // 2))
    return (kept[:space] if space > 0 else kept).rstrip() + ELLIPSIS


def one_line(text: str, limit: int) -> str:
    """The start of `text` on one line of at most `limit` bytes."""
    return clip(" ".join(text[: limit * 8].split()), limit)


def counted(number: int, singular: str, plural: str = "") -> str:
    """A number with its noun: "1 memory", "2 memories"."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def listed(names: list[str], most: int) -> str:
    """Up to `most` names, and how many were left out."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
