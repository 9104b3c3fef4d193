"""Finding the memories near a situation, and measuring the signals that the scorer weighs."""

from __future__ import annotations

from math import log

from ember_core import quickjson
from ember_core.embedding.models import EmbeddingError
from ember_core.memory.queries import ATTACHED, has_more_than, recallable
from ember_core.memory.record import MAX_PARTS, MEMORIES
from ember_core.recall.everyday import commonness
from ember_core.recall.scorer import FILE_IN_PLAY, NAMED_FILE, Chance, rescaled, score
from ember_core.search.hybrid import EXACT_ROWS, Search, cosines, keys_with
from ember_core.text.limits import LONG_NOTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ember_core.memory.queries import Filter
    from ember_core.project.project import Project
    from ember_core.recall.scorer import Signals
    from ember_core.recall.situation import Passage, Situation
    from ember_core.search.hybrid import Hit

DILUTION = 0.45  # shared words are divided by the number of terms to this power
COMMON = 0.3  # how quickly a word loses weight as everyday prompts use it
FILLER_WEIGHT = 0.1
PADDING = 30  # memories imagined beside the real ones, so that in a tiny store no word counts as common
PIECE = 0.03  # each piece of a request or a note is one more chance at a stray cosine, and pays for it
POSTINGS, PER_TERM = 20_000, (150, 500)  # rows read from the keyword index of a large store
FEW = 3  # up to this many memories on a file get all of its evidence; more share it
MAX_SHARING = 60
MAX_NAMED, MAX_IN_PLAY = 20, 8
_AROUND_PATHS = {**dict.fromkeys(map(ord, "\"'`()[]{}<>,;:=@#*?!|"), " "), ord("\\"): "/"}


class Match:
    """A memory's `signals`, and their `margin`, which is its score.

    `passage` is the one of the request that fits best, and `part` the one of a long note.
    """

    __slots__ = ("key", "margin", "part", "passage", "signals")

    def __init__(self, key: int, signals: Signals, margin: float, passage: int, part: int) -> None:
        self.key, self.signals, self.margin, self.passage, self.part = key, signals, margin, passage, part


class Words:
    """What each memory `scores`, by key, for the words that it shares with one passage."""

    def __init__(self, passage: Passage, postings: dict[str, list[int]], rows: int) -> None:
        self.count = len(passage.telling) or 1
        self.scores: dict[int, float] = {}
        self._worth: dict[str, float] = {}
        so_far = self.scores.get
        for term in passage.terms:
            if keys := postings.get(term):
                weight = 1 / (1 + COMMON * commonness(term)) if term in passage.telling else FILLER_WEIGHT
                rarity = log((rows + PADDING) / (len(keys) + 0.5)) / log((rows + PADDING) / 1.5)
                worth = self._worth[term] = weight * rarity / self.count**DILUTION
                self.scores.update({key: so_far(key, 0) + worth for key in keys})

    def best_part(self, key: int, parts: list[str]) -> tuple[float, int]:
        """The score and position of a long note's best part. The whole holds many words by chance."""
        starts = [(term[: max(len(term) - 3, 4)], worth) for term, worth in self._worth.items()]
        sums = [sum(worth for start, worth in starts if start in part) for part in parts]
        return min(max(sums), self.scores.get(key, 0)), sums.index(max(sums))


class Matcher:
    """One situation, weighed against a project's recallable memories, or those `among` some others."""

    def __init__(
        self, project: Project, situation: Situation, among: Filter | None = None, given: float = 0
    ) -> None:
        """`given` is how much the context holds from Ember already, in full briefings."""
        self._project, self._passages = project, len(situation.passages)
        self.model = project.embedder.tag if project.embedder else ""
        self._answer = situation.ask_for_vectors(project)  # the encoder works until `batches` needs them
        is_large = not among and has_more_than(project, 2 * EXACT_ROWS)
        self._search = Search(project.db, MEMORIES, (), *(among or recallable(project)), is_large=is_large)
        every_key = self._search.every_key
        self.chance = Chance(project, self.model, None if every_key is None else len(every_key))
        self._words = self._weigh_words(situation.passages)
        self._search.keyword = _highest([words.scores for words in self._words])
        self._files = anchored(project, situation.request, situation.files)
        self._shared: Signals = {
            "terse": 1 / self._words[0].count,
            "length": log(1 + len(situation.request) / 300),
            "given": given,
            "base": 1,
        }
        self.best: Match | None = None
        self._vectors: list[bytes] = []

    def _weigh_words(self, passages: Sequence[Passage]) -> list[Words]:
        db, every_key = self._project.db, self._search.every_key
        terms = {term for passage in passages for term in passage.terms}
        if every_key is not None:  # a word is rare or common among these, whatever other workspaces hold
            few, rows = set(every_key), len(every_key)
            postings = {term: list(few.intersection(keys_with(db, MEMORIES, term))) for term in terms}
        else:  # the commonest words cost most and say least
            most = min(max(POSTINGS // (len(terms) or 1), PER_TERM[0]), PER_TERM[1])
            rows = db.execute("SELECT max(key) FROM memories").get
            postings = {
                term: keys for term in terms if len(keys := keys_with(db, MEMORIES, term, most)) < most
            }
        return [Words(passage, postings, rows) for passage in passages]

    def batches(self, depth: int) -> Iterator[list[Match]]:
        """Matches, best first within a batch. Each batch digs deeper, for when those before were stale."""
        seen: set[int] = set()
        try:
            self._vectors = self._answer()
        except EmbeddingError as error:
            self._project.embedding_failed(error)
        while True:
            by_part = self._part_cosines(self._search.every_key or ())
            also = [*self._files, *sorted(by_part, key=lambda key: -max(map(max, by_part[key])))[:depth]]
            hits = [h for h in self._search.hits(self.model, self._vectors, depth, also) if h.key not in seen]
            if not hits:
                return
            long_notes = self._long_notes([hit.key for hit in hits])
            by_part = by_part or self._part_cosines(list(long_notes))
            matches = [self._match(hit, long_notes.get(hit.key), by_part.get(hit.key, [])) for hit in hits]
            matches.sort(key=lambda match: (-match.margin, -match.key))
            self.best = self.best or matches[0]
            yield matches
            seen.update(match.key for match in matches)
            depth *= 4

    def _long_notes(self, keys: list[int]) -> dict[int, list[str]]:
        """The parts of the long ones among these memories, in the spelling of search terms."""
        rows = self._project.db.execute(
            "SELECT memories.key, content FROM json_each(?) k CROSS JOIN memories ON memories.key = k.value"
            " WHERE length(content) > ?",
            (quickjson.dumps(keys), LONG_NOTE),
        )
        if not (texts := dict(rows)):
            return {}
        from ember_core.text.long_notes import parts_of

        return {
            key: [each.lower().replace("_", "") for each in parts_of(text)] for key, text in texts.items()
        }

    def _part_cosines(self, keys: Sequence[int]) -> dict[int, list[tuple[float, ...]]]:
        """For those memories that have vectors of their parts, each part's cosines."""
        if not (keys and self._vectors):
            return {}
        db, found = self._project.db, dict[int, list[tuple[float, ...]]]()
        rows = db.execute(
            "SELECT v.key FROM json_each(?1) k CROSS JOIN memory_parts_vectors v"
            " ON v.key BETWEEN k.value * ?2 AND k.value * ?2 + ?2 - 1",
            (quickjson.dumps(list(keys)), MAX_PARTS),
        )
        if parts := [part for (part,) in rows]:
            for part, row in cosines(db, "memory_parts", self.model, self._vectors, parts).items():
                found.setdefault(part // MAX_PARTS, []).append(row)
        return found

    def _match(self, hit: Hit, parts: list[str] | None, by_part: list[tuple[float, ...]]) -> Match:
        shared = [words.scores.get(hit.key, 0) for words in self._words]
        passage, words, part = shared.index(max(shared)), max(shared), 0
        if parts:
            words, part = self._words[passage].best_part(hit.key, parts)
        signals: Signals = {**self._shared, "words": words}
        near = hit.cosines
        if near and by_part:
            best = max(by_part, key=max)
            part = part if words and max(best) < max(near) else by_part.index(best)
            near = max(near, tuple(each - PIECE for each in best), key=max)
        if near and self.chance.cosine is not None:
            near = tuple(rescaled(each, self.chance.baseline) for each in near)
            meaning, passage = max((near[at] - PIECE * (at > 0), at) for at in range(self._passages))
            signals["meaning"] = meaning - self.chance.cosine
            signals["setting"] = near[-1] - near[0] if len(near) > self._passages else 0
        else:
            signals["words"] -= self.chance.words
        files = self._files.get(hit.key, 0)
        margin = score(signals, self._project.settings.recall.eagerness) + files
        if near and "meaning" not in signals and margin < 0:
            margin += 10 * (
                min(max(near), 1) - 1
            )  # an uncalibrated model may order memories, but not admit them
        return Match(hit.key, signals, max(margin, 0) if files >= NAMED_FILE else margin, passage, part)


def _highest(scores: list[dict[int, float]]) -> dict[int, float]:
    best = dict(scores[0])
    for more in scores[1:]:
        best.update({key: score for key, score in more.items() if score > best.get(key, 0)})
    return best


def anchored(project: Project, prompt: str, files_in_play: Sequence[str]) -> dict[int, float]:
    """Evidence for each memory's key. A file with very many memories singles out none of them."""
    named = _named_paths(project, prompt)
    share = NAMED_FILE * min(1, FEW / (len(named) or 1))  # a traceback names many files in passing
    weights = dict.fromkeys(files_in_play[:MAX_IN_PLAY], FILE_IN_PLAY) | dict.fromkeys(
        named, max(share, FILE_IN_PLAY)
    )
    evidence: dict[int, float] = {}
    for path, weight in weights.items():
        rows = project.db.execute(
            "SELECT key FROM memory_files CROSS JOIN memories ON key = memory"
            f" WHERE path = ? AND workspace = ? AND status = 'active' AND kind != 'handoff' AND {ATTACHED} LIMIT ?",
            (path, project.workspace.id, MAX_SHARING + 1),
        )
        keys = [key for (key,) in rows]
        for key in keys if len(keys) <= MAX_SHARING else ():
            evidence[key] = max(evidence.get(key, 0), weight * min(1, FEW / len(keys)))
    return evidence


def _named_paths(project: Project, prompt: str) -> list[str]:
    """The anchored paths that a prompt names: in full, by their end, or inside another checkout, as CI's logs do."""
    mentions: dict[str, set[str]] = {}
    for word in prompt.replace(f"{project.checkout.root}/", " ").translate(_AROUND_PATHS).split():
        mention = word.rstrip(".").removeprefix("./").lstrip("/").lower()
        name = mention.rpartition("/")[2]
        if "/" in mention or name.endswith("file") or ("." in name and name.rpartition(".")[2][0].isalpha()):
            mentions.setdefault(name, set()).add(f"/{mention}")
    if not mentions.keys() - {"file"}:
        return []
    found = []
    for (path,) in project.db.execute("SELECT DISTINCT path FROM memory_files"):
        known = f"/{path.lower()}"
        alike = mentions.get(known.rpartition("/")[2], ())
        if any(known.endswith(mention) or ("/" in path and mention.endswith(known)) for mention in alike):
            found.append(path)
    return found[:MAX_NAMED]
