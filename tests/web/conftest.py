import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ember_core.memory.save import remember
from ember_core.project.author import Author

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 90_000
# A slow machine may take longer to look at a message than the page shows it.
TOASTS_STAY = "{ const set = setTimeout; window.setTimeout = (run, ms) => (ms >= 5000 ? 0 : set(run, ms)); }"
UPLOAD = "MAX_TRIES = 3\n\n\ndef retry_upload(send):\n    for _ in range(MAX_TRIES):\n        send()\n"


@pytest.fixture
def save(project):
    """Saves a memory; from the source "dream" it is a proposal."""
    return lambda text, source="user", **fields: remember(project, Author(source), text, **fields).memory


@pytest.fixture
def stale(repo, save):
    """A memory whose code has since changed."""
    repo.write("upload.py", UPLOAD)
    repo.commit()
    memory = save("retry_upload stops after MAX_TRIES attempts", files=["upload.py"])
    repo.write("upload.py", "def retry_upload(send):\n    while True:\n        send()\n")
    repo.commit("Retry for ever")
    return memory


# Not for the session: Playwright keeps an event loop running, which other modules' async tests cannot share.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if os.environ.get("EMBER_TEST_CLIENTS") else pytest.skip)("Chromium is not on PATH.")
    clean = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE, env=clean)


@pytest.fixture
def page(browser, web):
    """A tab. A test fails on a console error or outside request that it does not take from `page.problems`."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(TOASTS_STAY)
        tab = context.new_page()
        tab.problems = problems = []
        own = f"http://127.0.0.1:{web.port}/"
        tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
        tab.on("pageerror", lambda error: problems.append(str(error)))
        tab.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        tab.visit = lambda address: tab.goto(f"{web.link}#/{address}")
        yield tab
        assert problems == []
