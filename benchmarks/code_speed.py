#!/usr/bin/env python3
"""Time the code index, beside semble if given: `code_speed.py SOURCE_TREE [--semble VENV] [--growth]`.

SOURCE_TREE is, for the published figures, the `django` folder of Django 5.2's wheel. VENV is a virtual
environment with `semble` and `tokenizers<1`. Where semble's model cannot be downloaded, `--stand-in` gives it
random vectors of the same width over the vocabulary of Ember's model, which take the same time.

Each tool indexes from nothing, in turn, and the median of the rounds is given. Ember's time is that of
`ember code index` and one search by meaning, since semble's one command does both. Memory is the most that a
command and its children held together (Linux only). `--growth` also indexes a tenth of the files.
"""

import argparse
import asyncio
import json
import os
import resource
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import mcp

from sandbox import Sandbox, sandbox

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
STAND_IN = """
import sys, model2vec, numpy, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding(), tokenizer.no_truncation()
vectors = numpy.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), 256), dtype="float32")
model2vec.StaticModel(vectors, tokenizer, normalize=True).save_pretrained(sys.argv[2])
"""

Figures = dict[str, float]


def megabytes_held(pid: int) -> float:
    """The proportional set size of a process and its descendants, so that shared pages count once."""
    with suppress(OSError, IndexError):
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(megabytes_held(int(child)) for child in children.split())
    return 0


def timed(box: Sandbox, *argv: str, **env: str) -> Figures:
    start, cpu, peak = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0.0
    process = subprocess.Popen(argv, cwd=box.repo, env=box.env | env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, megabytes_held(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    if process.returncode:
        raise SystemExit(f"{' '.join(argv)}: exit {process.returncode}")
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
    return {"seconds": time.perf_counter() - start, "cpu_seconds": cpu, "peak_mb": peak}


def first_index(box: Sandbox) -> Figures:
    shutil.rmtree(box.home / "ember" / "code", ignore_errors=True)
    built, searched = timed(box, "ember", "code", "index"), timed(box, "ember", "code", "search", QUERIES[0])
    ready = {name: built[name] + searched[name] for name in ("seconds", "cpu_seconds")}
    return {**ready, "index_seconds": built["seconds"], "peak_mb": built["peak_mb"]}


def semble_model(box: Sandbox, venv: Path) -> dict[str, str]:
    tokenizer = json.loads((box.home / "ember" / "model.json").read_text())["model"]["tokenizer"]
    box.run(str(venv / "bin" / "python"), "-c", STAND_IN, tokenizer, str(box.home / "stand-in"))
    return {"SEMBLE_MODEL_NAME": str(box.home / "stand-in")}


def first_semble(box: Sandbox, venv: Path, env: dict[str, str], number: int) -> Figures:
    (home := box.home / f"semble-{number}").mkdir()  # with no cached index
    return timed(box, str(venv / "bin" / "semble"), "search", QUERIES[0], ".", HOME=str(home), **env)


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


def medians(rounds: list[Figures], prefix: str = "") -> Figures:
    return {prefix + name: median(each[name] for each in rounds) for name in rounds[0]}


def measure(options: argparse.Namespace) -> Figures:
    with sandbox() as box:
        ignored = shutil.ignore_patterns(".git", "__pycache__")
        shutil.copytree(options.tree, box.repo / options.tree.resolve().name, ignore=ignored)
        box.commit()
        box.run("ember", "remember", "This fetches the model, which is not to be timed.")
        venv = options.semble and options.semble.absolute()
        env = semble_model(box, venv) if venv and options.stand_in else {}
        ours, theirs = [], []
        for number in range(options.rounds):
            theirs += [first_semble(box, venv, env, number)] if venv else []
            ours.append(first_index(box))
        figures = medians(ours)
        if theirs:
            figures |= medians(theirs, "semble_")
            figures["times_semble"] = figures["seconds"] / figures["semble_seconds"]
        figures["no_change_seconds"] = median(
            timed(box, "ember", "code", "index")["seconds"] for _ in range(3)
        )
        times, status = asyncio.run(warm_searches(box)), box.json("code", "status")
        figures |= {"mcp_search_median_ms": median(times), "mcp_search_max_ms": max(times)}
        figures |= {name: status[name] for name in ("files", "chunks", "embedded")}
        figures["index_mb"] = status["bytes"] / 1e6
        if options.growth:
            for at, path in enumerate(sorted(box.git("ls-files", "-z").split("\0")[:-1])):
                if at % 10:
                    os.unlink(box.repo / path)
            box.commit()
            figures |= medians([first_index(box) for _ in range(options.rounds)], "tenth_")
            figures["times_a_tenth"] = figures["index_seconds"] / figures["tenth_index_seconds"]
    return {name: round(value, 2) for name, value in figures.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tree", type=Path)
    parser.add_argument("--semble", type=Path, metavar="VENV")
    parser.add_argument("--stand-in", action="store_true")
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    print(json.dumps(measure(parser.parse_args())))
