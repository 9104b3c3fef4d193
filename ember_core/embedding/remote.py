"""Vectors from Ollama or an OpenAI-compatible server."""

import json
import math
import urllib.error
import urllib.parse
import urllib.request
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ember_core.embedding.models import Model
from ember_core.text.prompts import captured

MAX_TEXT_BYTES = 4000
BATCH = 32
SECONDS, SECONDS_PER_TEXT = 15.0, 1.0  # a local server may first have to load its model
HURRIED_SECONDS = 1.5
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class RemoteBackend:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._ollama = model["kind"] == "ollama"
        is_local = urllib.parse.urlsplit(model["url"]).hostname in _THIS_MACHINE  # never through a proxy
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if is_local else None))

    def embed(self, texts: Sequence[str], *, hurried: bool = False) -> list[bytes]:
        inputs = [self._model["prefix"] + (captured(text, MAX_TEXT_BYTES) or ".") for text in texts]
        batches = (inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH))
        return [vector for batch in batches for vector in self._ask(batch, hurried)]

    def _ask(self, inputs: list[str], hurried: bool) -> list[bytes]:
        answer = self._post(inputs, HURRIED_SECONDS if hurried else SECONDS + SECONDS_PER_TEXT * len(inputs))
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

    def _post(self, inputs: list[str], seconds: float) -> Any:
        request = urllib.request.Request(
            self._model["url"] + ("/api/embed" if self._ollama else "/embeddings"),
            json.dumps({"model": self._model["name"], "input": inputs}).encode(),
            {"Content-Type": "application/json"},
        )
        if key := self._key():
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        try:
            with self._opener.open(request, timeout=seconds) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(2000).decode("utf-8", "replace")
            said = said.replace(key, "the key") if key else said
            raise OSError(f"HTTP {error.code}: {captured(said, 150)}") from None

    def _key(self) -> str:
        path = self._model["api_key_file"]
        key = Path(path).read_text(encoding="utf-8-sig").strip() if path else ""
        if not (key.isascii() and key.isprintable()):  # the library's own complaint would quote it
            raise ValueError(f"{path} must hold the API key alone, on one line")
        return key


def _unit(vector: list[float]) -> bytes:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError("the server returned an empty vector")
    return array("f", [value / length for value in vector]).tobytes()
