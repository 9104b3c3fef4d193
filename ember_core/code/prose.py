"""Picking the readable paragraphs of a document from among its badges, directives and tables."""

import re

from ember_core.text.markdown import roles

_LEAST_WORDS = 7
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")


def paragraphs(text: str) -> list[str]:
    """The runs of lines between blank ones and headings, outside code blocks. A link becomes its words."""
    prose = "\n".join(line if role == "prose" else "" for line, role in roles(text.split("\n")))
    prose = re.sub(r"^(#+ .*)$", r"\n\1\n", _LINK.sub(r"\1", prose), flags=re.MULTILINE)
    return [block.strip() for block in re.split(r"\n\s*\n", prose) if block.strip()]


def is_sentence(paragraph: str) -> bool:
    """Whether a paragraph is running text, not a heading, a list, markup or an import."""
    is_markup = paragraph.startswith(("#", "<", "!", "[", "|", "..", "- ", "* ", ">", ":", "import "))
    return not is_markup and len(paragraph.split()) >= _LEAST_WORDS
