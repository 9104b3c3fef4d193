"""Finding the configured model, and downloading it once. Hooks never come here."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ember_core.embedding.models import (
    NO_RUNTIME,
    EmbeddingError,
    Model,
    read_record,
    ready_model,
    stamp,
    write_record,
)
from ember_core.text.clean import one_line
from ember_core.text.digest import digest
from ember_core.text.times import HOUR, now

if TYPE_CHECKING:
    from ember_core.settings.schema import Settings

MINILM = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
OLLAMA_URL = "http://127.0.0.1:11434"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
RETRY_AFTER = HOUR


def prepare_model(home: str, settings: Settings, *, download: bool, insist: bool = False) -> Model | None:
    """The model, made ready for the hooks; None with `embedder = "none"`. Raises EmbeddingError.

    A failed download is tried again only after an hour, unless the caller insists, so that a machine
    without a network does not wait for it in every command.
    """
    if settings.embedder == "none":
        return None
    if settings.embedder in ("minilm", "onnx") and not find_spec("onnxruntime"):
        write_record(home, settings, lacks_runtime=True)
        raise EmbeddingError(NO_RUNTIME)
    if model := ready_model(home, settings):
        return model
    failure = read_record(home, settings)
    download = download and (insist or now() - failure.get("failed_at", 0) > RETRY_AFTER)
    try:
        model = _locate(settings, download)
    except EmbeddingError as error:
        if download:
            write_record(home, settings, failed_at=now())
        raise EmbeddingError(f"{error} `ember doctor` tries again.") from error
    write_record(home, settings, model=model)
    return model


def _locate(settings: Settings, download: bool) -> Model:
    if settings.embedder == "minilm":
        return {"kind": "onnx", "pooling": "mean", "prefix": "", **_from_hub(MINILM, WEIGHTS[:1], download)}
    options = settings.embedding
    if settings.embedder == "onnx":
        folder = Path(options.model).expanduser()
        if options.model.startswith("."):
            raise EmbeddingError(f"Give the model's folder as an absolute path, not as {options.model}.")
        found = _from_folder(folder) if folder.is_absolute() else _from_hub(options.model, WEIGHTS, download)
        found["pooling"] = options.pooling
    else:
        url = (options.url or OLLAMA_URL).rstrip("/").removesuffix("/api/embed").removesuffix("/embeddings")
        found = {"tag": f"{settings.embedder}:{options.model}@{digest(url)[:8]}", "name": options.model}
        found |= {"url": url, "api_key_file": os.path.expanduser(options.api_key_file)}
    if options.prefix or options.pooling != "mean":  # other vectors from the same weights
        found["tag"] += f"+{digest(options.pooling + options.prefix)[:4]}"
    return {"kind": settings.embedder, "prefix": options.prefix, **found}


def _from_folder(folder: Path) -> Model:
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if not weights or not (folder / "tokenizer.json").is_file():
        raise EmbeddingError(f"{folder} must hold tokenizer.json and one of {', '.join(WEIGHTS)}.")
    tag = f"{folder.name}@{digest(weights.read_bytes())[:8]}"
    files = {"weights": str(weights), "tokenizer": str(folder / "tokenizer.json")}
    return {"tag": tag, "stamp": stamp(str(weights)), **files}


def _from_hub(name: str, candidates: tuple[str, ...], download: bool) -> Model:
    repository, _, revision = name.partition("@")
    cause = "it has not been downloaded"
    for offline in (True, False)[: 1 + download]:
        for candidate in candidates:
            try:
                tokenizer = _fetch(repository, revision, "tokenizer.json", offline)
                weights = _fetch(repository, revision, candidate, offline)
            except Exception as error:  # the hub client raises its own, httpx's and the system's errors
                cause = cause if offline else one_line(str(error), 160)
                continue
            tag = f"{repository}@{Path(tokenizer).parent.name[:8]}"
            return {"tag": tag, "weights": os.path.abspath(weights), "tokenizer": os.path.abspath(tokenizer)}
    raise EmbeddingError(f"The embedding model {repository} is missing ({cause}).")


def _fetch(repository: str, revision: str, file: str, offline: bool) -> str:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    return str(
        hf_hub_download(repository, file, revision=revision or None, local_files_only=offline, token=False)
    )
