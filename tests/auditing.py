"""Crawling a site and auditing it, for the tests of both."""

import sqlite3
from contextlib import closing

from tests.sites import html
from webcrawler.reports.audit import audit
from webcrawler.store.reader import open_crawl


def titled(title, *hrefs, text=None, head="", **answer):
    return html(*hrefs, text=text or title, head=f"<title>{title}</title>{head}", **answer)


def audit_of(cli, *ignore, **options):
    with open_crawl(cli.folder / "out") as crawl:
        return audit(crawl, ignore, **options)


def found(cli, site, kind=None):
    """Each finding's sources by its kind and URL, or by URL for one `kind`. The site's origin is left off."""
    findings = {
        (finding.kind, finding.url.removeprefix(site.origin)): [
            source.removeprefix(site.origin) for source in finding.sources
        ]
        for finding in audit_of(cli).findings
    }
    return {url: sources for (its, url), sources in findings.items() if its == kind} if kind else findings


def checks_view(cli):
    with closing(sqlite3.connect(cli.folder / "out/crawl.db")) as db:
        rows = db.execute("SELECT url, status, error, redirect, skipped FROM checks")
        return {url: tuple(rest) for url, *rest in rows}
