"""Which model the settings ask for, and the record of where it is, which spares hooks the hub client."""

from __future__ import annotations

import os

from ember_core import quickjson
from ember_core.errors import EmberError
from ember_core.settings.paths import read_text, write_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Protocol

    from ember_core.settings.schema import Settings

    class Backend(Protocol):
        def embed(self, texts: Sequence[str], *, hurried: bool = False) -> list[bytes]:
            """One vector of unit length for each text, as float32 bytes."""


# Everything needed to load a model: `kind`, `tag`, and that kind's own keys.
Model = dict[str, str]
NO_RUNTIME = (
    "Search by meaning needs onnxruntime, which is not installed here. `ember doctor` says what to do."
)


class EmbeddingError(EmberError):
    """No vector can be made just now. Search goes on by keyword."""


class TextRefusedError(EmbeddingError):
    """The server works, and will not take one of these texts."""


def lacks_runtime(home: str, settings: Settings) -> bool:
    """Whether the model could not be prepared because onnxruntime is not installed, as on some platforms."""
    return bool(read_record(home, settings).get("lacks_runtime"))


def _wanted(settings: Settings) -> dict[str, Any]:
    if settings.embedder == "minilm":
        return {"embedder": "minilm"}
    return {"embedder": settings.embedder, **vars(settings.embedding)}


def read_record(home: str, settings: Settings) -> dict[str, Any]:
    """What the last attempt to prepare these settings' model came to; empty if there was none."""
    try:
        record: dict[str, Any] = quickjson.loads(read_text(os.path.join(home, "model.json")) or "{}")
    except ValueError:
        return {}
    return record if record.get("wanted") == _wanted(settings) else {}


def write_record(home: str, settings: Settings, **outcome: object) -> None:
    write_text(os.path.join(home, "model.json"), quickjson.dumps({"wanted": _wanted(settings), **outcome}))


def ready_model(home: str, settings: Settings) -> Model | None:
    """The configured model, if it has been prepared and its files are still the same."""
    model: Model | None = read_record(home, settings).get("model")
    if not model or not all(
        os.path.exists(model[name]) for name in ("weights", "tokenizer") if name in model
    ):
        return None
    return model if "stamp" not in model or model["stamp"] == stamp(model["weights"]) else None


def stamp(path: str) -> str:
    """Changes when a file does, so that new weights in a model's folder get a tag of their own."""
    status = os.stat(path)
    return f"{status.st_size}:{status.st_mtime_ns}"
