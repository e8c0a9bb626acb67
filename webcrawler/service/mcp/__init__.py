"""The MCP server: the commands, as tools for a language model."""
