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
CORRECTION = "No, use httpx, not requests."
REPLY = "I added `delay()` in backoff.py. It doubles the wait each time.\n\nNext: call it from retry_upload."


class Stage:
    """A repository and a data folder that nothing else uses."""

    def __init__(self, folder: Path) -> None:
        self.repo, self.home = folder / "shop", folder / "ember"
        self.repo.mkdir()
        # If an agent runs the demo, its variables would tell the hooks that no person types the prompts.
        unset = (QUIET_VARIABLE, "EMBER_", "CLAUDE", "CODEX", "GEMINI", "COPILOT", "OPENCODE", "CURSOR")
        self.env = {name: value for name, value in git_environment().items() if not name.startswith(unset)}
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

    def hook(self, module: str, event: str, client: str, session: str, **fields: object) -> tuple[str, str]:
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

    def prompt(self, client: str, session: str, text: str) -> tuple[str, str]:
        say(f"   > {text}")
        return self.hook("prompt", "UserPromptSubmit", client, session, prompt=text)

    def shell(self, command: str, output: str, *, fails: bool = False) -> str:
        """Report a command of Claude Code's, without running it. Returns what the user is told."""
        say(f"   $ {command}\n     {output}")
        event, result = (
            ("PostToolUseFailure", {"error": f"Exit code 1\n{output}"})
            if fails
            else ("PostToolUse", {"tool_response": {"stdout": output}})
        )
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.hook("tool", event, "claude", "first", **call, **result)[1]


def _step(text: str) -> None:
    say(f"\n{text}", bold=True)


def _show(text: str) -> None:
    say(indent(text.strip() or "(nothing is injected)", "   │ ", lambda line: True), fg="cyan")


def _lessons(stage: Stage) -> None:
    _step("1. You work in Claude Code, and correct the agent. Ember keeps the rule, and tells you.")
    stage.start("claude", "first")
    stage.prompt("claude", "first", "Add exponential backoff for uploads.")
    _show(stage.prompt("claude", "first", CORRECTION)[1])
    _step("2. One of the agent's commands fails, and another works. Ember keeps that too.")
    stage.shell("pytest", "ModuleNotFoundError: No module named 'httpx'", fails=True)
    _show(stage.shell("uv run pytest", "4 passed"))
    (stage.repo / "backoff.py").write_text(BACKOFF)
    stage.hook("stop", "Stop", "claude", "first", last_assistant_message=REPLY)
    _step("3. You open Codex. Its model is given both lessons before it acts, and you reviewed nothing.")
    _show(stage.start("codex", "second")[0])
    _step("4. You can always see what was learned, and take it back.")
    say("   $ ember learned")
    _show(stage.ember("learned"))


def _handoff(stage: Stage) -> None:
    _step(
        "5. The work was not finished, so a handoff was drafted. The next session gets it once you approve."
    )
    [draft] = json.loads(stage.ember("proposals", "--json"))
    _show(draft["content"])
    say(f"   $ ember approve {draft['id'][:8]}")
    _show(stage.ember("approve", draft["id"], quiet=False))


def _memory(stage: Stage) -> None:
    _step("6. You save a fact about the code. It reaches the prompt that needs it.")
    stage.start("codex", "third")
    say(f'   $ ember remember "{FACT}" --file upload.py')
    stage.ember("remember", FACT, "--file", "upload.py")
    _show(stage.prompt("codex", "third", QUESTION)[0])
    _step("7. Someone changes tries=3 to tries=5. The fact is now wrong, so it is withheld.")
    (stage.repo / "upload.py").write_text(UPLOAD.replace("tries=3", "tries=5"))
    stage.git("commit", "-qm", "Try uploads five times", "upload.py")
    _show(stage.start("claude", "fourth")[1])
    _show(stage.prompt("claude", "fourth", QUESTION)[0])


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
        _lessons(stage)
        _handoff(stage)
        _memory(stage)
    say("\nTo switch this on for your own agents: ember setup", bold=True)
