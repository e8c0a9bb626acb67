"""Telling a folder's webhook that a crawl found something changed or broken, or could not run."""

import asyncio
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import orjson

from webcrawler.errors import CrawlError, FetchError
from webcrawler.fetch.fetcher import Fetcher
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest, FetchSettings
from webcrawler.reports.audit import Severity
from webcrawler.reports.baseline import baseline
from webcrawler.service.folder_settings import Event, editing_settings, read_settings
from webcrawler.service.job import Job, Phase
from webcrawler.service.refusals import BadRequest
from webcrawler.service.slow_reports import CHANGE_HEADINGS, audit_of, changes_of
from webcrawler.store.reader import StoredCrawl, open_crawl
from webcrawler.store.records import timestamp
from webcrawler.web import urls
from webcrawler.wording import counted

SECONDS = 10
_MOST_LISTED = 20


def parse_webhook(text: str) -> str:
    if not (url := urls.parse_typed(text)):
        raise BadRequest("Bad webhook: expected an http or https URL.", "webhook")
    if url != urls.without_userinfo(url):
        raise BadRequest("Bad webhook: its address is stored, so it may hold no password.", "webhook")
    return url


def tell_webhook(job: Job) -> None:
    """Say nothing where all is as it was."""
    with suppress(CrawlError):  # the folder is gone, and its webhook with it
        if not read_settings(job.folder).webhook:
            return
        if job.error:
            tell_of_failure(job.folder, job.plan.start_url, job.error)
        elif job.phase == Phase.FINISHED and job.crawl_id:
            with open_crawl(job.folder) as newest:
                message = _findings(StoredCrawl(newest.db, job.folder, job.crawl_id))
            if message:
                _deliver(job.folder, job.plan.start_url, **message)


def tell_of_failure(folder: Path, site: str, cause: str) -> None:
    _deliver(folder, site, "failed", f"the crawl failed. {cause}", error=cause)


def send_test(folder: Path, site: str) -> None:
    _deliver(folder, site, "test", "this is a test of the webhook.")


def _findings(crawl: StoredCrawl) -> dict[str, Any] | None:
    if not (before := baseline(crawl)):
        return None
    by_kind = changes_of(crawl, before.id, before.started_at).by_kind
    known = _errors(before)
    broken = [finding for key, finding in _errors(crawl).items() if key not in known]
    if not (by_kind or broken):
        return None
    parts = [counted(len(broken), "new error")] if broken else []
    parts += [f"{CHANGE_HEADINGS[kind].lower()}: {len(entries):,}" for kind, entries in by_kind.items()]
    return {
        "event": "broken" if broken else "changed",
        "summary": f"{'; '.join(parts)}.",
        "counts": {"broken": len(broken)} | {kind: len(by_kind.get(kind, ())) for kind in CHANGE_HEADINGS},
        "broken": broken[:_MOST_LISTED],
        **{kind: by_kind.get(kind, [])[:_MOST_LISTED] for kind in ("added", "removed", "changed")},
    }


def _errors(crawl: StoredCrawl) -> dict[tuple[str, str], Mapping[str, str]]:
    return {
        (each.kind, each.url): {"kind": each.kind, "url": each.url, "detail": each.detail}
        for each in audit_of(crawl).findings
        if each.check.severity == Severity.ERROR
    }


def _deliver(folder: Path, site: str, event: str, summary: str, **details: Any) -> None:
    settings = read_settings(folder)
    if not settings.webhook:
        return
    # Chat services show `text`, which may quote the site. To them, `<!channel>` or `<URL|words>` is markup.
    text = f"{settings.title or site}: {summary}".replace("<", "\u2039").replace(">", "\u203a")
    message = {"event": event, "text": text, "site": site, **details}
    problem = asyncio.run(_post(settings.webhook, orjson.dumps(message)))
    outcome = f"Not delivered: {problem}." if problem else f"Delivered: {summary}"
    with editing_settings(folder) as settings:
        settings.last_delivery = Event(at=timestamp(), text=outcome, is_failure=bool(problem))


async def _post(url: str, body: bytes) -> str | None:
    """What went wrong, if anything. It follows no redirect, and keeps only the answer's status."""
    headers = {b"Content-Type": [b"application/json"], b"User-Agent": [b"webcrawler"]}
    request = FetchRequest(url, headers, "POST", body, timeout=SECONDS, body_prefix=1)
    with closing(Fetcher(AddressGuard([urls.host_and_port(url)[0]]), FetchSettings())) as fetcher:
        try:
            status = (await fetcher.fetch(request)).status
        except FetchError as error:
            return str(error)
    return None if 200 <= status < 300 else f"it answered {status}"
