"""Every tool. Approving, pinning and purging are a person's, so no tool does them on an agent's word."""

from ember_core.mcp import archive_tools, code_tools, forms, reading, workspace_tools, writing
from ember_core.mcp.tool import Tool

TOOLS = {
    tool.name: tool
    for tool in (
        Tool(reading.memory_recall, "reads", always_loaded=True),
        Tool(reading.memory_read, "reads", always_loaded=True),
        Tool(writing.memory_remember, "adds", always_loaded=True),
        Tool(writing.memory_supersede, "retires"),
        Tool(writing.memory_forget, "retires"),
        Tool(forms.memory_ask_user, "retires"),
        Tool(writing.memory_handoff, "adds"),
        Tool(workspace_tools.memory_workspaces, "reads", needs="nothing"),
        Tool(workspace_tools.memory_status, "reads", needs="nothing"),
        Tool(archive_tools.archive_search, "reads"),
        Tool(archive_tools.archive_read, "reads"),
        Tool(archive_tools.archive_store, "adds"),
        Tool(code_tools.code_search, "reads", needs="checkout", always_loaded=True),
        Tool(code_tools.code_ask, "reads", needs="checkout"),
        Tool(code_tools.code_map, "reads", needs="checkout"),
        Tool(code_tools.code_describe, "adds", needs="checkout"),
    )
}
