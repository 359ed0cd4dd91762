"""The MCP server, which offers follow-up tools and also serves the resident hook."""
