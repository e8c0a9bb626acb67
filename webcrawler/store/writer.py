"""The one writer of a crawl folder.

Everything that a crawl learns goes into the next commit together, so the file is at all times a true
picture of some moment of the crawl. A page is handed over only after its links, and resuming is no more
than reading that picture.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

from webcrawler.errors import CrawlError
from webcrawler.items import Page
from webcrawler.records import Fetched
from webcrawler.store import bodies, database, pruning
from webcrawler.store.checks import CheckTable, LinkResult
from webcrawler.store.frontier import FrontierTable
from webcrawler.store.lock import lock_folder
from webcrawler.store.pages import PageTables, to_json
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Progress, Reason, Ticket, Visit, timestamp
from webcrawler.store.session_file import SessionFile, remove_session_files
from webcrawler.store.url_ids import UrlIds
from webcrawler.web import urls

_MOST_UNSAVED = 20_000
_MOST_UNSAVED_BYTES = 16 << 20
_MOST_CERTIFICATES = 1000


class Writer:
    """Takes the folder, and resumes its last crawl of this `shape` if that was interrupted lately."""

    def __init__(
        self,
        folder: Path,
        shape: str,
        options: Mapping[str, Any],
        resume_within: timedelta,
        open_shape: str | None = None,
    ) -> None:
        """`open_shape` is the shape without its credentials: see `allow_other_credentials`."""
        self._open_shape = open_shape or shape
        self.folder = folder
        self.path = folder / database.FILE_NAME
        self.progress = Progress()
        self.traps: bytes | None = None
        self.is_resumed = False
        #: Why an interrupted crawl in the folder was not resumed, if there is one.
        self.not_resumed: str | None = None
        #: Why a commit failed. From then on nothing is written, which leaves the last picture whole.
        self.failure: CrawlError | None = None
        #: By URL: what goes with the pages that are on their way through the item pipelines.
        self.staged: dict[str, Visit] = {}
        #: Called before every commit, and once after the next.
        self.before_commit: list[Callable[[], object]] = []
        self.after_commit: list[Callable[[], object]] = []
        #: By path: where an interrupted run last set out to append to a feed, and what.
        self.feed_tails: dict[str, tuple[int, bytes]] = {}
        self._new_feed_tails: list[tuple[int, str, int, bytes]] = []
        with ExitStack() as stack:
            stack.enter_context(lock_folder(folder))
            self.db = database.open_for_writing(folder)
            stack.callback(self.db.close)
            with database.explained("write", self.path):
                self.crawl_id = self._resume(shape, resume_within) or self._begin(shape, options)
                self.urls = UrlIds(self.db)
                self.frontier = FrontierTable(self.db, self.crawl_id)
                self.pages = PageTables(self.db, self.crawl_id)
                self.checks = CheckTable(self.db, self.crawl_id)
                query = "SELECT started_at FROM crawl WHERE id = ?"
                self.session_file = SessionFile(folder, *self.db.execute(query, (self.crawl_id,)).fetchone())
            self._resources = stack.pop_all()

    def _resume(self, shape: str, within: timedelta) -> int | None:
        never_started = "SELECT id FROM crawl WHERE json_extract(progress, '$.started') IS NOT 1"
        pruning.delete_crawls(self.db, [crawl_id for (crawl_id,) in self.db.execute(never_started)])
        query = "SELECT id, finished_at, updated_at, progress, traps FROM crawl WHERE {} ORDER BY id DESC"
        last = self.db.execute(query.format("shape IN (?, ?)"), (shape, self._open_shape)).fetchone()
        if not last or last[1]:
            if (newest := self.db.execute(query.format("true")).fetchone()) and not newest[1]:
                self.not_resumed = "it had other arguments, and its own command still resumes it"
            return None
        crawl_id, _, updated_at, saved, traps = last
        if datetime.now(UTC) - datetime.fromisoformat(updated_at) >= within:
            self.not_resumed = "it is older than resume_hours" if within else "a fresh one was asked for"
            return None
        self.progress, self.traps, self.is_resumed = Progress(**orjson.loads(saved)), traps, True
        tails = self.db.execute("SELECT path, position, data FROM feed_tail WHERE crawl_id = ?", (crawl_id,))
        self.feed_tails = {path: (position, bodies.unpack(data)) for path, position, data in tails}
        self._set_shape(crawl_id, shape)
        return pruning.make_newest(self.db, crawl_id)

    def allow_other_credentials(self) -> None:
        """Once its session has ended, fresh credentials resume the crawl, where else they start another."""
        self._set_shape(self.crawl_id, self._open_shape)

    def _set_shape(self, crawl_id: int, shape: str) -> None:
        with database.explained("write", self.path), self.db:
            self.db.execute("UPDATE crawl SET shape = ? WHERE id = ?", (shape, crawl_id))

    def _begin(self, shape: str, options: Mapping[str, Any]) -> int:
        with self.db:
            [(crawl_id,)] = self.db.execute(
                """INSERT INTO crawl (started_at, updated_at, shape, options, progress)
                VALUES (:now, :now, :shape, :options, '{}') RETURNING id""",
                {"now": timestamp(), "shape": shape, "options": to_json(options)},
            )
        return int(crawl_id)

    @property
    def has_earlier_crawls(self) -> bool:
        return self.db.execute("SELECT 1 FROM crawl WHERE id < ?", (self.crawl_id,)).fetchone() is not None

    def reader(self) -> StoredCrawl:
        return StoredCrawl(self.db, self.folder, self.crawl_id)

    def add(self, page: Page, visit: Visit) -> None:
        self.pages.add(page, visit)
        self.frontier.remove(visit.ticket)
        self.progress.pages += 1
        self.progress.failures += page.failed
        if visit.certificate_expires and len(self.progress.certificates) < _MOST_CERTIFICATES:
            self.progress.certificates[urls.origin(page.url)] = visit.certificate_expires

    def withdraw(self, ticket: Ticket) -> bool:
        """Put a stored page back into the queue. False where it was not stored."""
        self.commit()
        if self.failure:
            return False
        with database.explained("write", self.path):
            status = pruning.delete_page(self.db, self.crawl_id, ticket.id)
        if not status:
            return False
        self.progress.pages -= 1
        self.progress.failures -= status >= 400
        self.frontier.add(ticket)
        self.commit()
        return True

    def note_feed_tail(self, path: str, position: int, data: bytes) -> None:
        self._new_feed_tails.append((self.crawl_id, path, position, bodies.pack(data)))

    def with_body(self, check: LinkResult, fetched: Fetched) -> LinkResult:
        """Store a file's bytes, and return its check with them."""
        self.commit_if_full()
        packed = bodies.pack(fetched.body) if fetched.status < 300 else None
        return check._replace(
            head=fetched.head, body_id=self.pages.add_shared_body(packed), fetched_at=timestamp()
        )

    def forget_dead_hosts(self) -> None:
        """A resume gives them another chance."""
        with database.explained("write", self.path), self.db:
            self.db.execute("DELETE FROM dead_host WHERE crawl_id = ?", (self.crawl_id,))
            self.checks.queue_unanswered()

    def commit(self) -> None:
        """Write all that is waiting, or else set `failure`."""
        for prepare in self.before_commit:
            prepare()
        if self.failure:
            return
        try:
            with database.explained("write", self.session_file.path):
                self.session_file.flush()
            with database.explained("write", self.path), self.db:
                self._flush()
        except CrawlError as error:
            self.failure = error
        while self.after_commit and not self.failure:
            self.after_commit.pop(0)()

    def commit_if_full(self) -> None:
        if self.frontier.unsaved > _MOST_UNSAVED or self.pages.unsaved_bytes > _MOST_UNSAVED_BYTES:
            self.commit()

    def _flush(self) -> None:
        self.urls.flush()
        self.frontier.flush()
        self.pages.flush()
        self.checks.flush()
        self.db.executemany("REPLACE INTO feed_tail VALUES (?, ?, ?, ?)", self._new_feed_tails)
        self._new_feed_tails.clear()
        self.db.execute(
            "UPDATE crawl SET updated_at = ?, progress = ?, traps = ifnull(?, traps) WHERE id = ?",
            (timestamp(), to_json(self.progress), self.traps, self.crawl_id),
        )
        self.traps = None

    def conclude(self, leftover: Reason, depth_limit: int, *, saw_everything: bool) -> None:
        """End the fetching: what is still queued is skipped for the reason `leftover`."""
        if self.progress.concluded:
            return
        self.progress.concluded, self.progress.queued = True, 0
        with database.explained("write", self.path), self.db:
            self._flush()
            fin = self.frontier.close_queue(leftover, depth_limit) and saw_everything
            self.db.execute("UPDATE crawl SET fin = ?, traps = NULL WHERE id = ?", (fin, self.crawl_id))

    def finish(self, keep: int | None) -> None:
        """Mark the crawl as finished, its results being written. Until now the same command resumes it."""
        with database.explained("write", self.path):
            with self.db:
                self.db.execute("UPDATE crawl SET finished_at = ? WHERE id = ?", (timestamp(), self.crawl_id))
                self.db.execute("DELETE FROM feed_tail WHERE crawl_id = ?", (self.crawl_id,))
            if keep:
                pruning.keep_newest(self.db, keep)

    def close(self) -> None:
        """Give up the folder. A crawl that never got past its start URLs is not kept."""
        with self._resources, suppress(sqlite3.Error, OSError):  # on a full disk, the next crawl tidies up
            self.session_file.close()
            query = "SELECT started_at FROM crawl WHERE finished_at IS NULL AND (id != ? OR ?)"
            resumable = self.db.execute(query, (self.crawl_id, self.progress.started))
            remove_session_files(self.folder, but_for=[started_at for (started_at,) in resumable])
            if not self.progress.started:
                pruning.delete_crawls(self.db, [self.crawl_id])
                if not self.has_earlier_crawls:
                    self.db.close()
                    self.path.unlink(missing_ok=True)
