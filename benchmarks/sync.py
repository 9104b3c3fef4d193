#!/usr/bin/env python3
"""Time `ember sync` as a whole process: `sync.py [MEMORIES ...]`.

Two data folders share a bare repository on this disk, so no network time is counted, and nothing is embedded.
`nothing_new_s` is the median of the runs in which neither side has news; its target is under a second at 10,000.
`cpu` figures include git's processes, and mean more than wall time on a busy machine.
"""

import json
import os
import sys
import time
from statistics import median

from latency import notes
from sandbox import Sandbox, sandbox

RUNS = 9


def timed(box: Sandbox, expected: dict[str, int], *arguments: str) -> tuple[float, float]:
    """The wall and CPU seconds of one sync, which must have done what is expected."""
    start, before = time.perf_counter(), os.times()
    report = box.json(*arguments)
    wall, after = time.perf_counter() - start, os.times()
    done = {name: report[name] for name in ("added", "updated", "sent") if report[name]}
    if done != expected:
        raise SystemExit(f"The sync did {done}, not {expected}.")
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def score(count: int) -> dict[str, float]:
    with sandbox() as box:
        remote, other = str(box.home / "remote.git"), ("--home", str(box.home / "other"))
        box.git("init", "-q", "--bare", remote)
        for home in ((), other):
            box.run("ember", *home, "config", "embedder", "none")
        box.load({"content": f"{text} ({number})"} for number, text in enumerate(notes(count)))
        runs = {
            "first_send": [timed(box, {"sent": count}, "sync", remote)],
            "first_receive": [timed(box, {"added": count}, *other, "sync", remote)],
            "nothing_new": [timed(box, {}, *other * (run % 2), "sync") for run in range(RUNS)],
        }
        box.run("ember", "remember", "Prices are kept in cents.")
        runs["send_one"] = [timed(box, {"sent": 1}, "sync")]
        runs["receive_one"] = [timed(box, {"added": 1}, *other, "sync")]
    return {
        f"{name}_{unit}": round(median(run[at] for run in times), 2)
        for name, times in runs.items()
        for at, unit in enumerate(("s", "cpu_s"))
    }


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["10000"]):
        print(json.dumps({"memories": size, **score(size)}))
