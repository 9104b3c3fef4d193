"""A real save, embedding, recall and quarantine, in a scratch store."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ember_core.doctor.finding import Finding
from ember_core.embedding.embedder import Embedder
from ember_core.embedding.models import NO_RUNTIME, EmbeddingError, Model, write_record
from ember_core.embedding.prepare import prepare_model
from ember_core.git.checkout import Checkout
from ember_core.memory.save import remember
from ember_core.memory.vectors import missing_vectors
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import workspace_of
from ember_core.recall.rank import recall
from ember_core.settings.paths import private_folder
from ember_core.settings.schema import Settings
from ember_core.store.connection import open_store

SOURCE = "def retry_upload():\n    return range({})\n"
CLAIM = "retry_upload gives up after 3 tries"
BY_KEYWORD = "Meanwhile recall is by keyword; `ember config embedder none` makes that your choice."
WITHOUT_RUNTIME = (
    "Recall is by keyword only: onnxruntime is not installed, and has no build for some platforms."
)
GET_RUNTIME = (
    "For search by meaning, install Ember again with `--python 3.13` (on macOS 13 or later, Windows, or Linux with"
    " glibc), or use a remote embedder: `ember config embedding.model NAME`, then `ember config embedder ollama`."
)


def check(home: str, settings: Settings, *, download: bool) -> Iterator[Finding]:
    """Try the model, then the whole life of one memory, with the user's settings."""
    model, finding = _model(home, settings, download)
    yield finding
    with TemporaryDirectory(prefix="ember-doctor-") as scratch, _project(scratch, settings, model) as project:
        failure = _try_a_memory(project)
    if failure:
        yield Finding("Recall", "fault", f"In a scratch store, {failure}.", "Reinstall Ember.")
    else:
        steps = "saved, embedded, recalled" if model else "saved, recalled"
        yield Finding("Recall", "ok", f"A trial memory was {steps}, and withheld once its code changed.")


def _model(home: str, settings: Settings, download: bool) -> tuple[Model | None, Finding]:
    if settings.embedder == "none":
        return None, Finding("Model", "ok", 'None: the setting embedder is "none", so recall is by keyword.')
    try:
        model = prepare_model(private_folder(home), settings, download=download, insist=True)
    except EmbeddingError as error:
        if str(error) == NO_RUNTIME:
            return None, Finding("Model", "note", WITHOUT_RUNTIME, GET_RUNTIME)
        where = "that huggingface.co can be reached" if settings.embedder == "minilm" else "embedding.model"
        message = str(error).removesuffix(" `ember doctor` tries again.")
        return None, Finding("Model", "fault", message, f"Check {where}, and run this again. {BY_KEYWORD}")
    assert model
    try:
        Embedder(home, model).embed_here([CLAIM])
    except EmbeddingError as error:
        message = str(error).removesuffix(" Run `ember doctor`.")
        return None, Finding("Model", "fault", message, f"{_repair(model)} {BY_KEYWORD}")
    return model, Finding("Model", "ok", f"{model['tag']} works.")


def _repair(model: Model) -> str:
    if "url" in model:
        return f"Check that {model['url']} is running and serves {model['name']}."
    files = " and ".join(str(Path(model[name]).resolve()) for name in ("weights", "tokenizer"))
    return f"If a file is damaged, delete {files} and run this again; otherwise reinstall Ember."


def _project(scratch: str, settings: Settings, model: Model | None) -> Project:
    db, checkout = open_store(scratch), Checkout(private_folder(str(Path(scratch).resolve()), "project"))
    write_record(scratch, settings, model=model)
    return Project(scratch, settings, db, workspace_of(db, checkout, thorough=False), checkout)


def _try_a_memory(project: Project) -> str | None:
    """What went wrong, if anything."""
    source = Path(project.checkout.root, "upload.py")
    source.write_text(SOURCE.format(3))
    saved = remember(project, Author("user", "doctor"), CLAIM, files=[source.name]).memory
    if missing_vectors(project):
        return "a memory got no vector"
    if [found.memory.id for found in recall(project, "upload tries")] != [saved.id]:
        return "a memory that was just saved could not be recalled"
    source.write_text(SOURCE.format(50))
    return "a memory was still served after its code changed" if recall(project, "upload tries") else None
