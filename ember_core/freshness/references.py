"""What a text tells its reader to use: paths, names, flags, tasks, dependencies and the package manager.

This reads words only. Whether a repository holds any of it is for `lookup.py` to say, so a guess that is
wrong here costs nothing. What the text forbids, tells of in the past or gives as an example is an aside.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ember_core.freshness.manifests import MANAGERS, task_in
from ember_core.text.markdown import list_item, roles
from ember_core.text.sentences import sentences
from ember_core.text.terms import STOP_WORDS

if TYPE_CHECKING:
    from typing import Literal

    from ember_core.freshness.anchors import Kind

    Stance = Literal["uses", "keeps", "aside"]  # "keeps": the text forbids taking it away

MAX_LINE_LENGTH = 5000
MAX_LENGTH = 200
SNIPPET = "snippet"  # a name in a block of code may be just a variable of that block


class Reference(NamedTuple):
    kind: Kind
    text: str
    context: str = ""  # the folder that a path is listed under, or SNIPPET
    stance: Stance = "uses"
    line: int = 1


def _any(listed: str) -> str:
    return rf"(?<![\w-])(?:{'|'.join(listed.split())})(?![\w-])".replace("_", " ")


_FORBIDS = re.compile(
    _any("never not no nor don't dont doesn't didn't won't can't cannot avoid stop without instead_of")
    + "|"
    + _any("rather_than over unlike forbidden banned wrong bad remove delete drop")
    + "|❌|✗|🚫"
)
_FORBIDS_AFTERWARDS = re.compile(
    r"\W*(?:\w+ ){0,2}?(?:(?:is|are) (?:not|never|forbidden|banned|wrong|gone|obsolete|unused)"
    r"|(?:does|do|must|should) ?(?:not|n't|never) (?:exist|work|be (?:used|run|called)))"
)
_UNLESS = re.compile(_any("never not don't dont") + ".*" + _any("without unless before forget skip except"))
_KEEPS = re.compile(
    _any("keep keeps stay stays remain preserve (?:never|not|don't)_(?:remove|delete|drop|rename)")
)
_PAST = re.compile(
    _any("removed deleted dropped renamed replaced retired superseded migrated moved_from no_longer")
    + "|"
    + _any("previously formerly originally anymore deprecated (?:we|it|that|which|¤)_used_to verified_by")
)
_PAST_NEARBY = re.compile(_any("was were had old former legacy"))
_EXAMPLE = re.compile(_any(r"e\.g\.?,? eg such_as like examples? for_instance as_in say") + "|例")
_IF_PRESENT = re.compile(_any("if when") + ".*" + _any("exists? present available"))
_CLAUSE_END = re.compile(
    r";| [-–—] |—|→|"
    + _any("so because but since")
    + r"|[,:] (?=(?:instead |just )?(?:use|run|call|prefer|always))"
)

_SPAN = re.compile(r"`+([^`]+)`+")
_URL = re.compile(r"\b[a-z][a-z+]*://\S+")
_PLACEHOLDER = re.compile(r"[<{*$%]|\.\.\.|…")
_TOKEN = re.compile(r"[\w./@~$<{*-][\w./@+~$<>{}*%-]*", re.ASCII)
_FILE = re.compile(r"[\w./@+-]*\w\.[a-z]\w{0,9}|\.[a-z][\w.-]+|(?:.*/)?(?:[A-Z][a-z]+file|justfile)")
_FLAG = re.compile(r"--[a-z][a-z0-9]+(?:-[a-z0-9]+)*")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,}", re.ASCII)
_SHAPED = re.compile(r"[A-Za-z0-9]_[A-Za-z]|^_[a-z]|^[a-z]{2,}[A-Z][a-z]|[a-z][A-Z]\w*[a-z][A-Z]")
_CAMEL = re.compile(r"[a-z][A-Z]")
_WORD = re.compile(r"(?<![\w./@-])@?[A-Za-z][\w/-]*\w(?![\w/-]|\.\w)", re.ASCII)
_BEFORE_A_TOOL = re.compile(
    _any("use uses using with via by through and or on") + r" \**$|[+,(] ?$|\*\*$|^$|: $"
)
_SERVER = re.compile(r"([A-Za-z][A-Za-z0-9]+)\W{1,3}MCP\b")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?:\s.*|$)")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "fish", "powershell", "text")
_ELSEWHERE = ("-g", "--global", "dlx", "create", "init", "tool", "view", "info", "publish", "login", "whoami")
# A flag of one of these is no less valid when the repository's scripts stop using it.
_OUTSIDE_PROGRAMS = frozenset(
    """git gh docker kubectl helm terraform curl wget ssh rsync tar grep rg find sed go cargo rustup node npx
    bunx deno tsc eslint prettier vitest jest python python3 pip pipx uvx pytest ruff mypy gradle mvn dotnet
    brew apt apt-get golangci-lint claude codex gemini aws gcloud az""".split()  # noqa: SIM905
)


def references_in(text: str) -> Iterator[Reference]:
    """Everything that a Markdown text may refer to, asides too, in order."""
    heading = label = started = language = ""
    for number, (line, role) in enumerate(roles(text.split("\n")), 1):
        line = line[:MAX_LINE_LENGTH].replace("’", "'")
        if role == "fence":
            language, started = line.strip(" `~\r").lower().partition(" ")[0], ""
            continue
        is_item = list_item(line) is not None or line.lstrip().startswith("|")
        if role == "prose" and line.startswith("#"):
            heading, label, started = line, "", ""
        elif role == "prose" and line.strip() and not is_item and not line.startswith(" "):
            label = ""
        folder = _folder_in(label) or _folder_in(heading)
        is_aside = _introduces_asides(label) or _introduces_asides(heading)
        if role == "code":
            label = line if _COMMENT.fullmatch(line.rstrip()) else label
            found = _in_block(line, language)
        else:
            started = "" if is_item or not line.strip() else started
            found = _in_prose(list_item(line) or line, started)
            started = "" if line.startswith("#") else _unfinished(line)
            label = line if not is_item and line.rstrip("* \r").endswith(":") else label
        for each in found:
            if len(each.text) <= MAX_LENGTH:
                context = folder if each.kind == "path" else each.context
                yield Reference(each.kind, each.text, context, "aside" if is_aside else each.stance, number)


def claimed_in(text: str) -> list[Reference]:
    """Each thing that the text relies on, once."""
    claimed = (each for each in references_in(text) if each.stance != "aside")
    return list({each[:2]: each for each in reversed(list(claimed))}.values())[::-1]


def asides_in(text: str) -> set[str]:
    """What the text names without ever relying on it."""
    found = list(references_in(text))
    return {each.text for each in found} - {each.text for each in found if each.stance != "aside"}


def folder_of(path: str) -> str:
    """The folder that an instruction file speaks from: `web` for web/AGENTS.md and web/.cursor/rules/a.mdc."""
    return (
        ""
        if path.startswith(("/", "~"))
        else f"/{path}".partition("/.")[0].removesuffix(f"/{path.rpartition('/')[2]}")[1:]
    )


# How the text stands towards what it names


def _masked(text: str) -> str:
    """Lower-case words, with a sign for each piece of code so that none of it is taken for a cue."""
    return _SPAN.sub("¤", text).replace("`", "").lower()


def _stance(before: str, after: str) -> Stance:
    """From the sentence around a reference."""
    before, after = _masked(before), _masked(after)
    lead, tail = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    clause = f"{lead}¤{tail}"
    if _PAST.search(f"{before}¤{after}") or _PAST_NEARBY.search(clause) or _IF_PRESENT.search(clause):
        return "aside"
    is_quoted = before.count('"') % 2 and " " in before.rpartition('"')[2]  # what someone might say or see
    if is_quoted or _EXAMPLE.search(re.sub(r"\([^()]*\)", "", before)) or _FORBIDS_AFTERWARDS.match(tail):
        return "aside"
    if _KEEPS.search(clause):
        return "keeps"
    return (
        "aside" if _FORBIDS.search(re.sub(r"\([^()]*\)", "", lead)) and not _UNLESS.search(lead) else "uses"
    )


def _introduces_asides(label: str) -> bool:
    """Whether a heading or a line such as "Never run:" says that what follows is not to be relied on."""
    last = (sentences(label) or [""])[-1]
    return bool(last) and _stance(last, "") == "aside"


def _unfinished(line: str) -> str:
    """The start of a sentence that goes on in the next line."""
    return (sentences(line.rstrip('")') + " ¤") or [""])[-1].removesuffix("¤")


def _folder_in(label: str) -> str:
    folders = [span for span in _SPAN.findall(label) if span.endswith("/") and " " not in span]
    return folders[0].strip("/") if len(folders) == 1 else ""


# What it names


def _in_prose(line: str, started: str) -> Iterator[Reference]:
    for sentence in sentences(_URL.sub("", line)):
        for start, end, reference in _in_sentence(sentence):
            yield reference._replace(stance=_stance(started + sentence[:start], sentence[end:]))
        started = ""


def _in_sentence(sentence: str) -> Iterator[tuple[int, int, Reference]]:
    for span in _SPAN.finditer(sentence):
        for reference in _in_span(span[1].strip()):
            yield span.start(), span.end(), reference
    prose = _SPAN.sub(lambda span: "¤" * len(span[0]), sentence).replace("**", "  ")
    program = ""
    for token in _TOKEN.finditer(prose):
        word = token[0].rstrip(".")
        program = word if word in _OUTSIDE_PROGRAMS or word in MANAGERS else program
        found = [] if program and word.startswith("--") else list(_in_token(word, is_code=False))
        found += _bare_command(prose[token.start() : token.start() + MAX_LENGTH].split()[:3])
        yield from ((token.start(), token.end(), each) for each in found)
    for match in _WORD.finditer(prose):
        before = sentence[max(match.start() - 12, 0) : match.start()].lower()
        if _BEFORE_A_TOOL.search(before) and (word := match[0].lower()) not in STOP_WORDS:
            yield match.start(), match.end(), Reference("dependency", word)
            if word in MANAGERS:
                yield match.start(), match.end(), Reference("manager", word)
    for match in _SERVER.finditer(sentence):
        yield match.start(), match.end(), Reference("server", match[1].lower())


def _bare_command(words: list[str]) -> list[Reference]:
    """Without backticks, "just" and "make" are English unless the word after them is not."""
    words = [word.rstrip(".,;:)") for word in words]
    task = task_in(words)
    is_plain = task and (words[0] in MANAGERS or not task.name.isalpha())
    return [Reference("task", task.command)] if task and is_plain else []


def _in_span(code: str) -> Iterator[Reference]:
    if " " in code and re.match(r"(?:\w+=\S* )*[\w./-]+ (?![=(])", code):
        yield from _in_command(code)
        return
    if _WORD.fullmatch(code):
        yield Reference("dependency", code.lower())
        if code in MANAGERS:
            yield Reference("manager", code)
    if _IDENTIFIER.fullmatch(name := code.removesuffix("()")):
        yield Reference("name", name)
    elif re.fullmatch(r"\w+(?::[\w-]+)+", code):
        yield Reference("value", code)
    else:
        found = (each for token in _TOKEN.findall(code) for each in _in_token(token, is_code=True))
        yield from (each for each in found if each.kind != "value" or " " not in code)


def _in_block(line: str, language: str) -> Iterator[Reference]:
    code = _COMMENT.sub("", _URL.sub("", line)).strip()
    if language in _SHELLS:
        yield from _in_command(code.removeprefix("$ "))
    else:
        yield from (each._replace(context=SNIPPET) for each in _names_in(_STRING.sub("", code)))


def _in_command(line: str) -> Iterator[Reference]:
    for command in re.split(r"&&|\|\|?|;", _STRING.sub("", line)):
        words = command.split()
        run = next((words[at:] for at, word in enumerate(words) if "=" not in word), [""])
        if run[0] in MANAGERS and run[1:] and not any(word in _ELSEWHERE for word in run):
            yield Reference("manager", run[0])
        if task := task_in(run):
            yield Reference("task", task.command)
        elif run[1:] and run[0] not in _OUTSIDE_PROGRAMS:
            yield Reference("dependency", run[0])
        is_outside = run[0] in _OUTSIDE_PROGRAMS or (run[0] in MANAGERS and not task)
        for token in _TOKEN.findall(command):
            if not (is_outside and token.startswith("--")) and not (task and token == task.name):
                # A plain argument is mostly made up for the occasion, as a branch or an id is.
                yield from (each for each in _in_token(token, is_code=True) if each.kind != "value")


def _in_token(token: str, *, is_code: bool) -> Iterator[Reference]:
    token = token.removeprefix("@") if token.endswith(".md") else token
    if _FLAG.fullmatch(token):
        yield Reference("flag", token)
    elif "/" in token or _FILE.fullmatch(token):
        if path := _fixed_part(token):
            yield Reference("path", path)
        if is_code and path == token and "/" in token.strip("/") and not _FILE.fullmatch(token):
            yield Reference("value", token.strip("/"))
        if "/" not in token and "-" not in token:
            yield from _names_in(token) if is_code or _CAMEL.search(token) else ()
    elif is_code and re.fullmatch(r"[A-Za-z]\w*(?:-\w+)+", token):
        yield Reference("value", token)
    elif is_code:
        yield from _names_in(token)
    else:
        yield from (Reference("name", name) for name in _IDENTIFIER.findall(token) if _SHAPED.search(name))


def _names_in(code: str) -> Iterator[Reference]:
    """The identifiers that could be no word of a sentence, nor a keyword of a language."""
    for name in _IDENTIFIER.findall(code):
        if _SHAPED.search(name) or _CAMEL.search(name):
            yield Reference("name", name)


def _fixed_part(path: str) -> str:
    """A path inside the project up to its first placeholder: `tests/` of `tests/<name>.py`."""
    path = path.removeprefix("./")
    if placeholder := _PLACEHOLDER.search(path):
        path = path[: path.rfind("/", 0, placeholder.start()) + 1]
    return "" if path.startswith(("/", "~", "-")) or not path.strip("./") else path
