"""The protocol's requests, answered from the table of tools and prompts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server

from ember_core import __version__
from ember_core.errors import EmberError
from ember_core.mcp import hints
from ember_core.mcp.caller import NO_WORKSPACE, Caller, StartingFolder, how_to_choose, project_folder
from ember_core.mcp.guidance import INSTRUCTIONS, PROMPTS
from ember_core.mcp.hints import Context
from ember_core.mcp.table import TOOLS
from ember_core.mcp.tool import Call, Reply, Tool
from ember_core.process import start_worker
from ember_core.project.overdue import claim_work_without_hooks
from ember_core.project.project import Project
from ember_core.store.log import describe_failure
from ember_installers.clients import calls_of

Values = Mapping[str, Any]


@dataclass
class Service:
    """One server's set-up. Over stdio it has one client; over HTTP many, of which it keeps nothing."""

    home: str
    folder: str
    client: str | None = None
    workspace: str | None = None
    chosen: str = ""  # through memory_workspaces, by a client that has no project of its own

    def __post_init__(self) -> None:
        self._started_in = StartingFolder(self.folder)

    def server(self) -> Server[Any]:
        server = Server(
            "ember",
            title="Ember",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=_list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=_list_prompts,
            on_get_prompt=self._get_prompt,
        )
        server.middleware.append(hints.mend_roots)
        return server

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use one of: {', '.join(TOOLS)}.")
        roots = await hints.roots(context, params)
        if roots is None:
            return hints.ask_in_reply()
        run = partial(self._reply, context, roots, TOOLS[params.name], params.arguments or {})
        reply, failed = await anyio.to_thread.run_sync(run, hints.answers_in(params), abandon_on_cancel=True)
        if reply.form and hints.shows_forms(context):
            if hints.asks_in_reply(context):
                return hints.ask_with_form(context, reply.form)
            answers = await hints.ask_form(context, reply.form)
            reply, failed = await anyio.to_thread.run_sync(run, answers, abandon_on_cancel=True)
        # Text only: Claude Code would show its model just the structured copy, and Gemini just the text.
        return types.CallToolResult(content=[types.TextContent(text=reply.text())], is_error=failed)

    def _reply(
        self, context: Context, roots: list[str], tool: Tool, given: Values, answers: Values | None
    ) -> tuple[Reply, bool]:
        """The tool's reply, and whether it tells of a failure."""
        try:
            return self._run(context, roots, tool, given, answers), False
        except Exception as error:
            return Reply(describe_failure(self.home, "mcp", error)), True

    def _run(
        self, context: Context, roots: list[str], tool: Tool, given: Values, answers: Values | None
    ) -> Reply:
        arguments, caller = tool.parse(given), self._caller(context, roots)
        asked = arguments["workspace"] or self._chosen_by(caller)
        can_choose = not (
            context.request or caller.folder or calls_of(caller.client).one_server_for_all_chats
        )
        with caller.open(asked, create=arguments.get("create", False)) as project:
            call = Call(project, caller.author(project), self._choose if can_choose else None, answers)
            _require(call, tool)
            project.prepare_embedder(download=False)
            reply = tool.run(call, arguments)
            if claim_work_without_hooks(project, call.author):
                start_worker(self.home)
            return reply

    def _chosen_by(self, caller: Caller) -> str:
        """A choice stands in for a project only until the client has one."""
        return "" if caller.folder else self.chosen

    def _choose(self, workspace: str) -> None:
        self.chosen = workspace

    async def _get_prompt(
        self, context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        if not (prompt := PROMPTS.get(params.name)):
            raise MCPError(
                types.INVALID_PARAMS, f"There is no such prompt. Use one of: {', '.join(PROMPTS)}."
            )
        if not isinstance(text := prompt.text, str):
            if (roots := await hints.roots(context, params)) is None:
                return hints.ask_in_reply()
            asked = (params.arguments or {}).get("workspace", "")
            text = await anyio.to_thread.run_sync(self._compose, text, self._caller(context, roots), asked)
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=prompt.description, messages=[message])

    def _compose(self, write: Callable[[Project], str], caller: Caller, asked: str) -> str:
        try:
            with caller.open(asked or self._chosen_by(caller)) as project:
                _require_workspace(project)
                return write(project)
        except Exception as error:
            raise MCPError(types.INVALID_PARAMS, describe_failure(self.home, "mcp", error)) from None

    def _caller(self, context: Context, roots: list[str]) -> Caller:
        url = context.request.query_params if context.request else {}
        client = hints.client_name(context, self.client or url.get("client"))
        workspace = url.get("workspace") or self.workspace or os.environ.get("EMBER_WORKSPACE", "").strip()
        folder = project_folder(
            client, roots or hints.folders_in_environment(context), self._started_in.now()
        )
        return Caller(self.home, client, folder, workspace or None, hints.session_id(context, client))


def _require_workspace(project: Project) -> None:
    if project.workspace is NO_WORKSPACE:
        raise EmberError(f"This client has no current project. {how_to_choose(project)}")


def _require(call: Call, tool: Tool) -> None:
    if tool.needs != "nothing":
        _require_workspace(call.project)
    if tool.needs == "checkout" and not call.has_checkout:
        raise EmberError(
            f"{call.project.workspace.name} has no folder here. Pass a repository's path as `workspace`."
        )


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[tool.definition() for tool in TOOLS.values()])


async def _list_prompts(context: Context, params: object) -> types.ListPromptsResult:
    workspace = [types.PromptArgument(name="workspace", description="If not the current one", required=False)]
    prompts = [
        types.Prompt(
            name=name, description=each.description, arguments=workspace if callable(each.text) else []
        )
        for name, each in PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)
