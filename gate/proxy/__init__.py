"""The agent's only peer: the MCP, model, HTTP and SMTP fronts."""
