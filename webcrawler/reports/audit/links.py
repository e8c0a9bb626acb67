"""Findings about links: where they end, the anchors that they name, and those that never end."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from webcrawler.reports.audit.destinations import Trouble
from webcrawler.reports.audit.findings import Finding, Kind
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.records import Reason
from webcrawler.web.anchors import missing_anchor
from webcrawler.web.kinds import pattern
from webcrawler.wording import counted


def failing_links(survey: Survey) -> Iterator[tuple[int, Trouble]]:
    """Each is reported where a link or the sitemap enters it, and not again at every redirect."""
    for url_id in survey.destinations.unusual:
        is_linked, is_listed = url_id in survey.linked, url_id in survey.listed
        if not (is_linked or is_listed or url_id in survey.starts):
            continue
        if not (trouble := survey.destinations.trouble(url_id)):
            continue
        if is_listed:
            yield url_id, trouble._replace(detail=f"{trouble.detail}; the sitemap lists it")
        elif is_linked:
            yield url_id, trouble
        elif trouble.kind != Kind.REDIRECT_CHAIN:  # how the user spelled the address is no fault of the site
            yield url_id, trouble._replace(detail=f"{trouble.detail}; it is a start URL")


def untested_links(survey: Survey) -> Iterator[str]:
    destinations = survey.destinations
    for url_id in survey.linked:
        way = destinations.way(url_id)
        if not destinations.is_answered(way[-1]):
            yield survey.crawl.url(url_id)


def broken_anchors(survey: Survey) -> Iterator[Finding]:
    sources: defaultdict[tuple[int, int, str], dict[str, None]] = defaultdict(dict)
    for source, links in survey.fragment_links():
        for identity, fragments in links.items():
            if not (target := survey.url_ids.find(identity)):
                continue
            if (page := survey.destinations.way(target)[-1]) not in survey.content_hashes:
                continue
            has_anchor = partial(survey.has_anchor, page)
            for fragment in fragments:
                if name := missing_anchor(fragment, has_anchor):
                    sources[target, page, name][survey.url(source)] = None
    for (target, page, name), pages in sources.items():
        place = "the page" if page == target else f"redirects to {survey.url(page)}, which"
        url = f"{survey.url(target).partition('#')[0]}#{name}"
        yield Finding(Kind.BROKEN_ANCHOR, url, list(pages), f"{place} has no anchor “{unquote(name)}”")


def invalid_links(survey: Survey) -> Iterator[Finding]:
    for href, pages in survey.invalid_links.items():
        yield Finding(Kind.INVALID_LINK, href, list(map(survey.url, pages)), "not a valid URL")


def traps(survey: Survey) -> Iterator[tuple[int, Trouble]]:
    """One for each pattern, at the first URL that was cut."""
    firsts: dict[str, str] = {}
    counts: defaultdict[str, int] = defaultdict(int)
    for url, _ in survey.crawl.skipped(Reason.TRAP):
        shape = pattern(url)
        firsts.setdefault(shape, url)
        counts[shape] += 1
    for shape, url in firsts.items():
        detail = f"the crawl left out {counted(counts[shape], 'URL')} like {shape}"
        yield survey.url_ids.number(url), Trouble(Kind.TRAP, detail)
