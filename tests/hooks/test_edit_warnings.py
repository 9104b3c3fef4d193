"""The agent hears of a memory that its edit has broken."""

import pytest

PAGER = "import tempfile\n\n\ndef open_page():\n    return tempfile.NamedTemporaryFile(delete=False)\n"
RULE = "open_page must keep delete=False, because Windows cannot reopen the file otherwise."


@pytest.fixture
def write(repo, fire):
    """Writes a file as an agent does, and returns what the agent is then told."""
    calls = iter(range(100))

    def written(path, text):
        repo.write(path, text)
        return fire.tool("Write", {"file_path": path}, call=next(calls)).context

    repo.write("pager.py", PAGER)
    repo.commit()
    return written


def test_a_broken_rule_is_told_at_each_breach_and_still_served(ember, fire, write):
    ember("remember", RULE, "--file", "pager.py")
    fire.start()
    broken = PAGER.replace("False", "True")
    told = write("pager.py", broken)
    assert RULE in told and "delete is now True, not False" in told
    assert write("pager.py", broken + "X = 1\n") == write("pager.py", PAGER) == ""
    assert RULE in write("pager.py", broken)
    briefing = fire.start(session="two").context
    assert RULE in briefing and "delete is now True, not False" in briefing


def test_a_memory_with_no_file_is_told_too_and_comes_back_when_the_code_is_pasted(ember, write):
    ember("remember", text := "Long output is shown through open_page.")
    assert text in write("pager.py", "")
    assert write("pages/temp.py", PAGER) == ""
    assert ember.json("list")[0]["freshness"] == "fresh"


def test_an_edit_is_not_blamed_for_what_a_commit_broke(ember, repo, write):
    ember("remember", text := "open_page passes delete=False", "--file", "pager.py")
    repo.write("pager.py", broken := PAGER.replace("False", "True"))
    commit = repo.commit()
    told = write("pager.py", broken + "X = 1\n")
    assert text not in told and "after this edit" not in told and commit[:7] in told
