"""Vectors from Ollama or an OpenAI-compatible server."""

import json
import math
import urllib.request
from array import array
from collections.abc import Sequence
from pathlib import Path

from ember_core.embedding.models import Model
from ember_core.text.prompts import captured

MAX_TEXT_BYTES = 4000
BATCH = 32
SECONDS, SECONDS_PER_TEXT = 2.0, 1.0


class RemoteBackend:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._ollama = model["kind"] == "ollama"

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        inputs = [self._model["prefix"] + (captured(text, MAX_TEXT_BYTES) or ".") for text in texts]
        return [vector for at in range(0, len(inputs), BATCH) for vector in self._ask(inputs[at : at + BATCH])]

    def _ask(self, inputs: list[str]) -> list[bytes]:
        request = urllib.request.Request(
            self._model["url"] + ("/api/embed" if self._ollama else "/embeddings"),
            json.dumps({"model": self._model["name"], "input": inputs}).encode(),
            {"Content-Type": "application/json"},
        )
        if self._model["api_key_file"]:
            key = Path(self._model["api_key_file"]).read_text(encoding="utf-8-sig").strip()
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        with urllib.request.urlopen(request, timeout=SECONDS + SECONDS_PER_TEXT * len(inputs)) as response:
            answer = json.load(response)
        if self._ollama:
            vectors = answer["embeddings"]
        else:
            vectors = [row["embedding"] for row in sorted(answer["data"], key=lambda row: row["index"])]
        if len(vectors) != len(inputs):
            raise ValueError(f"asked for {len(inputs)} vectors and got {len(vectors)}")
        return [_unit(vector) for vector in vectors]


def _unit(vector: list[float]) -> bytes:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("the server returned an empty vector")
    return array("f", [value / length for value in vector]).tobytes()
