"""How fast each view of the page answers over HTTP in a large store: python benchmarks/web.py [MEMORIES]

A view's time is that of all the requests it makes, one after the other. On Linux the server's CPU time is
given too, which holds on a busy machine.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import time
import uuid
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sandbox import Sandbox, sandbox

TARGET_MS = 300
ROUNDS = 9
FILES, SESSIONS, TURNS, PROMPTS = 500, 50, 40, 60
KINDS = ("fact", "decision", "preference", "learning", "context")
WORDS = [f"word{number}" for number in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
FIRST_ID = str(uuid.UUID(int=2**127))
VIEWS = {
    "Sidebar": ["summary"],
    "Home": ["home"],
    "Inbox": [
        "memories?status=pending&limit=20",
        "memories?freshness=stale,drifted&handoffs=false&limit=20",
        "memories?unreviewed=true&freshness=fresh,unanchored&handoffs=false&limit=20",
        "conflicts",
    ],
    "Memories": ["memories", "tags"],
    "Memories, any status and one kind": ["memories?status=any&kind=decision", "tags"],
    "Memories, stale": ["memories?freshness=stale", "tags"],
    "Memories, one file": ["memories?file=module7.py", "tags"],
    "Memories, rare words": ["memories?q=word4000+word9000", "tags"],
    "Memories, the commonest word": ["memories?q=word0", "tags"],
    "One stale memory, with its diff": [f"memories/{FIRST_ID}", f"memories/{FIRST_ID}/diff"],
    "Activity": ["served", "served/days"],
    "Dream log": ["dreams"],
    "Model usage": ["usage"],
    "Archive": ["archive/sessions"],
    "Archive, a search": ["archive/search?q=word40+word300"],
    "Archive, a session": ["archive/turns?session=session7"],
    "Code, a search": ["code/status", "code/search?q=handle+event"],
    "Code, a file": ["code/status", "code/tree", "code/source?path=module7.py&first=1&last=400"],
    "Code, the map": ["code/status", "code/map"],
}


def words(chance: random.Random, count: int = 30) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=count))


def rows(count: int, chance: random.Random) -> Iterator[dict[str, Any]]:
    """Notes with a natural spread of words. One in ten is about a function, and one in twenty is a lesson."""
    for number in range(count):
        row = {"content": f"Note {number}: {words(chance)}", "kind": chance.choice(KINDS)}
        row |= {"tags": [f"tag{number % 40}"], "pinned": number % 5000 == 1}
        if number % 10 == 0:
            module = number // 10 % FILES
            row |= {"content": f"`handle_{module}`: {words(chance)}", "files": [f"module{module}.py"]}
        elif number % 20 == 1:
            lesson = {"origin": "typed", "quote": words(chance, 12), "said": 2, "needed": number % 3}
            row |= {"content": f"Always {words(chance, 14)}", "source": "hook", "details": {"lesson": lesson}}
        yield row


def build(box: Sandbox, count: int, embedder: str) -> None:
    """`count` active memories and a fiftieth as many proposals; then one file in a hundred changes."""
    chance = random.Random(0)
    box.run("ember", "config", "embedder", embedder)
    for number in range(FILES):
        (box.repo / f"module{number}.py").write_text(f"def handle_{number}(event):\n    return {number}\n")
    box.commit()
    first, *rest = rows(count, chance)
    box.load([first | {"id": FIRST_ID}, *rest])
    box.run("ember", "import", box.jsonl(rows(count // 50, chance)))
    for number in range(0, FILES, 100):
        (box.repo / f"module{number}.py").write_text("def replaced():\n    return None\n")
    box.commit()
    turns = (
        {"session": f"session{number // TURNS}", "text": f"- **{words(chance, 3)}**\n- {words(chance, 60)}"}
        for number in range(SESSIONS * TURNS)
    )
    box.run("ember", "archive", "import", box.jsonl(turns))
    box.run("ember", "code", "index")
    box.run("ember", "dream", "--phase", "embed", "--phase", "refresh")
    for _ in range(PROMPTS):
        box.fire("UserPromptSubmit", prompt=words(chance, 12))


def cpu_ms(pid: int) -> float:
    """Of the process and of the programs that it has run; 0 where the system does not tell."""
    stat = Path(f"/proc/{pid}/stat")
    ticks = stat.read_text().rpartition(") ")[2].split()[11:15] if stat.exists() else []
    return 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(link: str, pid: int) -> None:
    address = urlsplit(link)
    connection = HTTPConnection(address.netloc)

    def load(paths: list[str]) -> float:
        start = time.perf_counter()
        for path in paths:
            connection.request(
                "GET", f"/api/{path}", headers={"Authorization": f"Bearer {address.query[6:]}"}
            )
            response = connection.getresponse()
            body = response.read()
            if response.status != 200:
                raise SystemExit(f"{path}: {response.status} {body!r}")
        return 1000 * (time.perf_counter() - start)

    load(["workspace"])  # waits until the server has started
    print("| View | First ms | Median ms | Slowest ms | Mean CPU ms |\n|---|--:|--:|--:|--:|")
    for name, paths in VIEWS.items():
        first, used = load(paths), cpu_ms(pid)
        times = [load(paths) for _ in range(ROUNDS)]
        figures = (first, statistics.median(times), max(times), (cpu_ms(pid) - used) / ROUNDS)
        print(f"| {name} | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)


def serve_and_measure(box: Sandbox) -> None:
    command = ["ember", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=box.repo, env=box.env, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            measure(json.loads(server.stdout.readline())["url"], server.pid)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memories", type=int, nargs="?", default=10_000)
    parser.add_argument("--embedder", default="minilm", help="none builds the store in far less time")
    arguments = parser.parse_args()
    with sandbox() as box:
        build(box, arguments.memories, arguments.embedder)
        print(f"{arguments.memories:,} memories; the target is {TARGET_MS} ms\n")
        serve_and_measure(box)


if __name__ == "__main__":
    main()
