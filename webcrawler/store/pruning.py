"""Deleting crawls and giving their space back, and moving one to the end of the folder's list."""

import sqlite3
from operator import attrgetter
from typing import NamedTuple

_TABLES_OF_A_CRAWL = ("start", "listed", "frontier", "visit", "hit", "link_check")
_ALL_TABLES_OF_A_CRAWL = (*_TABLES_OF_A_CRAWL, "dead_host", "feed_tail")
# A site with a trap never has `fin`, and its crawl is whole all the same. One that only lacks files has it.
# A single page may be all that a wall in unknown words has let it see.
_FINISHED = """
    SELECT id,
        json_extract(options, '$.follow') AND json_extract(progress, '$.pages') > 1
        AND json_extract(progress, '$.sitemap_failed') IS NOT 1
        AND NOT EXISTS (SELECT 1 FROM link_check WHERE crawl_id = id AND origin NOT NULL)
        AND (fin OR 'trap' IS (
            SELECT group_concat(DISTINCT reason) FROM frontier
            WHERE crawl_id = id AND reason IN ('limit', 'depth', 'stopped', 'unreachable', 'trap')
        )),
        json_extract(progress, '$.pages') - json_extract(progress, '$.failures')
    FROM crawl WHERE finished_at IS NOT NULL ORDER BY id DESC
"""
_RESUMABLE = """
    SELECT id FROM crawl WHERE finished_at IS NULL AND id IN (SELECT max(id) FROM crawl GROUP BY shape)
    AND 24 * (julianday() - julianday(updated_at)) < json_extract(options, '$.resume_hours')
"""


def delete_crawls(db: sqlite3.Connection, crawl_ids: list[int]) -> None:
    """Delete these crawls, and whatever only they used."""
    if not crawl_ids:
        return
    rows = [(crawl_id,) for crawl_id in crawl_ids]
    # Every URL that a page links to is itself visited or in the frontier, so links need no looking into.
    used_urls = " UNION ALL ".join(f"SELECT url_id FROM {table}" for table in _TABLES_OF_A_CRAWL)
    used_urls += " UNION ALL SELECT ifnull(parent_id, 0) FROM frontier"
    used_urls += " UNION ALL SELECT ifnull(redirect_id, 0) FROM link_check"
    used_bodies = (
        "SELECT ifnull(body_id, 0) FROM content UNION ALL SELECT ifnull(served_body_id, 0) FROM content"
    )
    used_bodies += " UNION ALL SELECT ifnull(body_id, 0) FROM link_check"
    with db:
        db.executemany("DELETE FROM crawl WHERE id = ?", rows)
        for table in _ALL_TABLES_OF_A_CRAWL:
            db.executemany(f"DELETE FROM {table} WHERE crawl_id = ?", rows)
        db.execute("DELETE FROM content WHERE id NOT IN (SELECT content_id FROM visit)")
        db.execute(f"DELETE FROM body WHERE id NOT IN ({used_bodies})")
        db.execute("DELETE FROM shared_body WHERE body_id NOT IN (SELECT id FROM body)")
        db.execute(f"DELETE FROM url WHERE id NOT IN ({used_urls})")
    db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")


def delete_page(db: sqlite3.Connection, crawl_id: int, url_id: int) -> int | None:
    """Returns its status, if there was such a page. The caller commits."""
    db.execute("DELETE FROM hit WHERE crawl_id = ? AND url_id = ?", (crawl_id, url_id))
    query = "DELETE FROM visit WHERE crawl_id = ? AND url_id = ? RETURNING status"
    return next((int(status) for (status,) in db.execute(query, (crawl_id, url_id)).fetchall()), None)


class _Finished(NamedTuple):
    id: int
    is_whole: bool
    pages: int


def keep_newest(db: sqlite3.Connection, count: int) -> None:
    """Keep that many finished crawls, earlier ones that they cannot replace, and those that can resume."""
    finished = list(map(_Finished._make, db.execute(_FINISHED)))
    kept, earlier = finished[:count], finished[count:]
    if not any(crawl.is_whole for crawl in kept):
        whole = next((crawl for crawl in earlier if crawl.is_whole), None)
        # Among many hosts one is always dead, so the last whole crawl may be old, or there may be none.
        since = [crawl for crawl in finished if not whole or crawl.id > whole.id]
        kept += filter(None, [whole, max(since, key=attrgetter("pages"))])
    spared = {crawl.id for crawl in kept}.union(crawl_id for (crawl_id,) in db.execute(_RESUMABLE))
    delete_crawls(
        db, [crawl_id for (crawl_id,) in db.execute("SELECT id FROM crawl") if crawl_id not in spared]
    )


def make_newest(db: sqlite3.Connection, crawl_id: int) -> int:
    """Give a crawl the highest id, as it resumes after later ones. Returns that id."""
    [(newest,)] = db.execute("SELECT max(id) FROM crawl")
    if newest == crawl_id:
        return crawl_id
    with db:
        db.execute("UPDATE crawl SET id = ? WHERE id = ?", (newest + 1, crawl_id))
        for table in _ALL_TABLES_OF_A_CRAWL:
            db.execute(f"UPDATE {table} SET crawl_id = ? WHERE crawl_id = ?", (newest + 1, crawl_id))
    return int(newest + 1)
