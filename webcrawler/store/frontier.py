"""The URLs of a running crawl that are not pages: the queue, the skips, and where URLs came from."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter

import orjson

from webcrawler.store.records import CUT_SHORT, Reason, Ticket
from webcrawler.web import urls

_TICKETS = """
    SELECT url.url, url_id, depth, parent.url, parent_id, is_start, rule, mark, turn,
        attempts, not_before, request, priority, referrer_policy
    FROM frontier {index} JOIN url ON url.id = url_id LEFT JOIN url AS parent ON parent.id = parent_id
    WHERE crawl_id = ? AND
"""
_columns_of = attrgetter(
    *"turn depth parent_id is_start rule mark attempts not_before request priority referrer_policy".split()  # noqa: SIM905
)


class FrontierTable:
    """Changes wait in memory for the writer's next commit. Queries see only what is committed."""

    def __init__(self, db: sqlite3.Connection, crawl_id: int) -> None:
        self._db = db
        self._crawl_id = crawl_id
        self._changed: dict[int, tuple[Ticket, Reason | None]] = {}
        self._removed: list[tuple[int, int]] = []
        self._starts: list[tuple[int, int, int]] = []
        self._listed: list[tuple[int, int, str | None]] = []
        last = db.execute("SELECT max(turn) FROM frontier WHERE crawl_id = ?", (crawl_id,)).fetchone()[0]
        self._turn: int = max(last or 0, 0)
        self.queued_ever = 0  # in this run
        #: Why each host was given up, by origin.
        self.dead_hosts: dict[str, str] = {}
        self._saved_dead_hosts = 0
        query = "SELECT ifnull(max(position), -1) FROM start WHERE crawl_id = ?"
        self._start_position: int = db.execute(query, (crawl_id,)).fetchone()[0]

    @property
    def unsaved(self) -> int:
        return len(self._changed) + len(self._starts) + len(self._listed)

    def add(self, ticket: Ticket, reason: Reason | None = None) -> None:
        """Give `ticket` the next turn, in the queue or, with a reason, among the skipped."""
        self._turn = ticket.turn = self._turn + 1
        self._changed[ticket.id] = ticket, reason
        self.queued_ever += reason is None

    def update(self, ticket: Ticket) -> None:
        self._changed[ticket.id] = ticket, None

    def remove(self, ticket: Ticket) -> None:
        self._changed.pop(ticket.id, None)
        self._removed.append((self._crawl_id, ticket.id))

    def add_start(self, url_id: int) -> None:
        self._start_position += 1
        self._starts.append((self._crawl_id, url_id, self._start_position))

    def add_listed(self, url_id: int, translations: Sequence[tuple[str, str]] = ()) -> None:
        as_json = orjson.dumps(translations).decode() if translations else None
        self._listed.append((self._crawl_id, url_id, as_json))

    def flush(self) -> None:
        rows = [
            (
                self._crawl_id,
                t.id,
                reason and reason.value,
                None if reason else urls.origin(t.url),
                *_columns_of(t),
            )
            for t, reason in self._changed.values()
        ]
        self._db.executemany(f"REPLACE INTO frontier VALUES ({'?, ' * 14}?)", rows)
        dead = islice(self.dead_hosts.items(), self._saved_dead_hosts, None)
        self._db.executemany(
            "REPLACE INTO dead_host VALUES (?, ?, ?)", [(self._crawl_id, *each) for each in dead]
        )
        self._saved_dead_hosts = len(self.dead_hosts)
        self._db.executemany("DELETE FROM frontier WHERE crawl_id = ? AND url_id = ?", self._removed)
        self._db.executemany("INSERT OR IGNORE INTO start VALUES (?, ?, ?)", self._starts)
        self._db.executemany(
            """INSERT INTO listed VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET translations = ifnull(translations, excluded.translations)""",
            self._listed,
        )
        self._changed, self._removed, self._starts, self._listed = {}, [], [], []

    def queued(self, origin: str, priority: int, after_turn: int, most: int) -> list[Ticket]:
        query = _TICKETS.format(index="INDEXED BY queue")
        query += "reason IS NULL AND origin = ? AND priority = ? AND turn > ? ORDER BY turn LIMIT ?"
        rows = self._db.execute(query, (self._crawl_id, origin, priority, after_turn, most))
        return [Ticket(*row) for row in rows]

    def queue_lengths(self) -> Iterator[tuple[str, int, int, int]]:
        """Each queue's origin, priority, first turn and length."""
        query = """SELECT origin, priority, min(turn), count(*) FROM frontier
            WHERE crawl_id = ? AND reason IS NULL GROUP BY origin, priority"""
        return self._db.execute(query, (self._crawl_id,))

    def skipped_for(self, reason: Reason) -> Iterator[Ticket]:
        """In the order that they were found. SQLite sorts them all first, so commits meanwhile do no harm."""
        query = _TICKETS.format(index="") + "reason = ? ORDER BY turn"
        return (Ticket(*row) for row in self._db.execute(query, (self._crawl_id, reason)))

    def reasons(self) -> Iterator[tuple[int, str | None]]:
        """Every URL that the crawl has seen, with no reason where it is queued or a page."""
        return self._db.execute(
            """SELECT url_id, reason FROM frontier WHERE crawl_id = ?
            UNION ALL SELECT url_id, NULL FROM visit WHERE crawl_id = ?""",
            (self._crawl_id, self._crawl_id),
        )

    def has_skipped(self, *reasons: Reason) -> bool:
        query = f"SELECT 1 FROM frontier WHERE crawl_id = ? AND reason IN ({', '.join('?' * len(reasons))})"
        return self._db.execute(query, (self._crawl_id, *reasons)).fetchone() is not None

    def close_queue(self, reason: Reason, depth_limit: int) -> bool:
        """Skip what is still queued, or was waiting for its level. True if the crawl left nothing out."""
        self._db.execute(
            """UPDATE frontier SET reason = ?, origin = NULL
            WHERE crawl_id = ? AND (reason IS NULL OR (reason = 'depth' AND depth <= ?))""",
            (reason, self._crawl_id, depth_limit),
        )
        return not self.has_skipped(*CUT_SHORT)
