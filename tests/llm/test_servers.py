"""Stand-ins that behave as Ollama, OpenAI, Claude Code and Codex are documented to."""

import json

import pytest

from ember_core.http import is_this_machine
from ember_core.llm.ask import ask
from ember_core.llm.request import Answer, AnswerError
from ember_core.project.project import open_project
from support.models import configure, mock_program, model_server


class Colour(Answer):
    colour: str


def put(text="Name a colour."):
    with open_project() as project:
        return ask(project.db, project.settings, "test", "Answer.", text, Colour).colour


def completion(reason="stop", **message):
    return 200, json.dumps({"choices": [{"message": message, "finish_reason": reason}]})


def test_ollama_is_given_room_for_the_whole_prompt_and_does_not_think(project):
    answer = {"message": {"content": '{"colour": "red"}'}, "done_reason": "stop", "prompt_eval_count": 9000}
    with model_server((200, json.dumps(answer)), provider="ollama") as server:
        assert put("word " * 4700) == "red"
    [request] = server.requests
    assert (request["path"], request["think"], request["stream"]) == ("/api/chat", False, False)
    assert request["options"]["num_ctx"] >= 4700 * 2 + request["options"]["num_predict"]


@pytest.mark.parametrize(
    ("provider", "answer", "why"),
    [
        ("openai", completion("length", content='{"colour": "red"}'), "used up its answer"),
        ("openai", completion(content=None, refusal="I cannot help."), "it refused: I cannot help."),
        ("openai", completion("content_filter", content=""), "content filter"),
        (
            "ollama",
            (200, '{"message": {"content": "", "thinking": "Hm"}, "done_reason": "length"}'),
            "used up",
        ),
    ],
)
def test_an_answer_that_was_cut_or_refused_says_so(project, provider, answer, why):
    with model_server(answer, provider=provider), pytest.raises(AnswerError, match=why):
        put()


def test_a_model_on_this_machine_is_not_reached_through_a_proxy(project, monkeypatch):
    with model_server({"colour": "blue"}) as proxy, model_server({"colour": "red"}):
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        assert (put(), proxy.requests) == ("red", [])


def test_every_name_of_this_machine_is_known():
    assert all(
        map(is_this_machine, ["localhost", "a.localhost.", "127.0.0.2", "::1", "::ffff:127.0.0.1", "0.0.0.0"])
    )
    assert not any(
        map(is_this_machine, ["example.com", "notlocalhost", "localhost.example.com", "192.0.2.1"])
    )


def test_the_http_library_can_use_a_socks_proxy():
    import httpx2

    with httpx2.Client(proxy="socks5://127.0.0.1:1") as client:  # raises without socksio; connects to nothing
        assert not client.is_closed


@pytest.mark.parametrize(("method", "billed"), [("claude.ai", "subscription"), ("none", "made-up")])
def test_claude_bills_a_key_only_where_no_subscription_is_signed_in(
    project, tmp_path, monkeypatch, method, billed
):
    source = f"""
key = os.environ.get("ANTHROPIC_API_KEY")
if sys.argv[1:3] == ["auth", "status"]:
    method = "api_key" if key else {method!r}
    print(json.dumps({{"loggedIn": method != "none", "authMethod": method}}))
else:
    print(json.dumps({{"structured_output": {{"colour": key or "subscription"}}}}))
"""
    configure("llm", provider="claude", program=str(mock_program(tmp_path / "claude", source)))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert put() == billed


def test_codex_keeps_a_sign_in_from_the_keyring(project, tmp_path, home):
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_bytes(b'\xef\xbb\xbfcli_auth_credentials_store = "keyring"\r\n')
    source = """
signed_in = 'cli_auth_credentials_store="keyring"' in sys.argv
item = {"type": "agent_message", "text": json.dumps({"colour": "red" if signed_in else "none"})}
print(json.dumps({"type": "item.completed", "item": item}))
"""
    configure("llm", provider="codex", program=str(mock_program(tmp_path / "codex", source)))
    assert put() == "red"
