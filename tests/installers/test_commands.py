import json
import re
import subprocess
import sys
import venv
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import pytest

from ember_installers.clients import HOOK_CLIENTS, Machine
from ember_installers.commands import Setup, hook_handler, is_our_handler

CLAUDE, CODEX, GEMINI, *_ = HOOK_CLIENTS.values()
BY_SHELL = {name: client for name, client in HOOK_CLIENTS.items() if client.hooks.layout != "script"}
ECHO_HOOK = "import json, sys\ndef main():\n    print(json.dumps([sys.prefix, *sys.argv[1:]]))\n"


def handler(setup, client, module):
    return hook_handler(setup, client, next(e for e in client.hooks.events if e.module == module))


def run(command, shell="sh"):
    return subprocess.run(
        [shell, "-c", command], input="{}", capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"}
    )


def bare_python(folder):
    venv.create(folder, symlinks=True)
    return folder / "bin" / "python"


def on_windows(python):
    return Setup(PureWindowsPath(r"C:\data"), PureWindowsPath(python), Machine(platform="win32"))


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_the_command_survives_odd_paths_and_a_project_that_shadows_modules(tmp_path, shell):
    folder = tmp_path / "my tool's (work) copy $HOME `id` \\ é"
    python = bare_python(folder)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "ember_hooks").mkdir()
    (packages / "ember_hooks" / "prompt.py").write_text(ECHO_HOOK)
    Path("json.py").write_text("raise SystemExit('shadowed')")

    command = handler(Setup(folder / "data", python), GEMINI, "prompt")["command"]

    assert json.loads(run(command, shell).stdout) == [
        str(folder),
        "--client",
        "gemini",
        "--home",
        f"{folder}/data",
    ]
    assert not re.search(r"\$[\w{]", command), "Gemini would expand this before the shell sees it"


@pytest.mark.parametrize("client", BY_SHELL.values(), ids=BY_SHELL)
@pytest.mark.parametrize("gone", ["interpreter", "package"])
def test_after_an_uninstall_every_hook_exits_0_and_only_session_start_speaks(setup, tmp_path, client, gone):
    python = bare_python(tmp_path / "env") if gone == "package" else tmp_path / "python"
    for event in client.hooks.events:
        result = run(hook_handler(replace(setup, python=python), client, event)["command"])
        assert (result.returncode, result.stderr) == (0, "")
        if event.module == "session_start":
            [(key, message)] = json.loads(result.stdout).items()
            assert key == "systemMessage" and "ember_hooks" in message and client.title in message
        else:
            assert result.stdout == ""


def test_the_handler_stays_the_same_across_versions_because_codex_trusts_its_hash():
    assert handler(Setup(Path("/data"), Path("/env/python")), CODEX, "stop") == {
        "type": "command",
        "command": "/env/python -I -c 'import ember_hooks.stop as h; h.main()' "
        "--client codex --home /data 2>/dev/null || true",
        "timeout": 15,
    }


def test_the_environments_own_python_is_pinned(setup):
    assert setup.python == Path(sys.executable)


def test_timeouts_are_in_each_clients_unit(setup):
    assert [handler(setup, client, "session_end")["timeout"] for client in (CLAUDE, CODEX, GEMINI)] == [
        3,
        3,
        3000,
    ]


def test_claude_on_windows_gets_a_command_for_either_shell_or_none():
    plain = handler(on_windows(r"C:\env\python.exe"), CLAUDE, "stop")
    spaced = handler(on_windows(r"C:\My Tools\python.exe"), CLAUDE, "stop")
    code = "import ember_hooks.stop as h; h.main()"
    assert plain["command"] == f'C:/env/python.exe -I -c "{code}" --client claude --home C:/data ; exit 0'
    assert spaced["command"] == "C:/My Tools/python.exe"
    assert spaced["args"] == ["-I", "-c", code, "--client", "claude", "--home", "C:/data"]
    assert is_our_handler(plain) and is_our_handler(spaced)


def test_other_clients_on_windows_get_powershell():
    assert handler(on_windows(r"C:\it's mine\python.exe"), GEMINI, "stop")["command"] == (
        "& 'C:/it''s mine/python.exe' -I -c 'import ember_hooks.stop as h; h.main()' "
        "--client gemini --home C:/data; exit 0"
    )


@pytest.mark.parametrize("command", ["ember test", "sh ~/remember_hooks.sh", "python ~/ember_hooks.py", None])
def test_lookalike_hooks_are_not_ours(command):
    assert not is_our_handler({"command": command})
