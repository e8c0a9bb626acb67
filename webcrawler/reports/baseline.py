"""Choosing which of a folder's crawls to compare."""

import orjson

from webcrawler.errors import CrawlError
from webcrawler.store import comparing
from webcrawler.store.audit import listed_ids
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import CUT_SHORT, Reason


def all_crawls(crawl: StoredCrawl) -> list[StoredCrawl]:
    """Those of its folder, oldest first."""
    return [StoredCrawl(crawl.db, crawl.folder, crawl_id) for crawl_id in comparing.crawl_ids(crawl)]


def crawl_numbered(crawl: StoredCrawl, number: int) -> StoredCrawl:
    """The crawl of the same folder that has this id. Raises CrawlError."""
    if number not in (numbers := comparing.crawl_ids(crawl)):
        raise CrawlError(f"{crawl.folder} has no crawl {number}. It has {', '.join(map(str, numbers))}.")
    return StoredCrawl(crawl.db, crawl.folder, number)


def crawls_as_json(crawl: StoredCrawl) -> bytes:
    rows = [
        {
            "id": each.id,
            "started_at": each.started_at,
            "pages": each.progress.pages,
            "partial": is_partial(each),
        }
        for each in all_crawls(crawl)
    ]
    return orjson.dumps(rows, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def is_partial(crawl: StoredCrawl) -> bool:
    """A trap is one corner of a site. Beyond any other cut, a page may be anywhere."""
    if not crawl.progress.concluded:
        return True
    return not crawl.fin and CUT_SHORT.intersection(reason for reason, _ in crawl.skip_counts()) != {
        Reason.TRAP
    }


def baseline(crawl: StoredCrawl) -> StoredCrawl | None:
    """The crawl to compare `crawl` with: the one before, unless that was limited and an older one saw more.

    One that was abandoned half-way counts only where none was finished.
    """
    earlier = [each for each in reversed(all_crawls(crawl)) if each.id < crawl.id]
    best, most_shared = None, -1
    for candidate in [each for each in earlier if each.finished_at] or earlier:
        if (shared := comparing.pages_in_both(candidate, crawl)) > most_shared:
            best, most_shared = candidate, shared
        if shared == crawl.progress.pages or not _is_more_limited(candidate, crawl):
            break
    return best


def _is_more_limited(old: StoredCrawl, new: StoredCrawl) -> bool:
    """Whether its arguments or a stop kept it to fewer pages, and not the site."""
    if is_partial(new) and old.progress.pages >= new.progress.pages:  # the same limit, time after time
        return False
    if is_partial(old) or not set(new.start_ids()) <= set(old.start_ids()):
        return True
    has_lost_sitemaps = bool(listed_ids(new)) and not listed_ids(old)
    return has_lost_sitemaps or comparing.skipped_a_page_of(old, new)
