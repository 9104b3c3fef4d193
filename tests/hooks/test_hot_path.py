import json
import os
import subprocess
import sys

from ember_core.embedding.channel import socket_path
from support.waiting import eventually

HEAVY = {"numpy", "onnxruntime", "tokenizers", "pydantic", "mcp", "click", "rich", "tree_sitter", "yaml"}
# Each of these costs a good part of an interpreter start.
SLOW = {"json", "re", "enum", "typing", "dataclasses", "pathlib", "socket", "hashlib", "subprocess"}
FACT = "retry_upload gives up after 3 tries, because the gateway bans persistent clients."
REPORT = """
import os, sys, ember_hooks.{module} as hook
report, leave = open(sys.argv[1], "w"), os._exit
os._exit = lambda code: (report.write(" ".join(sys.modules)), report.close(), leave(code))
hook.main()
"""


def tool(name, **given):
    return "tool", "PostToolUse", {"tool_name": name, "tool_input": given, "tool_response": {"stdout": "ok"}}


# Each call, and whether it gives the memory.
CALLS = {
    "start": (("session_start", "SessionStart", {}), True),
    "prompt": (("prompt", "UserPromptSubmit", {"prompt": "Why does the uploader stop retrying?"}), True),
    "read": (tool("Read", file_path="upload.py"), True),
    "edit": (tool("Write", file_path="new.py"), False),
    "search": (tool("Grep", pattern="retry"), False),
    "command": (tool("Bash", command="make test"), False),
    "stop": (("stop", "Stop", {"last_assistant_message": "Added new.py with the check."}), False),
}


def test_the_hot_path_imports_nothing_heavy(embedded_project, ember, fire, repo, tmp_path):
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    ember("remember", FACT, "--file", "upload.py")
    eventually(lambda: os.path.exists(socket_path(embedded_project.home)))
    for name, ((module, event, fields), gives) in CALLS.items():
        if name == "stop":
            fire.start(session=name)
            fire.prompt("Add a check for empty files.", session=name)
            repo.write("new.py", "CHECK = 1\n")
        payload = json.dumps({"session_id": name, "hook_event_name": event, **fields})
        command = [sys.executable, "-I", "-c", REPORT.format(module=module), tmp_path / "modules"]
        done = subprocess.run(
            [*command, "--home", embedded_project.home], input=payload, capture_output=True, text=True
        )
        packages = [each.partition(".")[0] for each in (tmp_path / "modules").read_text().split()]
        assert (name, FACT in done.stdout, "apsw" in packages) == (name, gives, True)
        assert (name, (HEAVY | SLOW).intersection(packages)) == (name, set())
    assert len(ember.json("proposals")) == 1  # Stop did draft
