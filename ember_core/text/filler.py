"""Words and prompts that are only talk, such as "ok, go on": they say nothing about any one project."""

from ember_core.text.terms import query_terms, words

_THANKS = frozenset(["thanks", "thank", "thx", "ty", "cheers", "bye", "goodbye", "谢谢"])
_TALK = _THANKS | frozenset(
    """actually agreed ahead alright anything anyway awesome better carry continue cool correct done else
    exactly excellent fine go going good got great hello hey hi hm hmm k keep later lgtm like look looks lot
    maybe much next nice nope oh ok okay perfect proceed really right see seems something sorry sounds still
    sure thing things think today try wait want way well worked works wrong yeah yep yes yup
    继续 好的 可以 一下 这个 那个 怎么 什么 帮我 我们 一个 请帮 好 是 对 계속""".split()  # noqa: SIM905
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
_STOCK_PHRASES = ("good job", "great job", "nice job", "good work", "great work", "nice work")
_FAREWELLS = (
    "gotta go", "gotta run", "got to go", "have to go", "have to run", "need to go", "see you", "see ya",
    "good night", "goodnight", "signing off", "logging off", "heading out", "call it a day", "that's all",
    "done for the day", "talk soon", "talk later",
)  # fmt: skip


def is_filler(term: str) -> bool:
    """Whether a search term is only talk or grammar, as Japanese written in hiragana alone mostly is."""
    return term in _TALK or term in FOREIGN or "\u3040" <= min(term) <= max(term) <= "\u309f"


def is_request(prompt: str) -> bool:
    """Whether a prompt asks for something of its own, unlike "ok", "go on" or "thanks"."""
    text = _plain(prompt)
    for phrase in (*_STOCK_PHRASES, *_FAREWELLS, "tomorrow", "tonight"):
        text = text.replace(phrase, "")
    return text not in ("exit", "quit") and not all(map(is_filler, query_terms(text)))


def is_farewell(prompt: str) -> bool:
    text = _plain(prompt)
    takes_leave = not _THANKS.isdisjoint(words(text)) or any(map(text.__contains__, _FAREWELLS))
    return takes_leave and not is_request(prompt)


def _plain(prompt: str) -> str:
    return prompt[:500].lower().replace("’", "'").strip()
