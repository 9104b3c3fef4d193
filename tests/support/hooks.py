"""The hook commands exactly as they are installed, run as processes."""

import json
import os
import subprocess
from dataclasses import dataclass

from ember_installers.clients import CLIENTS, hooks_of
from ember_installers.commands import Setup, hook_handler


@dataclass
class Fired:
    stdout: str
    context: str  # what the model is given
    message: str  # what the user is told


class Hooks:
    def __init__(self, ember_home, folder):
        self.ember_home, self.folder = ember_home, folder

    def command(self, event, client="claude"):
        [known] = [each for each in hooks_of(CLIENTS[client]).events if each.name == event]
        return hook_handler(Setup(self.ember_home), CLIENTS[client], known)["command"]

    def raw(self, event, stdin, client="claude", env=None):
        """Run a hook on some bytes, and check that its client would accept the outcome."""
        # Without the shell's `|| true`, so that the hook's own exit status shows.
        command = self.command(event, client).partition(" 2>/dev/null")[0]
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(
            command, shell=True, input=stdin, cwd=self.folder, env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        output = json.loads(done.stdout or "{}")
        specific = output.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        assert set(output) <= {"hookSpecificOutput", "systemMessage"}
        assert set(specific) == {"hookEventName", "additionalContext"}
        assert specific["hookEventName"] == event
        assert len(specific["additionalContext"].encode()) <= 10_000
        return Fired(done.stdout.decode(), specific["additionalContext"], output.get("systemMessage", ""))

    def __call__(self, event, session="one", client="claude", env=None, **fields):
        payload = {
            "session_id": session,
            "transcript_path": None,
            "cwd": str(self.folder),
            "hook_event_name": event,
        }
        return self.raw(event, json.dumps(payload | fields).encode(), client, env)

    def start(self, source="startup", **options):
        return self("SessionStart", source=source, **options)

    def prompt(self, text, **options):
        event = "BeforeAgent" if options.get("client") == "gemini" else "UserPromptSubmit"
        return self(event, prompt=text, **options)

    def tool(self, name, tool_input, **options):
        return self("PostToolUse", tool_name=name, tool_input=tool_input, **options)

    def stop(self, reply, **options):
        return self("Stop", last_assistant_message=reply, **options)
