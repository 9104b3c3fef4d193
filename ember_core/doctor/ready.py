"""The slow first-time work, done at install so that no hook has to do it."""

import compileall
from collections.abc import Callable
from importlib.resources import files

from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import EmbeddingError, ready_model
from ember_core.embedding.prepare import prepare_model
from ember_core.settings.load import load_settings
from ember_core.settings.paths import find_home
from ember_core.store.connection import open_store

PACKAGES = ("ember_core", "ember_hooks")


def get_ready(home: str, tell: Callable[[str], None]) -> None:
    """Create the store, check the settings, compile Ember and fetch the model.

    A model that cannot be had is only told of, since recall works by keyword. Other failures are raised.
    """
    open_store(home).close()
    settings = load_settings(home)
    for package in PACKAGES:  # uv installs no bytecode; a read-only folder is passed over in silence
        compileall.compile_dir(str(files(package)), quiet=2)
    if settings.embedder != "none" and not ready_model(home, settings):
        tell("Getting the embedding model. This happens once.")
    try:
        model = prepare_model(home, settings, download=True, insist=True)
        if model and model["kind"] == "onnx":
            Embedder(home, model).embed_here(["ready"])  # proves it, and compiles the libraries behind it
    except EmbeddingError as error:
        tell(f"For now, recall is by keyword only. {error}")


if __name__ == "__main__":  # the last step when a plugin installs itself
    get_ready(find_home(None), print)
