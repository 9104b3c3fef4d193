"""The slow first-time work, done at install so that no hook has to do it."""

import compileall
from importlib.resources import files

from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import EmbeddingError
from ember_core.embedding.prepare import prepare_model
from ember_core.settings.load import load_settings
from ember_core.store.connection import open_store

PACKAGES = ("ember_core", "ember_hooks")


def get_ready(home: str) -> str | None:
    """Create the store, check the settings, compile Ember and fetch the model.

    Returns why recall will be by keyword only, if the model cannot be had. Other failures are EmberErrors.
    """
    open_store(home).close()
    settings = load_settings(home)
    for package in PACKAGES:  # uv installs no bytecode; a read-only folder is passed over in silence
        compileall.compile_dir(str(files(package)), quiet=2)
    try:
        model = prepare_model(home, settings, download=True, insist=True)
        if model and model["kind"] == "onnx":
            Embedder(home, model).embed_here(["ready"])  # proves it, and compiles the libraries behind it
    except EmbeddingError as error:
        return str(error)
    return None
