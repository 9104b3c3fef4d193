"""The MCP server: the tools and prompts that any agent can use, over stdio or HTTP."""
