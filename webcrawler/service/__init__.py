"""The keyword service: its HTTP API and its web interface."""

TOKEN_VARIABLE = "WEBCRAWLER_TOKEN"
