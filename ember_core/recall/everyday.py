"""Everyday language: the words and prompts that say nothing about any one project."""

import os

from ember_core.settings.paths import read_text

FILLER = frozenset(
    """actually agreed ahead alright anything anyway awesome better bye carry continue cool correct done
    else exactly fine go going good got great hello hey hi hm hmm lgtm like look looks maybe much next nice
    nope oh ok okay perfect proceed really right see seems something sorry sounds still sure thank thanks
    thing things think thx try ty wait want way well works wrong yeah yep yes yup
    继续 好的 谢谢 可以 一下 这个 那个 怎么 什么 帮我 我们 一个 请帮 好 是 对 계속""".split()  # noqa: SIM905
)
# Function words of German, French, Spanish, Portuguese, Italian and Dutch that are rare in English.
FOREIGN = frozenset(
    """aber auch auf aus bei bitte das dem den der die ein eine einen für ich im ist kannst mir mit nicht
    noch nur sind und von werden wie wir wird zu
    au aux avec ce cette dans de des du est et il je la le les ne nous pas pour que qui sont sur un une
    al como cómo con del el en es esta este las lo los para pero por qué se una
    da dos em na não uma com che della di gli il perché sono
    dat een het ik niet van voor zijn""".split()  # noqa: SIM905
)
_PROBES = read_text(os.path.join(os.path.dirname(__file__), "probes.txt")) or ""
_PROBE_WORDS = _PROBES.lower().replace("\\n", " ").translate(dict.fromkeys(map(ord, "\n.,?!:`'()-_"), " "))


def probes() -> list[str]:
    """Prompts that anyone might give a coding agent, written for Ember. The gate calibrates on them."""
    return [line.replace("\\n", "\n") for line in _PROBES.splitlines()]


def commonness(term: str) -> int:
    """How often the probes use a word."""
    return _PROBE_WORDS.count(f" {term} ")


def is_filler(term: str) -> bool:
    """Whether a term is only talk or grammar, as Japanese written in hiragana alone mostly is."""
    return term in FILLER or term in FOREIGN or "\u3040" <= min(term) <= max(term) <= "\u309f"
