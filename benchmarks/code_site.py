#!/usr/bin/env python3
"""Measure what a visitor loads to get a first answer from `ember code site`: `code_site.py SOURCE_TREE`.

Each query gets a new browser profile, opens the front page, searches, and waits for ten hits with their
source. The server compresses nothing. It needs `chromium` on PATH.
"""

import json
import os
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from code_speed import QUERIES
from sandbox import sandbox

sent: list[int] = []


class Counting(SimpleHTTPRequestHandler):
    def send_header(self, keyword: str, value: str) -> None:
        sent.extend([int(value)] if keyword == "Content-Length" else [])
        super().send_header(keyword, value)

    def log_message(self, *arguments: object) -> None:
        pass


def measure(tree: Path) -> dict[str, float]:
    loads, requests = [], []
    with sandbox() as box, sync_playwright() as playwright:
        ignored = shutil.ignore_patterns(".git", "__pycache__")
        shutil.copytree(tree, box.repo / tree.resolve().name, ignore=ignored)
        box.commit()
        written = box.json("code", "site", str(box.home / "www" / "code"))
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Counting, directory=str(box.home / "www")))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            env={"HOME": str(box.home), "PATH": os.defpath},
        )
        for query in QUERIES:
            sent.clear()
            with browser.new_context() as context:
                tab = context.new_page()
                tab.goto(f"http://127.0.0.1:{server.server_port}/code/")
                tab.get_by_role("heading", name="Key files").wait_for()
                tab.get_by_role("searchbox").fill(query)
                tab.keyboard.press("Enter")
                tab.locator("article").first.wait_for()
            loads.append(sum(sent) / 1e6)
            requests.append(len(sent))
        server.shutdown()
    figures = {"site_mb": written["bytes"] / 1e6, "median_mb": median(loads), "most_mb": max(loads)}
    return {name: round(value, 2) for name, value in figures.items()} | {"most_requests": max(requests)}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]))))
