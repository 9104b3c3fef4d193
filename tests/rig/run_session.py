#!/usr/bin/env python3
"""Run one scripted session of a real coding agent against the mock model; print a JSON report."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import pty
import re
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mock_model import Json, MockModel, Step

PROMPT = "Fix add() in calc.py, then run the checks."
FAILING_COMMAND = "echo 'FAILED test_add: expected 3' >&2; exit 3"
BUGGY_SOURCE = "def add(a, b):\n    return a - b\n"
DUMMY_KEY = "dummy-key"
MODEL = "claude-sonnet-4-5"  # for the clients that have no default
TERMINAL_REPLIES = {
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62c",
}  # the cursor's place, the terminal's kind
GEMINI_SETTINGS: dict[str, Json] = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


@dataclass(frozen=True)
class Launch:
    """How to point one client at the mock."""

    env: dict[str, str]
    base_args: list[str]  # provider and model
    session_args: list[str]  # one headless turn that may use tools; the prompt comes on stdin


def launch_for(client: str, url: str, scratch: Path) -> Launch:
    if client == "claude":
        return Launch(
            env={
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": DUMMY_KEY,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "DISABLE_TELEMETRY": "1",
                "DISABLE_AUTOUPDATER": "1",
                # Keep its messaging socket and notes apart from other Claude Code instances.
                **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(scratch)),
            },
            base_args=[],
            session_args=["--allowedTools=Read,Edit,Write,Bash", "--permission-mode=default", "-p"],
        )
    if client == "codex":
        provider = f'name="mock",base_url="{url}/v1",env_key="MOCK_API_KEY",wire_api="responses"'
        overrides = [
            'model_provider="mock"',
            f"model_providers.mock={{{provider}}}",
            "analytics.enabled=false",
            "feedback.enabled=false",
            "check_for_update_on_startup=false",
        ]
        return Launch(
            env={"MOCK_API_KEY": DUMMY_KEY},
            base_args=[arg for value in overrides for arg in ("-c", value)],
            session_args=["exec", "--skip-git-repo-check", "--sandbox=danger-full-access"],
        )
    if client == "copilot":
        return Launch(
            env={
                "COPILOT_OFFLINE": "true",
                "COPILOT_ALLOW_ALL": "true",
                "COPILOT_AUTO_UPDATE": "false",
                "COPILOT_PROVIDER_TYPE": "anthropic",
                "COPILOT_PROVIDER_BASE_URL": url,
                "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
                "COPILOT_MODEL": MODEL,
                "TMPDIR": str(scratch),
            },
            base_args=[],
            session_args=[],
        )
    if client == "opencode":
        options = {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY}
        config = {"model": f"anthropic/{MODEL}", "provider": {"anthropic": {"options": options}}}
        switches = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return Launch(
            env={
                "OPENCODE_CONFIG_CONTENT": json.dumps(config),
                "npm_config_offline": "true",  # or it spends a minute trying to fetch its plugin library
                **{f"OPENCODE_DISABLE_{name}": "1" for name in switches},
                "TMPDIR": str(scratch),
            },
            base_args=[],
            session_args=["run"],
        )
    return Launch(
        env={
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
            "GEMINI_TELEMETRY_ENABLED": "false",
            "TMPDIR": str(scratch),
        },
        base_args=["--model=gemini-2.5-pro"],
        session_args=["--skip-trust", "--yolo"],
    )


def prepare_gemini(path: Path) -> None:
    """Add the settings that Gemini CLI takes only from a file; keep everything else."""
    text = path.read_text() if path.exists() else "{}"
    if all(f'"{key}"' in text for values in GEMINI_SETTINGS.values() for key in values):
        return
    try:
        settings = json.loads(text)
    except ValueError:
        sys.exit(f"{path} is not plain JSON; add this by hand: {json.dumps(GEMINI_SETTINGS)}")
    for section, values in GEMINI_SETTINGS.items():
        settings.setdefault(section, {}).update(values)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, indent=2) + "\n")


def default_steps(client: str, repo: Path) -> list[Step]:
    """Read calc.py, edit it, run a failing command, answer. Creates calc.py if it is absent."""
    source = repo / "calc.py"
    if not source.exists():
        source.write_text(BUGGY_SOURCE)
    path: Json = {"file_path": str(source)}
    edit: Json = {**path, "old_string": "a - b", "new_string": "a + b"}
    patch = (
        "*** Begin Patch\n*** Update File: calc.py\n@@\n-    return a - b\n+    return a + b\n*** End Patch\n"
    )
    calls: dict[str, list[tuple[str, Json | str]]] = {
        "claude": [("Read", path), ("Edit", edit), ("Bash", {"command": FAILING_COMMAND})],
        "codex": [  # the default model calls tools from JavaScript ("code mode")
            ("exec", 'text(await tools.exec_command({cmd: "cat calc.py"}));'),
            ("exec", f"text(await tools.apply_patch({json.dumps(patch)}));"),
            ("exec", f"text(await tools.exec_command({{cmd: {json.dumps(FAILING_COMMAND)}}}));"),
        ],
        "gemini": [
            ("read_file", path),
            ("replace", {**edit, "instruction": "Fix the operator."}),
            ("run_shell_command", {"command": FAILING_COMMAND}),
        ],
        "copilot": [
            ("view", {"path": str(source)}),
            ("edit", {"path": str(source), "old_str": "a - b", "new_str": "a + b"}),
            ("bash", {"command": FAILING_COMMAND, "description": "Run the checks"}),
        ],
        "opencode": [
            ("read", {"filePath": str(source)}),
            ("edit", {"filePath": str(source), "oldString": "a - b", "newString": "a + b"}),
            ("bash", {"command": FAILING_COMMAND, "description": "Run the checks"}),
        ],
    }
    steps = [Step(tool=name, input=value) for name, value in calls[client]]
    return [*steps, Step(text="I fixed add() in calc.py; test_add still fails.")]


def isolate_network() -> bool:
    """Re-execute in a loopback-only network namespace; False if none can be made."""
    if sys.platform != "linux":
        return False
    if not os.environ.get("RIG_IN_NETNS"):
        inner = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"]
        for flags in ("-n", "-rn") if shutil.which("unshare") else ():
            prefix = ["unshare", flags, *inner]
            if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
                env = {**os.environ, "RIG_IN_NETNS": "1"}
                os.execvpe("unshare", [*prefix, sys.executable, *sys.argv], env)
        return False
    return all(name == "lo" for _, name in socket.if_nameindex())


def run_client(argv: list[str], env: dict[str, str], cwd: Path, stdin: str, limit: float) -> Json:
    """Output goes to files, so that a worker left behind by a hook cannot hold the rig up."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.time()
        process = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        timed_out = False
        try:
            process.communicate(stdin.encode(), timeout=limit)
        except subprocess.TimeoutExpired:
            timed_out = True
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        return {
            "exit_code": process.returncode,
            "timed_out": timed_out,
            "started": started,
            "ended": time.time(),
            "stdout": out.read().decode(errors="replace"),
            "stderr": err.read().decode(errors="replace"),
        }


def run_in_terminal(
    argv: list[str], env: dict[str, str], cwd: Path, keys: list[list[str]], limit: float
) -> Json:
    """Run the client as a person does. For each pair, wait until the screen shows the first, then type the second."""
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (50, 200))
    env = {**env, "TERM": "xterm-256color"}
    started, screen, seen, waiting = time.time(), b"", 0, list(keys)
    process = subprocess.Popen(
        ["setsid", "--ctty", *argv], env=env, cwd=cwd, stdin=slave, stdout=slave, stderr=slave
    )
    while waiting and process.poll() is None and time.time() < started + limit:
        if select.select([master], [], [], 0.5)[0]:
            screen += (data := os.read(master, 65536))
            os.write(master, b"".join(reply for query, reply in TERMINAL_REPLIES.items() if query in data))
        if "".join(waiting[0][0].split()) in "".join(plain(screen[seen:]).split()):
            seen = len(screen)
            for piece in re.split("(\r)", waiting.pop(0)[1]):
                time.sleep(0.7)  # or Enter would be taken for part of a paste
                os.write(master, piece.encode())
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    times = {"timed_out": bool(waiting), "started": started, "ended": time.time()}
    return {"exit_code": len(waiting), **times, "stdout": plain(screen), "stderr": ""}


def plain(screen: bytes) -> str:
    return re.sub(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|.)", " ", screen.decode(errors="replace"))


@contextlib.contextmanager
def beside(command: str, env: dict[str, str], cwd: Path) -> Iterator[None]:
    """Run a server in the client's network namespace. It is ready once it prints a line."""
    with subprocess.Popen(shlex.split(command), env=env, cwd=cwd, stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                sys.exit(f"{command}: ended before it was ready")
            yield
        finally:
            server.kill()


def parse_args() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, epilog="After --: client arguments.")
    parser.add_argument("client", choices=("claude", "codex", "gemini", "copilot", "opencode"))
    parser.add_argument("--home", type=Path, required=True, help="scratch HOME (created)")
    parser.add_argument("--repo", type=Path, required=True, help="working directory (created)")
    parser.add_argument("--bin", required=True, help="path of the client executable")
    parser.add_argument("--prompt", default=PROMPT, help="sent on stdin")
    parser.add_argument("--script", type=Path, help="JSON list of steps (see mock_model.Step)")
    parser.add_argument("--env", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--beside", metavar="COMMAND", help="a server for the client to reach")
    parser.add_argument("--raw", action="store_true", help="omit the default session arguments")
    parser.add_argument(
        "--keys", type=json.loads, help="run in a terminal: JSON pairs of what to await and type"
    )
    parser.add_argument("--timeout", type=float, default=300, help="seconds")
    parser.add_argument("--allow-host-network", action="store_true", help="run without a netns")
    argv = sys.argv[1:]
    split = argv.index("--") if "--" in argv else len(argv)
    return parser.parse_args(argv[:split]), argv[split + 1 :]


def main() -> int:
    args, extra = parse_args()
    home, repo = args.home.resolve(), args.repo.resolve()
    if home == Path.home().resolve():
        sys.exit("--home must be a scratch directory, not your own home")
    binary = shutil.which(args.bin)
    if binary is None:
        sys.exit(f"{args.bin}: not found")
    isolated = isolate_network()
    if not isolated and not args.allow_host_network:
        sys.exit("no network namespace (needs unshare and ip); --allow-host-network runs without")
    home.mkdir(parents=True, exist_ok=True)
    repo.mkdir(parents=True, exist_ok=True)
    if args.script:
        steps = [Step(**step) for step in json.loads(args.script.read_text())]
    else:
        steps = default_steps(args.client, repo)

    with MockModel(steps) as mock, tempfile.TemporaryDirectory() as scratch:
        launch = launch_for(args.client, mock.url, Path(scratch))
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **launch.env}
        env.update(item.split("=", 1) for item in args.env)
        if args.client == "gemini":
            prepare_gemini(Path(env.get("GEMINI_CLI_HOME", home)) / ".gemini" / "settings.json")
        own_args = (
            [] if args.raw and args.client == "gemini" else launch.base_args
        )  # its commands refuse them
        argv = [
            os.path.abspath(binary),
            *own_args,
            *([] if args.raw or args.keys else launch.session_args),
            *extra,
        ]
        with beside(args.beside, env, repo) if args.beside else contextlib.nullcontext():
            run = run_in_terminal if args.keys else run_client
            result = run(argv, env, repo, args.keys or args.prompt, args.timeout)
    report = {"argv": argv, "netns": isolated, **result, "requests": mock.requests}
    print(json.dumps(report, indent=1))
    return 0 if result["exit_code"] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
