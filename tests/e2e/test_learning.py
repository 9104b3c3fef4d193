"""Nobody says a thing twice: an installed Ember with its defaults, in the real clients, with no review."""

import json

import pytest

from support.clients import run_session, say, shell
from support.installed import installed_ember, run

CORRECTION, RULE = "No, use httpx, not requests.", "Use httpx, not requests."
CHECK = """import os, sys
if "SHOP_ENV" not in os.environ:
    sys.exit("Error: the environment variable SHOP_ENV is not set")
print("4 passed")
"""
FAILS, WORKS = "python3 check.py", "SHOP_ENV=test python3 check.py"


@pytest.mark.parametrize(("first", "second"), [("claude", "codex"), ("codex", "claude")])
def test_a_correction_and_a_failed_command_reach_the_other_client_before_it_acts(
    repo, tmp_path, first, second
):
    repo.write("check.py", CHECK)
    repo.commit()
    ember = installed_ember(tmp_path)
    run(ember, "install-hooks", "claude", "codex")

    run_session(first, repo.path, "Add a health check.", [say("I will call the server with requests.")])
    steps = [shell(first, FAILS), shell(first, WORKS), say("Done, with httpx.")]
    run_session(first, repo.path, CORRECTION, steps, resume=True)
    later = run_session(second, repo.path, "Add a status page.")

    assert RULE in later.turns[0] and WORKS in later.turns[0]
    lessons = json.loads(run(ember, "learned", "--json"))
    found = sorted((each["origin"], each["said"], each["reviewed_at"]) for each in lessons)
    assert found == [("command", 1, None), ("typed", 1, None)]
