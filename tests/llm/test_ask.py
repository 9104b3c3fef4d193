import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ember_core.llm import ledger
from ember_core.llm.ask import ask
from ember_core.llm.request import Answer, CapError, ModelError
from ember_core.project.project import open_project
from support.models import configure, is_running, mock_program, model_server
from support.waiting import eventually

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Colour(Answer):
    colour: str


def put(text="Name a colour."):
    with open_project() as project:
        return ask(project.db, project.settings, "test", "Answer.", text, Colour).colour


def calls(project):
    return ledger.usage(project.db, project.settings)["calls"]


def use_program(tmp_path, source, provider="claude", **settings):
    configure(
        "llm", provider=provider, program=str(mock_program(tmp_path / "bin" / provider, source)), **settings
    )


def test_no_model_is_on_by_default(project):
    with pytest.raises(ModelError, match=r"llm\.provider"):
        put()
    assert calls(project) == []


def test_a_call_has_no_tools_carries_no_secret_and_is_on_the_ledger(project):
    with model_server({"colour": "red"}, usage={"prompt_tokens": 41, "completion_tokens": 7}) as server:
        assert put(f"The token is {KEY}") == "red"
    [request] = server.requests
    assert request["path"] == "/v1/chat/completions"
    assert "tools" not in request
    assert KEY not in json.dumps(request)
    [row] = calls(project)
    assert (row["calls"], row["input_tokens"], row["output_tokens"], row["tokens_estimated"]) == (
        1,
        41,
        7,
        False,
    )


def test_usage_labels_estimates(project, ember):
    assert "No model is switched on" in ember("usage").stdout
    with model_server({"colour": "red"}):
        put("x" * 393)
    assert ember.json("usage")["calls"][0]["tokens_estimated"]
    shown = ember("usage").stdout
    assert "1 of 20 calls" in shown
    assert "~100" in shown


def test_the_daily_cap_holds_against_calls_made_together(project):
    def attempt(_):
        try:
            return put()
        except CapError:
            return None

    with model_server({"colour": "red"}, calls_per_day=3) as server, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(attempt, range(8))).count("red") == len(server.requests) == 3
        project.db.execute("UPDATE model_calls SET at = at - 86401")
        assert put() == "red"


def test_too_much_text_is_refused_unsent(project):
    with model_server({"colour": "red"}) as server, pytest.raises(CapError, match="max_input_bytes"):
        put("数" * 9000)
    assert server.requests == calls(project) == []


@pytest.mark.parametrize(
    "answer",
    ["You've hit your limit", "", {"colour": 3}, {"colour": "red", "delete": "all"}, "[" * 50_000, (200, "<html>"),
     (200, '{"choices": []}'), (429, "slow down"), (200, "x" * 2**21)],
    ids=range(9),
)  # fmt: skip
def test_anything_but_the_answer_is_an_error_that_counts_as_a_call(project, answer):
    with model_server(answer), pytest.raises(ModelError):
        put()
    assert calls(project)[0]["failed"] == 1


@pytest.mark.parametrize("wrapped", ["```json\n%s\n```", "Here it is: %s", "<think>{blue}?</think>\n%s"])
def test_json_that_a_small_model_has_wrapped_is_accepted(project, wrapped):
    with model_server(wrapped % '{"colour": "red"}'):
        assert put() == "red"


def test_a_key_file_is_read_as_an_editor_saves_it(project, tmp_path):
    key = tmp_path / "key"
    key.write_bytes(b"\xef\xbb\xbfletmein\r\n")
    with model_server({"colour": "red"}, api_key_file=str(key)) as server:
        put()
        key.write_text("first line\nsecond line")
        with pytest.raises(ModelError, match="API key alone"):
            put()
    assert [request["key"] for request in server.requests] == ["Bearer letmein"]


def test_a_silent_server_times_out(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        configure("llm", provider="ollama", name="m", url=url, timeout_seconds=1)
        with pytest.raises(ModelError, match="timed out"):
            put()


def test_a_missing_program_names_the_setting_and_costs_no_call(project, tmp_path):
    configure("llm", provider="codex", program=str(tmp_path / "absent"))
    with pytest.raises(ModelError, match=r"llm\.program"):
        put()
    assert calls(project) == []


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_a_limit_notice_with_exit_0_is_an_error(project, tmp_path, provider):
    use_program(tmp_path, 'print("You\'ve hit your limit")', provider)
    with pytest.raises(ModelError, match="hit your limit"):
        put()


def test_an_agent_runs_in_an_empty_folder_and_its_cost_is_kept(project, tmp_path):
    result = '{"structured_output": {"colour": str(os.listdir()) + sys.stdin.read()}, "total_cost_usd": 0.25}'
    use_program(tmp_path, f"print(json.dumps({result}))")
    assert put("héllo") == "[]héllo"
    assert calls(project)[0]["estimated_cost_usd"] == 0.25


@pytest.mark.skipif(os.name == "nt", reason="forks")
@pytest.mark.parametrize("ending", ["time.sleep(300)", "print('{}')", "while True: print('x' * 9999)"])
def test_no_process_outlives_a_call(project, tmp_path, ending):
    record = tmp_path / "pid"
    fork = (
        f"if not (pid := os.fork()): time.sleep(300)\nwith open({str(record)!r}, 'w') as f: f.write(str(pid))"
    )
    use_program(tmp_path, f"{fork}\n{ending}", timeout_seconds=2)
    with pytest.raises(ModelError):
        put()
    eventually(lambda: not is_running(int(record.read_text())))
