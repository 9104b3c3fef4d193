"""The manual's `console` blocks are run, top to bottom for each page, and must print what they show."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted(ROOT.glob("docs/*.md"))
RUN_ELSEWHERE = ("architecture", "benchmarks", "web")  # the tests, the benchmarks, and a server in tests/web


def examples(page):
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text(encoding="utf-8"))
    return [step.splitlines() for block in blocks for step in re.split(r"(?m)^\$ ", block)[1:]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_has_an_example_that_works(page, repo, keyword_only):
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    repo.git("config", "user.name", "dev")
    repo.git("config", "user.email", "dev@example.com")
    repo.commit()
    assert examples(page) or page.stem in RUN_ELSEWHERE
    for command, *shown in examples(page):
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        printed = " ".join((done.stdout + done.stderr).split())
        assert done.returncode == command.endswith("# exits 1"), f"{command}\n{printed}"
        for line in shown:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, printed), f"{command}\n{printed}"
