import json
import os
import subprocess
import sys

import pytest

from ember_core.embedding.channel import socket_path
from support.waiting import eventually

HEAVY = {
    "numpy",
    "onnxruntime",
    "tokenizers",
    "pydantic",
    "git",
    "mcp",
    "click",
    "rich",
    "tree_sitter",
    "huggingface_hub",
}
# Each of these costs a good part of an interpreter start.
SLOW = {"json", "typing", "dataclasses", "pathlib", "socket", "hashlib", "subprocess"}
FACT = "retry_upload gives up after 3 tries, because the gateway bans persistent clients."
REPORT = """
import os, sys, ember_hooks.{module} as hook
report, leave = open(sys.argv[1], "w"), os._exit
os._exit = lambda code: (report.write(" ".join(sys.modules)), report.close(), leave(code))
hook.main()
"""


@pytest.mark.parametrize(
    ("module", "event"),
    [("session_start", "SessionStart"), ("prompt", "UserPromptSubmit"), ("tool", "PostToolUse")],
)
def test_the_hot_path_imports_nothing_heavy(embedded_project, ember, repo, tmp_path, module, event):
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    ember("remember", FACT, "--file", "upload.py")
    eventually(lambda: os.path.exists(socket_path(embedded_project.home)))
    payload = {
        "session_id": "one",
        "hook_event_name": event,
        "prompt": "Why does the uploader stop retrying?",
    }
    payload |= {"tool_name": "Read", "tool_input": {"file_path": "upload.py"}}
    command = [
        sys.executable,
        "-I",
        "-c",
        REPORT.format(module=module),
        tmp_path / "modules",
        "--home",
        embedded_project.home,
    ]
    assert FACT in subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stdout
    imported = {name.partition(".")[0] for name in (tmp_path / "modules").read_text().split()}
    assert "apsw" in imported
    assert imported & (HEAVY | SLOW) <= ({"subprocess"} if module == "session_start" else set())  # git status
