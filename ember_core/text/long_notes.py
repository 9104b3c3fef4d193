"""Cutting a long note into the parts by which it is matched and given."""

from ember_core.text.sentences import sentences

PART = 500  # characters


def parts_of(text: str) -> list[str]:
    """Runs of whole lines or sentences. A heading begins a part, and so does a paragraph once one is half full."""
    parts = [""]
    for line in text.splitlines():
        pieces = [line] if len(line) <= PART else sentences(line)
        if len(parts[-1]) > (PART // 8 if line.startswith("#") else PART // 2 if not line.strip() else PART):
            parts.append("")
        for piece in (each[at : at + PART] for each in pieces for at in range(0, len(each), PART)):
            if len(parts[-1]) + len(piece) > PART:
                parts.append("")
            parts[-1] += piece + (" " if len(pieces) > 1 else "")
        parts[-1] += "\n"
    return [part.strip() for part in parts if part.strip()]
