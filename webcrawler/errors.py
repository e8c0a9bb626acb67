"""The one exception that users are meant to see."""


class CrawlError(Exception):
    """Something that the user can put right. Its message is one line that names the cause."""
