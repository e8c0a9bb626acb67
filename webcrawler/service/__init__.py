"""The keyword service: its HTTP API and its web interface."""
