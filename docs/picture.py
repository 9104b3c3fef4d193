"""Take the README's picture: python docs/picture.py. It needs Chromium on PATH.

A small shop's sessions are played through the real hooks, so the picture shows what Ember makes of them.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from sandbox import Sandbox, sandbox

FILES = {
    "CLAUDE.md": "# Shop\n\n- Seed the database with `scripts/seed.sh`.\n- Prices are integer cents.\n",
    "scripts/seed.sh": "psql < seed.sql\n",
    "shop/upload.py": "MAX_TRIES = 3\n\n\ndef retry_upload(send):\n    for _ in range(MAX_TRIES):\n        send()\n",
    "shop/webhooks.py": "def handle_payment(event):\n    charge(event)\n",
}
SAVED = [
    ("Never push to main; open a pull request.", "--pin"),
    ("Write commit subjects in the imperative, without a prefix.",),
    ("Always store times in UTC, and convert only for display.",),
    ("Use the `money` helpers for rounding, never `round()`.",),
    (
        "`retry_upload` stops after `MAX_TRIES` attempts, because the gateway bans clients that keep retrying.",
    ),
]
NO_MOCKS = "Never mock the database in tests, always use the db fixture."


def write(box: Sandbox, files: dict[str, str]) -> None:
    for path, text in files.items():
        (box.repo / path).parent.mkdir(exist_ok=True)
        (box.repo / path).write_text(text)


def start(box: Sandbox, session: str, prompt: str) -> None:
    box.fire("SessionStart", session_id=session, source="startup")
    box.fire("UserPromptSubmit", session_id=session, prompt=prompt)


def play(box: Sandbox) -> None:
    write(box, FILES)
    box.commit()
    for arguments in SAVED:
        box.run("ember", "remember", *arguments)

    start(box, "one", NO_MOCKS)
    bash = {"session_id": "one", "tool_name": "Bash"}
    error = "Exit code 127\nbash: pytest: command not found"
    box.fire("PostToolUseFailure", **bash, tool_input={"command": "pytest tests"}, error=error)
    box.fire(
        "PostToolUse",
        **bash,
        tool_input={"command": "uv run pytest tests"},
        tool_response={"stdout": "9 passed"},
    )
    box.fire("Stop", session_id="one", last_assistant_message="Understood.")
    for session, prompt in (("two", NO_MOCKS), ("three", "From now on, put migrations in their own commit.")):
        start(box, session, prompt)
        box.fire("Stop", session_id=session, last_assistant_message="Understood.")
    box.git("rm", "-q", "scripts/seed.sh")
    box.commit()

    start(box, "four", "Make payment webhooks safe to receive twice")
    write(
        box,
        {"shop/webhooks.py": "def handle_payment(event):\n    if is_new(event.id):\n        charge(event)\n"},
    )
    reply = "`handle_payment` now skips events that it has seen.\n\nNext: expire stored ids after 30 days."
    box.fire("Stop", session_id="four", last_assistant_message=reply)
    box.run("ember", "dream")


@contextmanager
def served(box: Sandbox) -> Iterator[str]:
    command = ["ember", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=box.repo, env=box.env, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def main() -> None:
    with sandbox() as box:
        box.repo = box.repo.rename(box.repo.with_name("shop"))
        play(box)
        with served(box) as link, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env=box.env)
            page = browser.new_page(viewport={"width": 1320, "height": 860}, device_scale_factor=1.5)
            page.goto(link)
            page.wait_for_selector(".card[aria-current]")
            page.screenshot(path=Path(__file__).with_name("page.png"))


if __name__ == "__main__":
    main()
