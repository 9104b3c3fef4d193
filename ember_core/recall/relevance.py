"""How much speaks for a memory, on a scale that means the same for every prompt.

    evidence = cosine + keywords + files - vagueness

A long prompt is matched sentence by sentence too, and a memory gets its best passage's evidence.
"""

from __future__ import annotations

from math import log

from ember_core import quickjson
from ember_core.embedding.embedder import ENCODER_BATCH
from ember_core.embedding.models import EmbeddingError
from ember_core.memory.record import MEMORIES
from ember_core.recall.everyday import commonness
from ember_core.recall.thresholds import KEYWORD_SCALE, Thresholds, rescaled
from ember_core.search.hybrid import Search, keys_with, rarest_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence, Set

    from ember_core.memory.queries import Filter
    from ember_core.project.project import Project
    from ember_core.recall.passages import Passage, Prompt
    from ember_core.search.hybrid import Hit

KEYWORDS = 0.26  # what a one-word prompt gets for a word that only this memory has
DILUTION = 0.45  # keyword evidence is divided by the number of terms to this power
COMMON = 0.3  # how quickly a word loses weight as the probes use it
FILLER_WEIGHT = 0.1
PADDING = 30  # memories imagined beside the real ones, so that in a tiny store no word counts as common
USUAL_BYTES = 800
ALL_WORDS = 0.75  # the share of its score that a memory of any length keeps if it has every word
TERSE, UNKNOWN = 0.35, 0.18  # vagueness: a prompt has few words, or words that no memory has
SENTENCE = 0.05  # each sentence is one more chance at a stray cosine, and pays for it
POSTINGS = 30_000  # rows read from the keyword index; past this, the commonest terms are left out
KEPT_AT_EACH_END = 3
_NONE = frozenset[int]()
NAMED, IN_PLAY = 0.4, 0.12  # the evidence that each gives; all of NAMED admits a memory outright
FEW = 3  # up to this many memories on a file get all of it; more share it
MAX_SHARING = 60
MAX_NAMED, MAX_IN_PLAY = 20, 8
_AROUND_PATHS = {**dict.fromkeys(map(ord, "\"'`()[]{}<>,;:=@#*?!|"), " "), ord("\\"): "/"}


class Match:
    """A memory's `margin` over the threshold, the `passage` that gave it, and how much of it is `keywords`."""

    __slots__ = ("key", "keywords", "margin", "passage")

    def __init__(self, key: int, margin: float, passage: int, keywords: float) -> None:
        self.key, self.margin, self.passage, self.keywords = key, margin, passage, keywords


class Words:
    """Keyword evidence for one passage: `scores` by key, and its `vagueness`."""

    def __init__(self, passage: Passage, postings: dict[str, list[int]], rows: int, *, probe: bool) -> None:
        count = len(passage.telling) or 1
        self.scores: dict[int, float] = {}
        self._attainable = unknown = 0.0
        for term in passage.terms:
            uses = max(commonness(term) - probe, 0)
            weight = 1 / (1 + COMMON * uses) if term in passage.telling else FILLER_WEIGHT
            if (keys := postings.get(term)) is not None:
                rarity = log((rows + PADDING) / (len(keys) + 0.5)) / log((rows + PADDING) / 1.5)
                self._add(keys, KEYWORDS * weight * rarity / count**DILUTION)
                unknown += 0 if keys else weight
        self.vagueness = (TERSE + UNKNOWN * unknown) / count

    def of(self, key: int, size: int) -> float:
        """A memory's score. A long one holds some of the words by chance, but seldom all."""
        score = self.scores.get(key, 0)
        if not score or size <= USUAL_BYTES:
            return score
        share: float = max((USUAL_BYTES / size) ** 0.5, (score / self._attainable) ** 4 * ALL_WORDS)
        return score * share

    def _add(self, keys: list[int], amount: float) -> None:
        self._attainable += amount
        so_far = self.scores.get
        self.scores.update({key: so_far(key, 0) + amount for key in keys})


class Matcher:
    """Scores passages against the memories that pass a filter."""

    def __init__(self, project: Project, among: Filter) -> None:
        self._db = project.db
        self._search = Search(project.db, MEMORIES, (), *among)
        self.eligible = self._search.eligible
        self._few = None if self._search.every_key is None else set(self._search.every_key)
        self.size = None if self._few is None else len(self._few)
        self._rows: int = self.size or project.db.execute("SELECT max(key) FROM memories").get or 1

    def words(self, parts: Sequence[Passage], *, probe: bool = False, less: Set[int] = _NONE) -> list[Words]:
        """As if the keys in `less` were not there. A probe makes words common, so it does not count itself."""
        terms = list(dict.fromkeys(term for passage in parts for term in passage.terms))
        if self.size is None and self._rows * len(terms) > POSTINGS:
            terms = rarest_terms(self._db, MEMORIES, terms, POSTINGS)
        postings = {term: keys_with(self._db, MEMORIES, term) for term in terms}
        if self._few is not None:  # a word is rare or common among these, whatever other workspaces hold
            postings = {term: list(self._few.intersection(keys)) for term, keys in postings.items()}
        if less:
            postings = {term: [key for key in keys if key not in less] for term, keys in postings.items()}
        return [Words(passage, postings, self._rows - len(less), probe=probe) for passage in parts]

    def hits(
        self,
        words: Sequence[Words],
        model: str,
        vectors: Sequence[bytes],
        depth: int,
        also: Sequence[int] = (),
    ) -> list[tuple[Hit, list[float]]]:
        """Candidates, each with its keyword evidence for every passage."""
        self._search.keyword = _best_scores(words)
        hits = self._search.hits(model, vectors, depth, also)
        rows = self._db.execute(
            "SELECT memories.key, octet_length(content) FROM json_each(?) k"
            " CROSS JOIN memories ON memories.key = k.value",
            (quickjson.dumps([hit.key for hit in hits]),),
        )
        sizes = dict(rows)
        return [
            (hit, [passage.of(hit.key, sizes[hit.key]) for passage in words])
            for hit in hits
            if hit.key in sizes
        ]


def _best_scores(words: Sequence[Words]) -> dict[int, float]:
    best = dict(words[0].scores)
    for passage in words[1:]:
        best.update({key: score for key, score in passage.scores.items() if score > best.get(key, 0)})
    return best


def hybrid_evidence(
    words: Sequence[Words], keywords: list[float], cosines: Iterable[tuple[int, float]], baseline: float
) -> tuple[float, int]:
    """A memory's evidence from its best passage, and that passage's position. `cosines` go by position."""
    return max(
        (rescaled(cosine, baseline) + keywords[at] - words[at].vagueness - SENTENCE * (at > 0), at)
        for at, cosine in cosines
    )


def keyword_evidence(words: Sequence[Words], keywords: list[float]) -> tuple[float, int]:
    """The same for a memory that is not compared by vector."""
    return max((keywords[at] - KEYWORD_SCALE * each.vagueness, at) for at, each in enumerate(words))


def chosen(words: Sequence[Words]) -> list[int]:
    """The passages worth a vector: the whole, the sentences at each end, and the best of those between."""
    positions = range(len(words))
    ends = {*positions[: KEPT_AT_EACH_END + 1], *positions[-KEPT_AT_EACH_END:]}
    ranked = sorted(positions, key=lambda at: (at not in ends, -max(words[at].scores.values(), default=0)))
    return sorted(ranked[:ENCODER_BATCH])


class Evidence:
    """One prompt or query, weighed against a project's memories."""

    def __init__(
        self, project: Project, prompt: Prompt, among: Filter, files_in_play: Sequence[str] = ()
    ) -> None:
        parts = self._parts = prompt.passages
        self._project = project
        self.best: Match | None = None
        self.model = project.embedder.tag if project.embedder else ""
        early = self._request(parts) if len(parts) <= ENCODER_BATCH else None  # the encoder works meanwhile
        self._matcher = Matcher(project, among)
        self.eligible = self._matcher.eligible
        self._words = self._matcher.words(parts)
        self._files = anchored(project, prompt.text, files_in_play)
        self.thresholds = Thresholds(project, self.model, self._matcher.size)
        self._embedded = chosen(self._words)
        self._vectors = self._collect(early or self._request([parts[at] for at in self._embedded]))

    def _request(self, parts: Sequence[Passage]) -> Callable[[], list[bytes]]:
        """The default model reads only English: to it, any two texts in another language are alike."""
        embedder = self._project.embedder
        if not embedder or (self._project.settings.embedder == "minilm" and not parts[0].is_english):
            return list
        return embedder.request(
            [passage.text for passage in parts], hurried=self._project.deadline is not None
        )

    def _collect(self, answer: Callable[[], list[bytes]]) -> list[bytes]:
        try:
            return answer()
        except EmbeddingError as error:
            self._project.embedding_failed(error)
            return []

    def batches(self, depth: int) -> Iterator[list[Match]]:
        """Matches, best first within a batch. Each batch digs deeper, for when those before were stale."""
        seen: set[int] = set()
        while True:
            hits = self._matcher.hits(self._words, self.model, self._vectors, depth, list(self._files))
            matches = [self._match(*pair) for pair in hits if pair[0].key not in seen]
            if not matches:
                return
            matches.sort(key=lambda match: (-match.margin, -match.key))
            self.best = self.best or matches[0]
            yield matches
            seen.update(match.key for match in matches)
            depth *= 4

    def by_words_alone(self) -> list[int]:
        """Every key with a word of the prompt, eligible or not, best first; none if vectors decide."""
        if self._vectors and self.thresholds.hybrid is not None:
            return []
        scores = _best_scores(self._words)
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def disregard(self, keys: Set[int]) -> None:
        """Weigh the prompt's words again, as if these memories were not there."""
        self._words = self._matcher.words(self._parts, less=keys)

    def _match(self, hit: Hit, keywords: list[float]) -> Match:
        thresholds, files = self.thresholds, self._files.get(hit.key, 0)
        if hit.cosines and thresholds.hybrid is not None:
            cosines = zip(self._embedded, hit.cosines, strict=True)
            evidence, at = hybrid_evidence(self._words, keywords, cosines, thresholds.baseline)
            margin = evidence + files - thresholds.hybrid
        else:
            evidence, at = keyword_evidence(self._words, keywords)
            margin = evidence + files * KEYWORD_SCALE - thresholds.keyword
            if hit.cosines and margin < 0:  # an uncalibrated model may order memories, but not admit them
                margin += min(max(hit.cosines), 1) - 1
        return Match(hit.key, max(margin, 0) if files >= NAMED else margin, at, keywords[at])


def anchored(project: Project, prompt: str, files_in_play: Sequence[str]) -> dict[int, float]:
    """Evidence for each memory's key. A file with very many memories singles out none of them."""
    named = _named_paths(project, prompt)
    share = NAMED * min(1, FEW / (len(named) or 1))  # a traceback names many files in passing
    weights = dict.fromkeys(files_in_play[:MAX_IN_PLAY], IN_PLAY) | dict.fromkeys(named, max(share, IN_PLAY))
    evidence: dict[int, float] = {}
    for path, weight in weights.items():
        rows = project.db.execute(
            "SELECT key FROM memory_files CROSS JOIN memories ON key = memory"
            " WHERE path = ? AND workspace = ? AND status = 'active' AND kind != 'handoff' LIMIT ?",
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
