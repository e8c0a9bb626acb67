"""Fetching one URL: the HTTP client, the address guard, and the limits on size and time."""
