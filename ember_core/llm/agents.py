"""One answer from Claude Code or Codex, with their tools, hooks, memory and transcript switched off."""

import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from ember_core import process
from ember_core.llm.child import Finished, run_child
from ember_core.llm.request import MAX_OUTPUT_TOKENS, ModelError, Reply, Request
from ember_core.process import MODEL_FOLDER_PREFIX
from ember_core.settings.dream import LlmSettings

CLAUDE_MODEL = "haiku"
CLAUDE_OPTIONS = (
    "-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence",
    "--disable-slash-commands", "--output-format", "json", "--max-turns", "3",
)  # fmt: skip
CODEX_OPTIONS = (
    "exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only",
    "--ignore-user-config", "-c", "agents.enabled=false",
    "-c", 'web_search="disabled"', "-c", "project_doc_max_bytes=0",
)  # fmt: skip
CODEX_FEATURES = ("hooks", "shell_tool", "memories", "plugins", "apps", "goals", "view_image")
CODEX_SIGN_IN = ("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id")
API_KEY, SUBSCRIPTIONS, STATUS_SECONDS = "ANTHROPIC_API_KEY", ("claude.ai", "oauth_token"), 30


class _SignIn(BaseModel):
    logged_in: bool = Field(default=False, alias="loggedIn")
    method: str = Field(default="", alias="authMethod")


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0  # Claude counts these two apart from the rest
    cache_read_input_tokens: int = 0

    def tokens(self) -> tuple[int, int]:
        cached = self.cache_creation_input_tokens + self.cache_read_input_tokens
        return self.input_tokens + cached, self.output_tokens


class _ClaudeResult(BaseModel):
    is_error: bool = False
    result: str = ""
    structured_output: Any = None
    usage: _Usage | None = None
    total_cost_usd: float | None = None


class _CodexEvent(BaseModel):
    type: str
    item: dict[str, Any] = {}
    error: dict[str, Any] = {}
    usage: _Usage | None = None


def ask_claude(settings: LlmSettings, request: Request) -> Reply:
    command = [find_program(settings), *CLAUDE_OPTIONS, "--model", settings.name or CLAUDE_MODEL]
    with _scratch(request) as (folder, instructions):
        command += ["--json-schema", json.dumps(request.schema), "--system-prompt-file", instructions]
        variables: dict[str, str | None] = {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_OUTPUT_TOKENS),
            "MAX_THINKING_TOKENS": "0",  # thinking counts against that cap, and could use all of it
        }
        if os.environ.get(API_KEY) and _has_subscription(command[0], folder):
            variables[API_KEY] = None  # `claude -p` would bill the key, without asking
        done = run_child(
            [*command, *settings.arguments], request.text, folder, settings.timeout_seconds, variables
        )
    try:
        result = _ClaudeResult.model_validate_json(done.stdout)
    except ValidationError:
        return Reply("", error=_complaint(done))
    text = result.result if result.structured_output is None else json.dumps(result.structured_output)
    error = (result.result or _complaint(done)) if result.is_error or done.status else ""
    sent, received = result.usage.tokens() if result.usage else (None, None)
    return Reply(text, sent, received, result.total_cost_usd, error)


def _has_subscription(program: str, folder: Path) -> bool:
    done = run_child([program, "auth", "status", "--json"], "", folder, STATUS_SECONDS, {API_KEY: None})
    try:
        status = _SignIn.model_validate_json(done.stdout)
    except ValidationError:
        return False
    return status.logged_in and status.method in SUBSCRIPTIONS


def _codex_sign_in() -> list[str]:
    """Codex runs without the user's config.toml, which is also where it learns that a keyring has the sign-in."""
    path = Path(os.environ.get("CODEX_HOME") or "~/.codex", "config.toml").expanduser()
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return []
    kept = [
        f"{name}={json.dumps(config[name])}" for name in CODEX_SIGN_IN if isinstance(config.get(name), str)
    ]
    return [word for setting in kept for word in ("-c", setting)]


def ask_codex(settings: LlmSettings, request: Request) -> Reply:
    command = [find_program(settings), *CODEX_OPTIONS, *(["--model", settings.name] if settings.name else [])]
    command += [word for feature in CODEX_FEATURES for word in ("--disable", feature)]
    command += _codex_sign_in()
    with _scratch(request) as (folder, instructions):
        schema = folder.with_name("schema.json")
        schema.write_text(json.dumps(request.schema), encoding="utf-8")
        command += ["-c", f"model_instructions_file={json.dumps(instructions, ensure_ascii=False)}"]
        command += ["--output-schema", str(schema), *settings.arguments, "-"]
        return _codex_reply(run_child(command, request.text, folder, settings.timeout_seconds))


@contextmanager
def _scratch(request: Request) -> Iterator[tuple[Path, str]]:
    """An empty folder to run in, by whose name the archive knows Ember's own sessions; and the instructions."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder, instructions = Path(scratch, f"{MODEL_FOLDER_PREFIX}call"), Path(scratch, "instructions.md")
        folder.mkdir()
        instructions.write_text(request.instructions, encoding="utf-8")
        yield folder, str(instructions)


def _codex_reply(done: Finished) -> Reply:
    text, failure, usage = "", "", None
    for line in done.stdout.split("\n"):
        with suppress(ValidationError):
            event = _CodexEvent.model_validate_json(line)
            if event.type == "item.completed" and event.item.get("type") == "agent_message":
                text = str(event.item.get("text", ""))
            failure, usage = str(event.error.get("message", failure)), event.usage or usage
    sent, received = usage.tokens() if usage else (None, None)
    return Reply(text, sent, received, error=failure or (_complaint(done) if done.status or not text else ""))


def find_program(settings: LlmSettings) -> str:
    """The absolute path of the provider's program."""
    name = settings.program or settings.provider
    if os.path.dirname(name) and (path := shutil.which(os.path.expanduser(name))):
        return os.path.abspath(path)
    with suppress(FileNotFoundError):
        return process.find_program(name.removesuffix(".exe").removesuffix(".cmd"))
    raise ModelError(f"Cannot find the program {name}. Give its path: `ember config llm.program PATH`.")


def _complaint(done: Finished) -> str:
    return (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2] or f"exit status {done.status}"
