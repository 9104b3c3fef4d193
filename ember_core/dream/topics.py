"""Topics that the user raised in several sessions, and that no memory covers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from ember_core.archive.filters import Filter, turns_clause
from ember_core.archive.read import read, turns_by_key
from ember_core.archive.record import Turn
from ember_core.archive.store import Archive
from ember_core.learning.known import is_echo, like
from ember_core.learning.leads import archive_cursor, newest_key
from ember_core.learning.marks import was_offered, write_mark
from ember_core.learning.proposals import Proposal, propose, room
from ember_core.learning.quotes import MAX_READ, from_turn, plain, sentences
from ember_core.learning.run import Run
from ember_core.project.project import Project
from ember_core.text.stems import stem
from ember_core.text.terms import STOP_WORDS, index_text, parts, query_terms

MIN_SESSIONS, MIN_ASKED = 3, 2
RECENT_PROMPTS, PROMPT_CHARACTERS = 1500, 600
MAX_TRIED, REPLY_TURNS = 200, 40
STATEMENT_CHARACTERS = range(40, 400)

# The words of any programming session, which name no topic.
_EVERYDAY = frozenset(
    stem(word)
    for word in """add again already another anything bad best better branch break broken bug build call change
    check clean code commit continue correct create current delete different done edit else error even every
    everything explain fail failure feature file find fine finish first fix function get give go good got great
    help idea implement instead issue keep know last latest like line little look lot made main make many maybe
    mean merge message method might missing move much must name need never new next nice nothing ok okay old one
    open output pass plan pr problem pull push put quick read ready really remove rename request rest review right
    run running say see seem set show small something sound start step still stuff sure take tell test thank thing
    think time today try two unit update use want way well work write wrong yeah yes always ahead back up down out
    off""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W\d][\w-]{1,40}|\S")
_EXPLAINS = re.compile(
    r"\b(?:because|so that|must|only|always|never|requires?|uses|is|are|lives|runs)\b", re.I
)
_ASKS = re.compile(r"^\W*(?:why|how|what|where|which|when|who|explain|remind me)\b", re.I)
_NARRATES = re.compile(
    r"\b(?:I|I['’]\w+|me|let['’]s|you|your|now|here)\b|^(?:it|this|that|these)\b|[?:]$", re.I
)

Mention = tuple[Turn, str]  # a prompt, and its sentence that names the topic


def propose_topics(run: Run) -> None:
    """Propose a note on a topic that came up in several sessions and was never stored."""
    for project in run.projects():
        archive = run.archive(project)
        cursor, newest = archive_cursor(run, project), newest_key(archive)
        if cursor == newest or room(run, project) <= 0:
            continue
        if _prompt_keys(archive, cursor):
            for phrase, mentions in run.in_time(_recurring(archive)[:MAX_TRIED]):
                is_open = not was_offered(project, phrase) and not _is_covered(project, phrase)
                proposal = _proposal(archive, phrase, mentions) if is_open else None
                if proposal and propose(run, project, proposal):
                    break  # one for each new session: these are the least sure of all proposals
        write_mark(project, run.phase, "", newest)


def _prompt_keys(archive: Archive, after: int = 0) -> list[int]:
    where, bindings = turns_clause(archive, Filter(role="user", type="conversation"))
    sql = f"SELECT key FROM turns WHERE key > ? AND {where} ORDER BY key DESC LIMIT ?"
    return [key for (key,) in archive.db.execute(sql, (after, *bindings, RECENT_PROMPTS))]


def _recurring(archive: Archive) -> list[tuple[str, list[Mention]]]:
    """Phrases with a mention from each session, latest first. The phrase of most sessions comes first."""
    mentions: dict[str, dict[str, Mention]] = defaultdict(dict)
    spelling: dict[str, str] = {}
    seen = set()  # a sentence that is sent again and again is a template, not a discussion
    for turn in sorted(turns_by_key(archive, _prompt_keys(archive)).values(), key=lambda turn: -turn.at):
        for sentence in sentences(turn.text[:PROMPT_CHARACTERS]):
            if (wording := re.sub(r"\d+", "", plain(sentence))) not in seen:
                seen.add(wording)
                for phrase in phrases(sentence):
                    key = " ".join(stem(word) for word in phrase.lower().split())
                    spelling.setdefault(key, phrase)
                    mentions[key].setdefault(turn.session, (turn, sentence))
    found = [(spelling[key], list(by.values())) for key, by in mentions.items() if len(by) >= MIN_SESSIONS]
    return sorted(found, key=lambda pair: -len(pair[1]))


def phrases(sentence: str) -> Iterator[str]:
    """The identifiers in a sentence, and its pairs of telling words."""
    words = _WORD.findall(sentence)
    yield from (word for word in words if "-" not in word and len(parts(word)) > 1)
    yield from (f"{first} {second}" for first, second in pairwise(words) if _tells(first) and _tells(second))


def _tells(word: str) -> bool:
    return len(word) > 2 and word.lower() not in STOP_WORDS and stem(word.lower()) not in _EVERYDAY


def _is_covered(project: Project, phrase: str) -> bool:
    near = like(project, phrase, "kind != 'handoff'", by_meaning=False)
    return any(_names(memory.text, phrase) for memory, _ in near)


def _names(text: str, phrase: str) -> bool:
    return set(map(stem, query_terms(phrase))) <= set(map(stem, index_text(text[:MAX_READ]).split()))


def _proposal(archive: Archive, phrase: str, mentions: list[Mention]) -> Proposal | None:
    """What an agent last explained about the topic; failing that a question, if the user kept asking."""
    cited = mentions[:MIN_SESSIONS]
    evidence, subjects = [from_turn(*mention) for mention in cited], [phrase, *(text for _, text in cited)]
    why = f'You raised "{phrase}" in {len(mentions)} sessions, and no memory covers it.'
    for prompt, _ in cited:
        for reply, sentence in _explanations(archive, prompt, phrase):
            if not is_echo(archive.project, reply, sentence):
                content = sentence.replace("**", "")
                return Proposal(content, "fact", why, [from_turn(reply, sentence), *evidence], subjects)
    if sum(bool(_ASKS.search(text)) for _, text in mentions) < MIN_ASKED:
        return None  # it is only something that was worked on
    why += " Edit this into the answer."
    return Proposal(f'What should every session know about "{phrase}"?', "question", why, evidence, subjects)


def _explanations(archive: Archive, prompt: Turn, phrase: str) -> list[Mention]:
    replies = read(archive, prompt.session, prompt.turn + 1, prompt.turn + REPLY_TURNS)
    found = [
        (reply, sentence)
        for reply in reversed(replies)
        if reply.role == "assistant"
        for sentence in sentences(reply.text)
        if len(sentence) in STATEMENT_CHARACTERS
        and not _NARRATES.search(sentence)
        and _names(sentence, phrase)
    ]
    return sorted(
        (pair for pair in found if _EXPLAINS.search(pair[1])), key=lambda p: -len(_EXPLAINS.findall(p[1]))
    )
