#!/usr/bin/env python3
"""Archive a large transcript: `transcript.py [MEGABYTES] [--keyword-only]`. Needs a Unix.

The transcript is generated in Claude Code's format. Each exchange has a prompt, six file reads, two commands,
of which one in five fails, and an answer; there is one 10 MB image. Its words come from Python's own library.
Each figure is for a whole `ember` process, start-up included; `idle` is an import that finds nothing new.
"""

import json
import os
import random
import subprocess
import sys
import sysconfig
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sandbox import Sandbox, sandbox

SESSION = "7d283039-5ba7-4eb2-8fc8-51ca50b04c95"
SOURCE = "".join(
    p.read_text(errors="replace") for p in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
)
rng = random.Random(0)


def passage(length: int) -> str:
    start = rng.randrange(len(SOURCE) - length)
    return SOURCE[start : start + length]


def prose(words: int) -> str:
    return " ".join(passage(words * 30).split()[:words])


def line(kind: str, content: Any) -> str:
    record = {"type": kind, "uuid": str(uuid.uuid4()), "sessionId": SESSION, "cwd": "/home/dev/shop"}
    message = {"role": kind, "content": content}
    return json.dumps({**record, "timestamp": "2026-03-01T09:30:00.000Z", "message": message}) + "\n"


def tool(name: str, tool_input: dict[str, str], output: str, failed: bool = False) -> Iterator[str]:
    call = f"toolu_{uuid.uuid4().hex}"
    yield line("assistant", [{"type": "tool_use", "id": call, "name": name, "input": tool_input}])
    yield line("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}])


def exchange() -> Iterator[str]:
    yield line("user", prose(25))
    for _ in range(6):
        yield from tool("Read", {"file_path": "calc.py"}, passage(15_000))
    for _ in range(2):
        failed = rng.random() < 0.2
        yield from tool("Bash", {"command": prose(6)}, "Exit code 1\n" * failed + passage(1500), failed)
    yield line("assistant", [{"type": "text", "text": prose(80)}])


def measure(box: Sandbox, *args: str) -> tuple[Any, dict[str, float]]:
    started = time.perf_counter()
    with subprocess.Popen(
        ["ember", *args, "--json"], cwd=box.repo, env=box.env, stdout=subprocess.PIPE
    ) as child:
        printed = child.stdout.read() if child.stdout else b""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise SystemExit(f"ember {' '.join(args)}: exit {child.returncode}")
    return json.loads(printed), {
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mb": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


def run(megabytes: int, keyword_only: bool) -> dict[str, Any]:
    with sandbox() as box:
        (box.home / "ember").mkdir(mode=0o700)
        (box.home / "ember" / "config.toml").write_text('embedder = "none"\n' * keyword_only)
        path = box.home / f"{SESSION}.jsonl"
        with path.open("w") as file:
            file.write(line("user", [{"type": "image", "source": {"data": "A" * 10**7}}]))
            while file.tell() < megabytes * 10**6:
                file.writelines(exchange())
        tally, first = measure(box, "archive", "import", str(path))
        figures = {"megabytes": megabytes, "turns": tally["added"], "first": first}
        box.json("archive", "search", "start the encoder")
        time.sleep(0 if keyword_only else 5)
        figures["idle"] = measure(box, "archive", "import", str(path))[1]
        with path.open("a") as file:
            file.write(line("user", "Why is the marigold queue stuck?"))
        tally, figures["one_more_turn"] = measure(box, "archive", "import", str(path))
        hits, figures["search"] = measure(box, "archive", "search", "stuck marigold queue")
        if tally["added"] != 1 or "marigold" not in hits[0]["text"]:
            raise SystemExit("The added turn was not archived.")
        figures["grep"] = measure(box, "archive", "grep", r"marigold \w+")[1]
        return {**figures, "archive_mb": round((box.home / "ember" / "archive.db").stat().st_size / 1e6, 1)}


if __name__ == "__main__":
    size = next((int(argument) for argument in sys.argv[1:] if argument.isdecimal()), 200)
    print(json.dumps(run(size, "--keyword-only" in sys.argv)))
