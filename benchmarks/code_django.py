#!/usr/bin/env python3
"""Time the code index on a large repository: `code_django.py DJANGO_SOURCE_TREE [--skip-embedding]`.

While `ember code index` runs, a search is tried every few seconds. `first_hit_seconds` is when one first finds
something, and `keyword_seconds` when one first covers every file. Then come a pass with no change, and searches
over MCP after one to warm up. `--skip-embedding` switches the embedder off, and so leaves out most of the time.
"""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import mcp

from sandbox import Sandbox, sandbox

POLL_SECONDS = 3
QUERIES = (
    "how is the middleware chain built",
    "QuerySet",
    "where are migrations applied to the database",
    "model field default value in a form",
    "get_object_or_404",
    "how are passwords hashed",
    "template inheritance with extends and block",
    "admin list filter",
)


def first_index(box: Sandbox) -> dict[str, float]:
    figures: dict[str, float] = {}
    start = time.perf_counter()
    indexer = subprocess.Popen(
        ["ember", "code", "index"], cwd=box.repo, env=box.env, stdout=subprocess.DEVNULL
    )
    while "keyword_seconds" not in figures and time.perf_counter() - start < 600:
        time.sleep(POLL_SECONDS)
        command = ["ember", "code", "search", "admin site", "--json"]
        probe = subprocess.run(command, cwd=box.repo, env=box.env, capture_output=True, text=True)
        if not probe.returncode and json.loads(probe.stdout):
            figures.setdefault("first_hit_seconds", time.perf_counter() - start)
            if "under way" not in probe.stderr:
                figures["keyword_seconds"] = time.perf_counter() - start
    _, status, usage = os.wait4(indexer.pid, 0)
    indexer.returncode = os.waitstatus_to_exitcode(status)
    if indexer.returncode:
        raise SystemExit("ember code index failed")
    figures["index_seconds"] = time.perf_counter() - start
    figures["index_cpu_seconds"] = usage.ru_utime + usage.ru_stime
    figures["peak_mb"] = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return figures


def unchanged_pass(box: Sandbox) -> float:
    start = time.perf_counter()
    box.run("ember", "code", "index")
    return time.perf_counter() - start


async def warm_searches(box: Sandbox) -> list[float]:
    times = []
    server = mcp.StdioServerParameters(command="ember", args=["mcp"], env=box.env, cwd=box.repo)
    async with mcp.Client(server) as client:
        for query in ("warm up", *QUERIES * 3):
            start = time.perf_counter()
            result = await client.call_tool("code_search", {"query": query})
            times.append(1000 * (time.perf_counter() - start))
            if result.is_error:
                raise SystemExit(str(result.content))
    return times[1:]


def measure(tree: Path, skip_embedding: bool) -> dict[str, float]:
    with sandbox() as box:
        shutil.copytree(tree, box.repo, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
        box.commit()
        if skip_embedding:
            (box.home / "ember").mkdir(mode=0o700)
            (box.home / "ember" / "config.toml").write_text('embedder = "none"\n')
        figures = first_index(box)
        figures["no_change_seconds"] = median(unchanged_pass(box) for _ in range(3))
        times = asyncio.run(warm_searches(box))
        figures |= {"mcp_search_median_ms": median(times), "mcp_search_max_ms": max(times)}
        status = box.json("code", "status")
    figures |= {name: status[name] for name in ("files", "chunks", "embedded")} | {
        "index_mb": status["bytes"] / 1e6
    }
    return {name: round(value, 2) for name, value in figures.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--skip-embedding", action="store_true")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.tree, arguments.skip_embedding)))
