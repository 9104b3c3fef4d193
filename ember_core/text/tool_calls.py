"""What a tool call means. Live hooks and transcript readers both ask here, so that they agree."""

from __future__ import annotations

from ember_core import quickjson

OWN_TOOLS = ("mcp__ember__", "mcp__plugin_ember_ember__", "mcp_ember_")
_SEPARATORS = dict.fromkeys(map(ord, ";|&()`\n"), "\n")
_MAX_COMMAND = 8000  # characters looked at
# Their output is the text of files, in which "error" is just a word.
_PRINTERS = frozenset(
    """cat sed head tail nl less bat rg grep egrep ls find awk wc sort uniq cut tr jq diff tree echo printf cd
    pwd true ember""".split()  # noqa: SIM905
)
_GIT_PRINTERS = ("diff", "show", "log", "grep", "blame", "status")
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
_LAUNCHERS = ("sudo", "env", "time", "command", "xargs", "do", "then", "if", "!")
_REFUSED = "The user doesn't want to "
_REASON = "the user said:\n"
_NEVER_RAN = (_REFUSED, "<tool_use_error>", "[Request interrupted", "Permission to ", "Permission for ")
_GEMINI_FRAME = (
    "<untrusted_context>", "</untrusted_context>", "Exit Code: ", "Process Group PGID: ", "Background PIDs: ",
    "Error: (none)", "Signal: (none)", "Output: (empty)",
)  # fmt: skip


def _programs(command: str) -> list[list[str]]:
    """The words of each program that a command line runs, roughly: quoting is ignored."""
    programs = []
    for part in command[:_MAX_COMMAND].replace("2>&1", "").translate(_SEPARATORS).split("\n"):
        words = part.split()
        while words and (words[0] in _LAUNCHERS or "=" in words[0]):
            del words[0]
        if words:
            programs.append([words[0].rpartition("/")[2].lower(), *words[1:]])
    return programs


def reads_outside(tool: str, command: str = "") -> bool:
    """Whether a call brings in text from the web, an issue tracker or another MCP server."""
    name = tool.lower()
    if name.startswith("mcp") or name.endswith(("mcpresourcetool", "mcp_resource")):
        return not name.startswith(OWN_TOOLS)
    return "web" in name or any(map(_downloads, _programs(command)))


def _downloads(words: list[str]) -> bool:
    if words[0] in _DOWNLOADERS:
        hosts = [word.partition("://")[2] for word in words if "://" in word]
        hosts = hosts or [word.strip("'\"") for word in words if word.strip("'\"").startswith(_LOCAL_HOSTS)]
        return not (hosts and all(host.partition("/")[0].partition(":")[0] in _LOCAL_HOSTS for host in hosts))
    return words[0] in _TRACKERS and any(word in _TRACKER_READS for word in words[1:4])


def may_have_failed(command: str, exit_code: int | None) -> bool:
    """Whether errors in a command's output count: it failed, or its exit code is unknown or another program's."""
    if exit_code:
        return True
    is_hidden = exit_code is None or any(mark in command for mark in "|;\n")
    return is_hidden and not all(map(_only_prints, _programs(_without_quotes(command))))


def _without_quotes(command: str) -> str:
    for mark in "\"'":
        command = " ".join(command[:_MAX_COMMAND].split(mark)[::2])
    return command


def _only_prints(words: list[str]) -> bool:
    return words[0] in _PRINTERS or (words[0] == "git" and any(word in _GIT_PRINTERS for word in words[1:4]))


def claude_failure(error: str) -> tuple[str, int | None]:
    """The output and exit code in Claude Code's report of a failed tool."""
    status, _, output = error.removeprefix("Error: ").partition("\n")
    code = _number(status.removeprefix("Exit code ")) if status.startswith("Exit code ") else None
    return (error, 1) if code is None else (output, code)


def never_ran(error: str) -> bool:
    """Whether a tool's failure says that it was refused or interrupted."""
    return error.startswith(_NEVER_RAN)


def refusal_reason(tool: str, error: str) -> str:
    """What the user said on refusing a tool. Another server could forge this in an error of its own."""
    is_refusal = error.startswith(_REFUSED) and not reads_outside(tool)
    return error.partition(_REASON)[2].strip() if is_refusal else ""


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


def _number(text: str) -> int | None:
    digits = text.strip().removeprefix("-")
    return int(text) if digits.isdecimal() and len(digits) <= 10 else None
