"""Runs the real clients through tests/rig, against a scripted model."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

RIG = Path(__file__).parents[1] / "rig"
AGENTS = ("claude", "codex", "gemini")
MORE_AGENTS = ("copilot", "opencode")
NODE = shutil.which("node")  # looked up before the `home` fixture trims PATH
# What each client's screen shows once it takes a prompt.
READY = {
    "claude": "❯",
    "codex": "›",
    "gemini": "Type your message",
    "copilot": "? help",
    "opencode": "Ask anything",
}
RESUME = {
    "claude": ["--continue"],
    "codex": ["resume", "--last", "-"],
    "gemini": ["--resume", "latest"],
    "copilot": ["--continue"],
    "opencode": ["--continue"],
}


@dataclass(frozen=True)
class Session:
    """What a client printed, and the requests that its model received: `{time, kind, path, body}`."""

    requests: list
    stdout: str
    stderr: str

    @property
    def turns(self):
        """The text of each ordinary model request, history included."""
        return [_text(request["body"]) for request in self.requests if request["kind"] == "turn"]

    @property
    def sent(self):
        """All the text that any request carried."""
        return _text([request["body"] for request in self.requests])


def program(name):
    """The path of a pinned client or of `mcp-inspector`. Skips the test if they are not set up."""
    prefix = os.environ.get("EMBER_TEST_CLIENTS")
    if not prefix:
        pytest.skip("set EMBER_TEST_CLIENTS to run the real clients; see tests/rig/README.md")
    path = Path(prefix) / "node_modules" / ".bin" / name
    assert path.exists(), f"{path} is missing; see tests/rig/README.md"
    return path


def path_with_node():
    """A PATH on which the npm programs can start."""
    assert NODE, "the real clients need Node.js"
    return os.pathsep.join([os.environ["PATH"], str(Path(NODE).parent)])


def run_session(
    client, cwd, prompt, steps=({"text": "OK."},), *, resume=False, args=(), env=None, trust=True, beside=None
):
    """Run one headless turn in the test's HOME. Ember is installed there beforehand, or not at all.

    `steps` are the model's replies (see `mock_model.Step`); `args` go to the client.
    With `trust=False`, Codex applies its own rules on which hooks may run.
    `beside` is the command of a server that runs where the client can reach it.
    """
    bypass = ["--dangerously-bypass-hook-trust"] if client == "codex" and trust else []
    variables = {"HF_HOME": os.environ["HF_HOME"], **(env or {})}
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "steps.json")
        script.write_text(json.dumps(list(steps)))
        options = [f"--prompt={prompt}", "--script", script]
        options += [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--beside={shlex.join(beside)}"] if beside else []
        return _rig(client, cwd, options, [*bypass, *args, *(RESUME[client] if resume else [])])


def run_in_terminal(client, cwd, keys, steps=(), args=()):
    """Run the client as a person does. `keys` are pairs: text to wait for on the screen, and what to type then."""
    home, folder = Path.home(), str(cwd)
    if client == "claude":  # its first-run screens
        state = json.loads(path.read_text()) if (path := home / ".claude.json").exists() else {}
        state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy-key"]}}
        path.write_text(json.dumps(state | {"projects": {folder: {"hasTrustDialogAccepted": True}}}))
    if client == "codex":
        with (home / ".codex" / "config.toml").open("a") as config:
            config.write(f'\n[projects."{folder}"]\ntrust_level = "trusted"\n')
    trusting = {"codex": ["--dangerously-bypass-hook-trust"], "gemini": ["--skip-trust"]}.get(client, [])
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, "steps.json")
        script.write_text(json.dumps(list(steps)))
        options = ["--keys", json.dumps(keys), "--script", script, "--timeout=120"]
        return _rig(client, cwd, options, [*trusting, *args])


def run_command(line, cwd, typed=""):
    """Run a client's own command, such as `claude mcp add …`, in the test's HOME."""
    client, *args = shlex.split(line)
    return _rig(client, cwd, ["--raw", f"--prompt={typed}"], args)


def _rig(client, cwd, options, args):
    command = [sys.executable, RIG / "run_session.py", client, "--bin", program(client)]
    command += ["--home", Path.home(), "--repo", cwd, *options, "--", *args]
    with tempfile.TemporaryDirectory() as scratch:
        # The rig refuses its own HOME as the client's, so it gets another.
        rig = subprocess.run(command, env={"PATH": path_with_node(), "HOME": scratch}, capture_output=True)
    assert rig.stdout, rig.stderr.decode()
    report = json.loads(rig.stdout)
    assert report["exit_code"] == 0, report["stdout"] + report["stderr"]
    return Session(report["requests"], report["stdout"], report["stderr"])


def say(text):
    """A step in which the model answers."""
    return {"text": text}


def shell(client, command):
    """A step in which the model runs a shell command."""
    if client == "codex":
        return _codex_call("exec_command", {"cmd": command})
    if client in MORE_AGENTS:
        return {"tool": "bash", "input": {"command": command, "description": "Run it"}}
    return {"tool": "Bash" if client == "claude" else "run_shell_command", "input": {"command": command}}


def read(client, path):
    """A step in which the model reads a file, given by its absolute path."""
    if client == "codex":
        return shell(client, f"cat {path}")
    tool, argument = _READ[client]
    return {"tool": tool, "input": {argument: str(path)}}


def call_ember(client, tool, arguments):
    """A step in which the model calls one of Ember's MCP tools. Run with `args=ALLOW_EMBER[client]`."""
    if client == "codex":
        return {**_codex_call(f"mcp__ember__{tool}", arguments), "delay_s": 1}
    return {"tool": _EMBER_PREFIX[client] + tool, "input": arguments}


_READ = {
    "claude": ("Read", "file_path"),
    "gemini": ("read_file", "file_path"),
    "copilot": ("view", "path"),
    "opencode": ("read", "filePath"),
}
_EMBER_PREFIX = {"claude": "mcp__ember__", "gemini": "mcp_ember_", "copilot": "ember-", "opencode": "ember_"}


CODEX_WAITS = ["-c", "mcp_servers.ember.required=true", "-c", "mcp_servers.ember.startup_timeout_sec=60"]
ALLOW_EMBER = {
    "claude": ["--allowedTools=mcp__ember"],
    "codex": ["-c", 'mcp_servers.ember.default_tools_approval_mode="approve"'],
    "gemini": [],
    "copilot": [],
    "opencode": [],
}


def _codex_call(tool, arguments):
    return {"tool": "exec", "input": f"text(await tools.{tool}({json.dumps(arguments)}));"}


def _text(value):
    if isinstance(value, dict):
        value = list(value.values())
    return "\n".join(map(_text, value)) if isinstance(value, list) else str(value)
