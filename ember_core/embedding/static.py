"""Static vectors: a text as the weighted sum of its words' vectors, which a local model makes once each.

They lie in the model's own space, so a query that the model embeds is compared with them directly. They know
nothing of word order, and so rank roughly, but code has far fewer distinct words than words.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, cast

import apsw

from ember_core.embedding.embedder import ENCODER_BATCH, Embedder
from ember_core.text.terms import words

if TYPE_CHECKING:
    from ember_core.embedding.onnx import OnnxBackend

TITLE_WEIGHT = 1.5  # of each word before the first colon
FADING = 0.1  # the model heeds early words most: the word at n has the weight 1 / (1 + n * FADING)
MOST_WORDS = 128
_CENTRE = ""  # under which the mean word is kept. All words share it, and a sum would be little else
_SAMPLED_WORDS = 256


class StaticEmbedder(Embedder):
    """Keeps the words' vectors, as float16, in the table `word_vectors (model, word, vector)` of `db`."""

    def __init__(self, exact: Embedder, db: apsw.Connection) -> None:
        super().__init__(exact.home, exact.model)
        self.tag = f"{exact.tag}+static"
        self._exact = exact
        self._db = db

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """A vector for each `title: text`. Raises EmbeddingError."""
        import numpy as np

        split = [(words(title), words(rest)) for title, _, rest in (text.partition(":") for text in texts)]
        split = [(title[:MOST_WORDS], rest[:MOST_WORDS]) for title, rest in split]
        known = self._word_vectors({_CENTRE, *chain(*chain(*split))})
        rows = {word: row for row, word in enumerate(known)}
        table = np.frombuffer(b"".join(known.values()), np.float16).reshape(len(known), -1).astype(np.float32)
        centre = table[rows[_CENTRE]].copy()
        table -= centre
        weights = np.concatenate(
            [np.full(MOST_WORDS, TITLE_WEIGHT), 1 / (1 + FADING * np.arange(MOST_WORDS))]
        )
        weights, vectors = weights.astype(np.float32), []
        for title, rest in split:
            own = weights[MOST_WORDS - len(title) : MOST_WORDS + len(rest)]
            total = own @ table[[rows[word] for word in title + rest]] if len(own) else centre
            vectors.append((total / (np.linalg.norm(total) or 1)).tobytes())
        return vectors

    def _word_vectors(self, wanted: set[str]) -> dict[str, bytes]:
        import numpy as np

        sql = "SELECT word, vector FROM word_vectors WHERE model = ? AND word IN (SELECT value FROM json_each(?))"
        known = dict(self._db.execute(sql, (self.tag, json.dumps(list(wanted)))))
        new = sorted(wanted - known.keys() - {_CENTRE})
        made = {w: np.frombuffer(v, np.float32) for w, v in zip(new, self._embed_words(new), strict=True)}
        if _CENTRE not in known:
            made[_CENTRE] = np.mean([np.frombuffer(vector, np.float32) for vector in self._sample()], axis=0)
        packed = {word: vector.astype(np.float16).tobytes() for word, vector in made.items()}
        with self._db:
            rows = [(self.tag, word, vector) for word, vector in packed.items()]
            self._db.executemany("INSERT OR IGNORE INTO word_vectors VALUES (?, ?, ?)", rows)
        return known | packed

    def _embed_words(self, new: list[str]) -> list[bytes]:
        if len(new) <= ENCODER_BATCH:  # as after most edits: the encoder spares this process the model
            return self._exact.embed(new)
        return self.with_backend(lambda backend: cast("OnnxBackend", backend).embed_words(new))

    def _sample(self) -> list[bytes]:
        def embed_sample(backend: object) -> list[bytes]:
            model = cast("OnnxBackend", backend)
            return model.embed_words(model.sample_words(_SAMPLED_WORDS))

        return self.with_backend(embed_sample)
