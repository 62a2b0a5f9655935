"""The MCP client with which the proxy reaches a server, over stdio or Streamable HTTP."""
