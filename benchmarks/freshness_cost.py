#!/usr/bin/env python3
"""What freshness costs where it could cost most, in processor seconds: `freshness_cost.py [FILES ...]`.

`show` explains a stale memory in a file of 980 KB that has had 30 commits since. Then, in a repository of each
size, a memory is saved on one file. The prompt hook is timed before that file is deleted, right after, and once
`ember list` has searched for it.
"""

import json
import os
import subprocess
import sys
from statistics import median

from sandbox import Sandbox, sandbox

FUNCTION = "def f{0}(a, b):\n    x = [a + {0}, b * 2, (a, b)]\n    return x[0] + {0}\n\n"
FACT = "retry_upload gives up after 3 tries"


def cost(box: Sandbox, *argv: str, stdin: str = "") -> tuple[float, int]:
    """Seconds and peak megabytes of a command and the children that it waits for."""
    child = subprocess.Popen(
        argv, cwd=box.repo, env=box.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(stdin.encode())
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert not status, argv
    return round(usage.ru_utime + usage.ru_stime, 3), usage.ru_maxrss // 1024


def show_on_a_busy_file() -> dict[str, float]:
    body = "".join(map(FUNCTION.format, range(13_000)))
    with sandbox() as box:
        box.run("ember", "config", "set", "embedder", "none")
        for number in range(31):
            (box.repo / "big.py").write_text(
                f"def limit():\n    return {5 if number else 3}\n\n{body}X = {number}\n"
            )
            box.commit()
            if not number:
                saved = box.json("remember", "limit returns 3", "--file", "big.py::limit")
        seconds, megabytes = cost(box, "ember", "show", saved["id"])
    return {"show_s": seconds, "show_mb": megabytes}


def with_a_deleted_file(count: int) -> dict[str, float]:
    with sandbox() as box:
        box.run("ember", "config", "set", "embedder", "none")
        for number in range(count):
            (folder := box.repo / f"part{number // 100}").mkdir(exist_ok=True)
            (folder / f"m{number}.py").write_text(f"def step_{number}(item):\n    return item + {number}\n")
        (box.repo / "upload.py").write_text("def retry_upload(tries=3):\n    return tries\n")
        box.commit()

        def prompt() -> float:
            payload = box.payload("UserPromptSubmit", prompt=f"is it so that {FACT}?")
            return cost(box, *box.hooks["UserPromptSubmit"], stdin=payload)[0]

        figures = {"remember_s": cost(box, "ember", "remember", FACT, "--file", "upload.py")[0]}
        figures["prompt_s"] = median(prompt() for _ in range(5))
        (box.repo / "upload.py").unlink()
        figures["prompt_after_deletion_s"] = prompt()
        figures["list_s"] = cost(box, "ember", "list")[0]
        figures["later_prompt_s"] = median(prompt() for _ in range(5))
        assert box.memories()[0]["freshness"] == "stale"
    return {"files": count, **figures}


if __name__ == "__main__":
    print(json.dumps(show_on_a_busy_file()))
    for size in map(int, sys.argv[1:] or (500, 50_000)):
        print(json.dumps(with_a_deleted_file(size)))
