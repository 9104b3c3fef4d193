"""Vectors from Ollama or an OpenAI-compatible server."""

import json
import math
from array import array
from collections.abc import Sequence
from typing import Any

from ember_core import http
from ember_core.embedding.models import Model, TextRefusedError
from ember_core.text.prompts import captured

MAX_TEXT_BYTES = 4000
BATCH = 32
SECONDS, SECONDS_PER_TEXT = 15.0, 1.0  # a local server may first have to load its model
HURRIED_SECONDS = 1.5
RETRIES = 3
MAX_REPLY_BYTES = 2**24
_MAY_BLAME_THE_TEXT = (400, 413, 422, 500)  # some local servers answer 500 to a text that is too long


class RemoteBackend:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._ollama = model["kind"] == "ollama"

    def embed(self, texts: Sequence[str], *, hurried: bool = False) -> list[bytes]:
        inputs = [self._model["prefix"] + (captured(text, MAX_TEXT_BYTES) or ".") for text in texts]
        batches = (inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH))
        return [vector for batch in batches for vector in self._ask(batch, hurried)]

    def _ask(self, inputs: list[str], hurried: bool) -> list[bytes]:
        answer = self._answer(inputs, hurried)
        if self._ollama:
            vectors = answer["embeddings"]
        else:
            vectors = [
                row["embedding"] for row in sorted(answer["data"], key=lambda row: row.get("index", 0))
            ]
        if len(vectors) != len(inputs):
            raise ValueError(f"asked for {len(inputs)} vectors and got {len(vectors)}")
        if len(set(map(len, vectors))) > 1:
            raise ValueError("the server returned vectors of different lengths")
        return [_unit(vector) for vector in vectors]

    def _answer(self, inputs: list[str], hurried: bool) -> Any:
        response = self._post(inputs, hurried)
        if not (complaint := captured(response.complaint, 160)):
            return json.loads(response.text)
        if response.status in _MAY_BLAME_THE_TEXT and not hurried and not self._post(["."], False).complaint:
            raise TextRefusedError(f"The embedder {self._model['tag']} refused a text ({complaint}).")
        raise OSError(complaint)

    def _post(self, inputs: list[str], hurried: bool) -> http.Response:
        return http.post_json(
            self._model["url"] + ("/api/embed" if self._ollama else "/embeddings"),
            {"model": self._model["name"], "input": inputs},
            key=http.read_key(self._model["api_key_file"]),
            seconds=HURRIED_SECONDS if hurried else SECONDS + SECONDS_PER_TEXT * len(inputs),
            max_bytes=MAX_REPLY_BYTES,
            retries=0 if hurried else RETRIES,
        )


def _unit(vector: list[float]) -> bytes:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("the server returned an empty vector")
    return array("f", [value / length for value in vector]).tobytes()
