"""The download handlers, and one downloader middleware a file."""
