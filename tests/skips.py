"""What a crawl skipped, read as a user's own SQL would read it."""

import sqlite3
from contextlib import closing


def skipped(cli, output="out"):
    """The reason for each skipped URL."""
    with closing(sqlite3.connect(cli.folder / output / "crawl.db")) as db:
        return dict(db.execute("SELECT url, reason FROM skipped"))
