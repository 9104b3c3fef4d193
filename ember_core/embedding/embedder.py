"""Getting vectors: from the encoder if it is up, else from a model loaded here. Both give the same."""

from __future__ import annotations

import os

from ember_core.embedding import channel
from ember_core.embedding.models import EmbeddingError, TextRefusedError
from ember_core.process import start_detached
from ember_core.text.clean import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ember_core.embedding.models import Backend, Model

ENCODER_BATCH = 12  # more than this is bulk work, which must not keep the encoder from the hooks
MAX_CHARACTERS = 4096

_loaded: dict[str, Backend] = {}


class Embedder:
    """One model. Vectors are float32 bytes of unit length, stored under `tag`."""

    def __init__(self, home: str, model: Model, *, starts_encoder: bool = False) -> None:
        self.home = home
        self.model = model
        self.tag = model["tag"]
        self._starts_encoder = starts_encoder

    def embed(self, texts: Sequence[str]) -> list[bytes]:
        """A vector for each text. Raises EmbeddingError."""
        return self.request(texts)()

    def request(self, texts: Sequence[str], *, hurried: bool = False) -> Callable[[], list[bytes]]:
        """Set the encoder to work, and return the function that collects its answer.

        A `hurried` caller, such as a hook, does not wait long for a server.
        """
        texts = [text[:MAX_CHARACTERS].encode("utf-8", "replace").decode() for text in texts]
        path = channel.socket_path(self.home) if 0 < len(texts) <= ENCODER_BATCH else None
        connection = path and channel.send(path, self.model, texts)
        if path and not connection and self._starts_encoder:
            self._starts_encoder = False
            start_detached("ember_core.embedding.encoder", self.home)
        return lambda: (
            (connection and channel.receive(connection, len(texts)))
            or self.embed_here(texts, hurried=hurried)
        )

    def warm_up(self) -> None:
        """Start the encoder if it is missing, without waiting for it."""
        path = channel.socket_path(self.home)
        if connection := path and channel.send(path, self.model, []):
            connection.close()
        elif path and os.access(self.home, os.W_OK):
            start_detached("ember_core.embedding.encoder", self.home)

    def embed_here(self, texts: Sequence[str], *, hurried: bool = False) -> list[bytes]:
        """Embed in this process, which keeps the model loaded."""
        return self.with_backend(lambda backend: backend.embed(texts, hurried=hurried)) if texts else []

    def with_backend(self, work: Callable[[Backend], list[bytes]]) -> list[bytes]:
        """The vectors that `work` gets from the model, loaded in this process. Raises EmbeddingError."""
        key = repr(self.model)
        try:
            if key not in _loaded:
                from ember_core.embedding.backends import load_backend

                _loaded[key] = load_backend(self.model)
            return work(_loaded[key])
        except TextRefusedError:
            raise
        except Exception as error:  # a native library or a server can fail in any way
            cause = one_line(f"{type(error).__name__}: {error}", 200)
            raise EmbeddingError(f"The embedder {self.tag} failed ({cause}). Run `ember doctor`.") from error
