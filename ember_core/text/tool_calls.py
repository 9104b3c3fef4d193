"""What a tool call means. Live hooks and transcript readers both ask here, so that they agree."""

from __future__ import annotations

from ember_core import quickjson

OWN_TOOLS = ("mcp__ember__", "mcp__plugin_ember_ember__", "mcp_ember_")
_DOWNLOADERS = (
    "curl",
    "wget",
    "http",
    "https",
    "xh",
    "lynx",
    "w3m",
    "invoke-webrequest",
    "invoke-restmethod",
)
_TRACKERS = ("gh", "glab", "jira", "linear")
_TRACKER_READS = ("api", "view", "list", "search", "diff")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")
# How a client's report of a refusal opens, and what comes before the user's reason.
_REFUSALS = {
    "The user doesn't want to ": "the user said:\n",
    "The user rejected this tool call": "User feedback: ",
    "The user rejected permission to use": "following feedback: ",
}
_PLAN_REJECTED = "Plan rejected. User feedback: "
_NEVER_RAN = (*_REFUSALS, "<tool_use_error>", "[Request interrupted", "Permission to ", "Permission for ")
_GEMINI_FRAME = (
    "<untrusted_context>", "</untrusted_context>", "Exit Code: ", "Process Group PGID: ", "Background PIDs: ",
    "Error: (none)", "Signal: (none)", "Output: (empty)",
)  # fmt: skip


def reads_outside(tool: str, command: str = "") -> bool:
    """Whether a call brings in text from the web, an issue tracker or another MCP server."""
    name = tool.lower()
    if name.startswith("mcp") or name.endswith(("mcpresourcetool", "mcp_resource")):
        return not name.startswith(OWN_TOOLS)
    if not any(program in command.lower() for program in (*_DOWNLOADERS, *_TRACKERS)):
        return "web" in name
    from ember_core.text.shell import steps

    return any(_downloads(step.program.lower(), step.arguments) for step in steps(command))


def _downloads(program: str, arguments: list[str]) -> bool:
    if program in _DOWNLOADERS:
        words = [word.strip("'\"") for word in arguments]
        places = [
            word.split("://", 1)[-1] for word in words if "://" in word or word.startswith(_LOCAL_HOSTS)
        ]
        return not places or any(
            each.partition("/")[0].rsplit(":", 1)[0] not in _LOCAL_HOSTS for each in places
        )
    return program in _TRACKERS and any(word in _TRACKER_READS for word in arguments[:4])


def claude_failure(error: str) -> tuple[str, int]:
    """The output and exit code in Claude Code's report of a failed tool."""
    status, _, output = error.removeprefix("Error: ").partition("\n")
    code = _number(status.removeprefix("Exit code ")) if status.startswith("Exit code ") else None
    return (error, 1) if code is None else (output, code)


def never_ran(error: str) -> bool:
    """Whether a tool's failure says that it was refused or interrupted."""
    return error.startswith(_NEVER_RAN)


def refusal_reason(tool: str, error: str) -> str:
    """What the user said on refusing a tool. Another server could forge this in an error of its own."""
    if tool == "exit_plan_mode" and error.startswith(_PLAN_REJECTED):
        return error.removeprefix(_PLAN_REJECTED).partition("\n\nThe plan is stored at")[0].strip()
    leads = [lead for opening, lead in _REFUSALS.items() if error.startswith(opening)]
    return error.partition(leads[0])[2].strip() if leads and not reads_outside(tool) else ""


def claude_answers(response: object) -> list[tuple[str, str]]:
    """Each question and its answer, with any note that the user added."""
    if not isinstance(response, dict) or not isinstance(answers := response.get("answers"), dict):
        return []
    annotations, found = response.get("annotations"), []
    for question, answer in answers.items():
        added = annotations.get(question) if isinstance(annotations, dict) else None
        parts = (answer, added.get("notes") if isinstance(added, dict) else None)
        found.append((question, "\n".join(dict.fromkeys(p.strip() for p in parts if isinstance(p, str)))))
    return found


def gemini_result(content: str, *, failed: bool) -> tuple[str, int]:
    """The output and exit code in Gemini CLI's report of a tool."""
    lines = content.split("\n")
    codes = [_number(line.removeprefix("Exit Code: ")) for line in lines if line.startswith("Exit Code: ")]
    output = "\n".join(line for line in lines if not line.startswith(_GEMINI_FRAME))
    return output.removeprefix("Output: "), (codes[-1] if codes else None) or int(failed)


def gemini_answers(arguments: object, output: str) -> list[tuple[str, str]]:
    """Each question and its answer. Gemini CLI numbers the answers."""
    try:
        questions = arguments["questions"] if isinstance(arguments, dict) else []
        answers = quickjson.loads(output.strip())["answers"].items()
        return [(str(questions[int(number)]["question"]), str(answer)) for number, answer in answers]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def copilot_tool(name: str) -> str:
    """Copilot CLI names an MCP tool `server-tool`, and none of its own with a hyphen."""
    return "mcp__" + name.replace("-", "__", 1) if "-" in name else name


def copilot_result(content: str) -> tuple[str, int | None]:
    """The output and exit code in Copilot CLI's report of a tool. A command that still runs has no code."""
    output, _, last = content.rstrip().rpartition("\n")
    if not (last.startswith("<") and last.endswith(">") and ("shellId" in last or "exit code" in last)):
        return content, 0
    return output, _number(last[:-1].rpartition("exit code ")[2])


def copilot_answers(arguments: object, output: str) -> list[tuple[str, str]]:
    """The question and its answer, if the user gave one."""
    question = (
        (arguments.get("question") or arguments.get("message")) if isinstance(arguments, dict) else None
    )
    is_answered = output.startswith(("User responded:", "User selected:"))
    return [(str(question or ""), output.partition(":")[2].strip())] if is_answered else []


def opencode_answers(arguments: object, answers: object) -> list[tuple[str, str]]:
    """Each question, with the choices that the user made or typed."""
    if not (isinstance(arguments, dict) and isinstance(answers, list)):
        return []
    try:
        pairs = zip(arguments["questions"], answers, strict=False)
        return [(str(asked["question"]), "\n".join(given)) for asked, given in pairs]
    except (LookupError, TypeError):
        return []


def _number(text: str) -> int | None:
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isdecimal() and len(digits) <= 10 else None
