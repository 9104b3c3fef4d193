"""How fast the page's lists answer over HTTP in a large store: python benchmarks/web.py [MEMORIES]"""

import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from itertools import accumulate
from typing import Any
from urllib.parse import urlsplit

from sandbox import Sandbox, sandbox

TARGET_MS = 300
ROUNDS = 15
FILES = 500
KINDS = ("fact", "decision", "preference", "learning", "context")
WORDS = [f"word{number}" for number in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LISTS = {
    "sidebar counts": "summary",
    "inbox: proposals": "memories?status=pending&limit=20",
    "inbox: code changed": "memories?freshness=stale,drifted&handoffs=false&limit=20",
    "inbox: saved by agents": "memories?unreviewed=true&freshness=fresh,unanchored&handoffs=false&limit=20",
    "newest": "memories",
    "any status": "memories?status=any",
    "one kind": "memories?kind=decision",
    "pinned": "memories?pinned=true",
    "a tag that none has": "memories?tag=absent",
    "stale": "memories?freshness=stale",
    "search, rare words": "memories?q=word4000+word9000",
    "search, the commonest word": "memories?q=word0",
    "search, the commonest word among proposals": "memories?q=word0&status=pending",
    "search, any status and one kind": "memories?q=word20+word300&status=any&kind=learning",
}


def rows(count: int, chance: random.Random) -> Iterator[dict[str, Any]]:
    """Notes of 30 words with a natural spread of frequencies. One in ten is anchored."""
    for number in range(count):
        text = f"Note {number}: {' '.join(chance.choices(WORDS, cum_weights=ZIPF, k=30))}"
        files = [f"module{chance.randrange(FILES)}.py"] if number % 10 == 0 else []
        yield {"content": text, "kind": chance.choice(KINDS), "files": files, "pinned": number % 5000 == 1}


def build(box: Sandbox, count: int) -> None:
    """`count` active memories and a fiftieth as many proposals; then one file in a hundred changes."""
    chance = random.Random(0)
    box.run("ember", "config", "embedder", "none")
    for number in range(FILES):
        (box.repo / f"module{number}.py").write_text(f"def handle_{number}(event):\n    return {number}\n")
    box.commit()
    box.load(rows(count, chance))
    box.run("ember", "import", box.jsonl(rows(count // 50, chance)))
    for number in range(0, FILES, 100):
        (box.repo / f"module{number}.py").write_text("def replaced():\n    return None\n")
    box.commit()


def measure(link: str) -> dict[str, list[float]]:
    address = urlsplit(link)
    connection = HTTPConnection(address.netloc)

    def get(path: str) -> tuple[float, Any]:
        start = time.perf_counter()
        connection.request("GET", f"/api/{path}", headers={"Authorization": f"Bearer {address.query[6:]}"})
        response = connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise SystemExit(f"{path}: {response.status} {body!r}")
        return 1000 * (time.perf_counter() - start), json.loads(body)

    get("code/job")  # waits until the server has started
    times = {name: [get(path)[0] for _ in range(ROUNDS)] for name, path in LISTS.items()}
    after, times["100 pages in a row"] = "", []
    while after is not None and len(times["100 pages in a row"]) < 100:
        elapsed, page = get(f"memories?after={after}")
        times["100 pages in a row"].append(elapsed)
        after = page["next"]
    return times


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    with sandbox() as box:
        build(box, count)
        command = ["ember", "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, cwd=box.repo, env=box.env, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                times = measure(json.loads(server.stdout.readline())["url"])
            finally:
                server.terminate()
    print(
        f"{count:,} memories; the target is {TARGET_MS} ms\n\n| List | Median ms | Slowest ms |\n|---|--:|--:|"
    )
    for name, each in times.items():
        print(f"| {name} | {statistics.median(each):.0f} | {max(each):.0f} |")


if __name__ == "__main__":
    main()
