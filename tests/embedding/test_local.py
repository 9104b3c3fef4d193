import os
import shutil
import sys
import threading

import pytest

from ember_core.embedding import channel, embedder, encoder
from ember_core.embedding.prepare import MINILM
from ember_core.search.hybrid import cosine
from support.recalling import ASKS_MIGRATIONS, CLOCKS, MIGRATIONS, load, recalled, served
from support.waiting import eventually


@pytest.fixture
def folder(embedded_project, tmp_path):
    """The default model, as a user's own folder."""
    model, folder = embedded_project.embedder.model, tmp_path / "my model"
    folder.mkdir()
    shutil.copy(model["weights"], folder / "model.onnx")
    shutil.copy(model["tokenizer"], folder / "tokenizer.json")
    return folder


@pytest.fixture
def running_encoder(embedded_project):
    thread = threading.Thread(target=encoder.serve, args=(embedded_project.home, 60), daemon=True)
    thread.start()
    eventually(lambda: os.path.exists(channel.socket_path(embedded_project.home)))
    return thread


def test_a_texts_vector_does_not_depend_on_its_batch(embedded_project):
    embed = embedded_project.embedder.embed
    vectors = embed([MIGRATIONS, "", "\ud800", "word " * 5000])
    assert embed([MIGRATIONS]) == vectors[:1]
    assert [cosine(vector, vector) for vector in vectors] == pytest.approx([1] * 4, abs=1e-5)


def test_a_model_loads_from_the_hub_or_a_folder_under_its_own_tag(embedded_project, using, folder):
    default = embedded_project.embedder
    named, own = using("onnx", model=MINILM).embedder, using("onnx", model=folder).embedder
    assert named.embed([CLOCKS]) == own.embed([CLOCKS]) == default.embed([CLOCKS])
    other = using("onnx", model=folder, pooling="cls").embedder
    assert other.embed([CLOCKS]) != own.embed([CLOCKS])
    assert len({default.tag, own.tag, other.tag}) == 3


def test_new_weights_in_the_same_folder_get_a_new_tag_and_broken_ones_leave_keywords(using, folder):
    before = using("onnx", model=folder)
    load(before, MIGRATIONS)
    (folder / "model.onnx").write_bytes(b"not a model")
    after = using("onnx", model=folder)
    assert after.embedder.tag != before.embedder.tag
    assert recalled(after, "migrations") == [MIGRATIONS]
    assert "failed" in after.keyword_only


@pytest.mark.parametrize(("model", "fix"), [("./model", "absolute path"), ("~/missing", "tokenizer.json")])
def test_a_wrong_folder_is_named(using, model, fix):
    project = using("onnx", model=model)
    assert project.embedder is None
    assert fix in project.keyword_only


def test_without_the_runtime_recall_is_by_keyword_and_says_so(embedded_project, monkeypatch):
    load(embedded_project, MIGRATIONS)
    monkeypatch.setattr(embedder, "_loaded", {})
    monkeypatch.delitem(sys.modules, "ember_core.embedding.onnx")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert (
        recalled(embedded_project, "migrations") == served(embedded_project, ASKS_MIGRATIONS) == [MIGRATIONS]
    )
    assert "onnxruntime" in embedded_project.keyword_only


def test_the_encoder_gives_the_same_vectors_and_leaves_with_its_folder(embedded_project, running_encoder):
    here, texts = embedded_project.embedder, [MIGRATIONS, "数据库"]
    path = channel.socket_path(here.home)
    assert channel.receive(channel.send(path, here.model, texts), 2) == here.embed_here(texts)
    os.remove(os.path.join(here.home, "encoder.lock"))
    running_encoder.join(30)
    assert not os.path.exists(path)


def test_an_encoder_asked_for_another_model_gives_no_vector_and_leaves(using, folder, running_encoder):
    other = using("onnx", model=folder, pooling="cls").embedder
    assert other.embed([CLOCKS]) == other.embed_here([CLOCKS])
    running_encoder.join(30)
    assert not running_encoder.is_alive()
