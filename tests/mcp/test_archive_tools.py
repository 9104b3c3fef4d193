import re

import pytest


def store(agent, text, **arguments):
    return re.search(r"as session (\S+),", agent("archive_store", text=text, **arguments))[1]


def test_a_stored_note_is_found_and_read_but_never_recalled(agent):
    session = store(agent, "Load test: checkout held 900 requests a second.", title="Load test")

    assert f"[session {session} · turn " in agent("archive_search", query="checkout load")
    assert "900 requests" in agent("archive_read", session=session)
    assert "900" not in agent("memory_recall", query="checkout load")


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"type": "log"}, ["alpha"]),
        ({"tags": ["ci"]}, ["beta"]),
        ({"agent": "claude", "since": "1d"}, ["alpha", "beta"]),
        ({"agent": "codex"}, []),
        ({"until": "2020-01-01"}, []),
        ({"everywhere": True}, ["alpha", "beta", "gamma"]),
    ],
)
def test_search_filters(agent, filters, found):
    agent("memory_workspaces", workspace="other", create=True)
    store(agent, "timeout in alpha", type="log")
    store(agent, "timeout in beta", tags=["ci"])
    store(agent, "timeout in gamma", workspace="other")

    assert (
        sorted(re.findall(r"timeout in (\w+)", agent("archive_search", query="timeout", **filters))) == found
    )


def test_search_by_regular_expression(agent):
    store(agent, "worker died with E4012")

    assert "E4012" in agent("archive_search", query=r"E\d{4}", regex=True)
    assert "regular expression" in agent.refused("archive_search", query="(", regex=True)


def test_secrets_are_redacted(agent):
    key = "ghp_" + "a1B2c3D4e" * 4

    assert key not in agent("archive_read", session=store(agent, f"pushed with {key}"))


def test_a_long_log_is_read_to_its_end_by_following_the_notes(agent):
    session = store(agent, "\n".join(f"request r{number} took 12 ms" for number in range(6000)), type="log")
    seen, arguments = "", {}
    while arguments is not None:
        note, _, text = agent("archive_read", session=session, **arguments).partition("\n")
        assert len(text.encode()) < 24_000
        seen += text
        arguments = dict(re.findall(r"(\w+)=(\d+)", note)) or None

    assert re.findall(r"request r(\d+)", seen) == [str(number) for number in range(6000)]


def test_an_unknown_session_or_range_says_so(agent):
    assert "nope" in agent.refused("archive_read", session="nope")
    assert "None is in that range" in agent("archive_read", session=store(agent, "short"), first=40)
