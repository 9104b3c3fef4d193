"""`ember demo`: the whole loop, with the real hooks, in a scratch repository and a scratch store."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import indent

import click

from ember_core.cli.output import say
from ember_core.errors import EmberError
from ember_core.git.run import git_environment
from ember_core.process import QUIET_VARIABLE

UPLOAD = """def retry_upload(send, tries=3):
    for _ in range(tries):
        if send():
            return True
    return False
"""
BACKOFF = "def delay(attempt):\n    return 0.5 * 2**attempt\n"
FACT = "retry_upload gives up after 3 tries, because the storage gateway bans clients that keep retrying."
QUESTION = "Why do uploads give up instead of retrying for longer?"
REPLY = "I added `delay()` in backoff.py. It doubles the wait each time.\n\nNext: call it from retry_upload."


class Stage:
    """A repository and a data folder that nothing else uses."""

    def __init__(self, folder: Path) -> None:
        self.repo, self.home = folder / "shop", folder / "ember"
        self.repo.mkdir()
        unset = (QUIET_VARIABLE, "EMBER_WORKSPACE", "EMBER_AGENT", "CLAUDE_PROJECT_DIR")
        self.env = {name: value for name, value in git_environment().items() if name not in unset}
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def run(self, *argv: str, stdin: str = "", quiet: bool = True) -> str:
        stderr = subprocess.PIPE if quiet else None
        done = subprocess.run(
            argv,
            input=stdin,
            cwd=self.repo,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
        if done.returncode:
            raise EmberError(f"The demo stopped: {done.stderr or 'see above'}")
        return done.stdout

    def git(self, *arguments: str) -> None:
        self.run("git", "-c", "user.name=demo", "-c", "user.email=demo@example.com", *arguments)

    def ember(self, *arguments: str, quiet: bool = True) -> str:
        return self.run(
            sys.executable, "-I", "-m", "ember_core", "--home", str(self.home), *arguments, quiet=quiet
        )

    def hook(self, module: str, event: str, client: str, session: str, **fields: str) -> tuple[str, str]:
        """What the hook gives the model, and what it tells the user."""
        payload = json.dumps(
            {"session_id": session, "cwd": str(self.repo), "hook_event_name": event, **fields}
        )
        argv = (
            sys.executable,
            "-I",
            "-m",
            f"ember_hooks.{module}",
            "--client",
            client,
            "--home",
            str(self.home),
        )
        output = json.loads(self.run(*argv, stdin=payload) or "{}")
        return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get(
            "systemMessage", ""
        )

    def start(self, client: str, session: str) -> tuple[str, str]:
        return self.hook("session_start", "SessionStart", client, session, source="startup")

    def prompt(self, client: str, session: str, text: str) -> str:
        say(f"   > {text}")
        return self.hook("prompt", "UserPromptSubmit", client, session, prompt=text)[0]


def _step(text: str) -> None:
    say(f"\n{text}", bold=True)


def _show(text: str) -> None:
    say(indent(text.strip() or "(nothing is injected)", "   │ ", lambda line: True), fg="cyan")


def _handoff(stage: Stage) -> None:
    _step("1. You work in Claude Code. When it stops, Ember drafts a handoff.")
    stage.start("claude", "first")
    stage.prompt("claude", "first", "Add exponential backoff for uploads.")
    (stage.repo / "backoff.py").write_text(BACKOFF)
    stage.hook("stop", "Stop", "claude", "first", last_assistant_message=REPLY)
    [draft] = json.loads(stage.ember("proposals", "--json"))
    _show(draft["content"])
    _step("2. No agent sees a draft until you approve it.")
    say(f"   $ ember approve {draft['id'][:8]}")
    _show(stage.ember("approve", draft["id"], quiet=False))
    _step("3. You open Codex, and it knows where you left off.")
    _show(stage.start("codex", "second")[0])


def _memory(stage: Stage) -> None:
    _step("4. You save a fact about the code. It reaches the prompt that needs it, and no other.")
    say(f'   $ ember remember "{FACT}" --file upload.py')
    saved = json.loads(stage.ember("remember", FACT, "--file", "upload.py", "--json"))
    _show(stage.prompt("codex", "second", "Rename the invoices table."))
    _show(stage.prompt("codex", "second", QUESTION))
    _step("5. Someone changes tries=3 to tries=5. The memory is now wrong, so it is quarantined.")
    (stage.repo / "upload.py").write_text(UPLOAD.replace("tries=3", "tries=5"))
    stage.git("commit", "-qm", "Try uploads five times", "upload.py")
    _show(stage.start("claude", "third")[1])
    _show(stage.prompt("claude", "third", QUESTION))
    say(f"   $ ember show {saved['id'][:8]}")
    _show(stage.ember("show", saved["id"]).partition("\nId ")[0])


@click.command("demo")
def demo() -> None:
    """Show the whole loop in a scratch repository.

    It runs the real hooks, needs no agent, and touches none of your files or memories.
    """
    with tempfile.TemporaryDirectory(prefix="ember-demo-", ignore_cleanup_errors=True) as folder:
        stage = Stage(Path(folder))
        (stage.repo / "upload.py").write_text(UPLOAD)
        for command in (("init", "-q", "-b", "main"), ("add", "."), ("commit", "-qm", "Retry uploads")):
            stage.git(*command)
        stage.ember("recall", "anything", quiet=False)  # downloads the model, once
        _handoff(stage)
        _memory(stage)
    say("\nTo switch this on for your own agents: ember install-hooks", bold=True)
