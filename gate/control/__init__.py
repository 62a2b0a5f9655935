"""The MCP server for coding assistants, and the live view of a run."""
