from array import array

import pytest

from ember_core.memory.save import remember
from ember_core.memory.vectors import embed_missing, missing_vectors
from ember_core.recall.calibration import calibrate
from ember_core.recall.upkeep import learn
from ember_core.search.hybrid import cosine
from support.embedding_server import EmbeddingServer, bag_of_words
from support.recalling import (
    ASKS_MIGRATIONS,
    CAKE,
    CLOCKS,
    MIGRATIONS,
    PERSON,
    REFUNDS,
    factors,
    load,
    recalled,
    served,
)
from support.waiting import eventually


@pytest.mark.parametrize(
    ("kind", "typed", "path"),
    [
        ("ollama", "", "/api/embed"),
        ("ollama", "/api/embed", "/api/embed"),
        ("openai", "/v1/", "/v1/embeddings"),
        ("openai", "/v1/embeddings", "/v1/embeddings"),
    ],
)
def test_a_server_gives_unit_vectors_in_the_order_asked(using, server, kind, typed, path):
    texts = [f"{number:05} thing" for number in range(40)]
    vectors = using(kind, model="tiny", url=server.url + typed).embedder.embed(texts)
    assert [(r["path"], r["model"], len(r["input"])) for r in server.requests] == [
        (path, "tiny", n) for n in (32, 8)
    ]
    for text, vector in zip(texts, vectors, strict=True):
        expected = bag_of_words(text, 256)
        length = sum(value * value for value in expected) ** 0.5
        assert cosine(vector, array("f", expected).tobytes()) == pytest.approx(length)


def test_the_key_and_prefix_are_sent_and_secrets_are_not(using, server, tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfmade-up-key\r\n")
    project = using(
        "openai", model="m", url=f"{server.url}/v1", api_key_file=tmp_path / "key", prefix="query: "
    )
    project.embedder.embed([f"use ghp_{'a1B2' * 9} here"])
    [request] = server.requests
    assert request["key"] == "Bearer made-up-key"
    assert request["input"][0].startswith("query: use ")
    assert "a1B2" not in request["input"][0]


@pytest.mark.parametrize("saved", ["made-up-key", "made-up-key\nsecond line"])
def test_a_failure_never_quotes_the_key(using, server, tmp_path, saved):
    (tmp_path / "key").write_text(saved)
    server.answer = 401, "Incorrect: made-up-key"
    project = using("openai", model="m", url=f"{server.url}/v1", api_key_file=tmp_path / "key")
    recalled(project, "anything")
    assert "key" in project.keyword_only
    assert "made-up-key" not in project.keyword_only


def test_a_local_server_is_not_reached_through_a_proxy(using, server, monkeypatch):
    proxy = EmbeddingServer()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    using("ollama", model="m", url=server.url).embedder.embed(["private"])
    proxy.close()
    assert (len(server.requests), proxy.requests) == (1, [])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, '{"error": "model tiny not found, try pulling it first"}'), "try pulling it first"),
        ((200, "<html>"), "JSONDecodeError"),
        ((200, '{"embeddings": []}'), "got 0"),
        ((200, '{"embeddings": [[0, 0]]}'), "empty vector"),
        ((200, '{"embeddings": [[NaN, 1]]}'), "empty vector"),
    ],
)
def test_a_failing_server_loses_nothing_and_leaves_keywords(using, server, answer, cause):
    server.answer = answer
    project = using("ollama", model="tiny", url=server.url)
    remember(project, PERSON, MIGRATIONS)
    calibrate(project)
    assert recalled(project, "migrations") == served(project, ASKS_MIGRATIONS) == [MIGRATIONS]
    assert cause in project.keyword_only
    server.answer = None
    assert embed_missing(project) == 1


def test_a_hook_answers_by_keyword_when_the_server_hangs(using, server, fire):
    load(using("ollama", model="m", url=server.url), MIGRATIONS)
    server.hangs = True
    fired = fire.prompt(f"{ASKS_MIGRATIONS} " + " ".join(f"Paint wall {n} yellow." for n in range(11)))
    assert MIGRATIONS in fired.context


def test_the_gate_suits_a_model_whose_cosines_are_all_high(using, server):
    project = using("ollama", model="m", url=server.url)
    load(project, MIGRATIONS, REFUNDS, CLOCKS)
    for _ in ("before calibration", "after"):
        assert served(project, ASKS_MIGRATIONS) == [MIGRATIONS]
        assert served(project, CAKE) == []
        assert {each["shadow"] for each in factors(project, CAKE).values()} == {1}
        calibrate(project)
    assert project.db.execute("SELECT baseline FROM calibrations").get == pytest.approx(0.8, abs=0.05)


def test_switching_models_keeps_keywords_working_and_never_mixes_vectors(using, server):
    load(using("ollama", model="first", url=server.url), MIGRATIONS, REFUNDS)
    for name, server.dimensions in (("wider", 512), ("as-wide", 512)):
        project = using("ollama", model=name, url=server.url)
        assert len(missing_vectors(project)) == 2
        assert recalled(project, "refunds") == served(project, "partial refunds") == [REFUNDS]
        assert embed_missing(project) == 2
        calibrate(project)
        learn(project)
        assert recalled(project, "refunds") == [REFUNDS, MIGRATIONS]
        assert project.db.execute("SELECT DISTINCT model FROM memories_vectors").get == project.embedder.tag


def test_another_model_behind_the_same_name_is_survived(using, server):
    project = using("ollama", model="latest", url=server.url)
    load(project, MIGRATIONS)
    calibrate(project)
    server.dimensions = 512
    assert served(project, ASKS_MIGRATIONS) == [MIGRATIONS]
    remember(project, PERSON, REFUNDS)
    assert embed_missing(project) == 1
    calibrate(project)
    assert (served(project, ASKS_MIGRATIONS), served(project, CAKE)) == ([MIGRATIONS], [])


def test_a_switch_by_command_embeds_in_the_background(using, server, ember):
    load(using("none", model="m", url=server.url), MIGRATIONS)
    ember("config", "embedder", "ollama")
    project = using("ollama", model="m", url=server.url)
    eventually(lambda: not missing_vectors(project))
    assert [MIGRATIONS] in [request["input"] for request in server.requests]


def test_a_busy_server_is_asked_again_when_it_says(using, server, monkeypatch):
    server.busy, pauses = ["7", "Wed, 21 Oct 2015 07:28:00 GMT", ""], []
    monkeypatch.setattr("ember_core.http.time.sleep", pauses.append)
    assert len(using("ollama", model="m", url=server.url).embedder.embed_here(["text"])) == 1
    assert pauses == [7, 0, 4]


def test_one_refused_text_is_set_aside_and_counted(using, server, ember, repo):
    ember(
        "import",
        "-",
        "--approve",
        input="\n".join(f'{{"content": "Note {word}."}}' for word in ("a", "huge", "b")),
    )
    ember("archive", "add", "A huge log")
    ember("archive", "add", "A short log")
    repo.write("huge.py", "def huge():\n    return 1\n")
    server.refuses = "huge"
    using("ollama", model="m", url=server.url)
    ember("dream")
    ember("code", "index")
    state = ember.json("status")
    assert [state[f"{each}without_vector"] for each in ("", "turns_", "code_")] == [1, 1, 1]
    assert "1 memory, 1 turn, 1 piece of code" in ember("status").stdout
