"""Checks of what pages tell search engines: canonical URLs, translations and structured data."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import can_ada
import orjson

from webcrawler.reports.audit.markup import Fault, Markup, quoted
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check, page_check
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import header_alternates, listed_translations
from webcrawler.web import media, urls
from webcrawler.web.alternates import Alternate, alternates
from webcrawler.wording import counted

# Old templates hide a script's text from XML or from old browsers, and search engines see through that.
_WRAPPER = re.compile(
    r"\A\s*(?:(?://|/\*)\s*)?<!(?:\[CDATA\[|--)(?:\s*\*/)?|(?://|/\*)?\s?(?:\]\]|--)>(?:\s?\*/)?\Z"
)


class _Declared(NamedTuple):
    href: str
    target: str | None  # None where `href` is no web address
    language: str | None  # None for a canonical link
    at: str
    in_sitemap: bool = False


def _declared_in_markup(page: Markup) -> list[_Declared]:
    return [
        _Declared(href, page.identity(href), language, element.css_path() if element else "")
        for href, language, element in alternates(page.document)
    ]


def _declared(site: Survey, *, canonical: bool) -> dict[int, list[_Declared]]:
    """By page: its canonical links, or else its hreflang links, from markup, headers and sitemaps."""
    found = defaultdict(list, site.readings(_declared_in_markup))

    def add(page: int, named: list[Alternate], *, in_sitemap: bool) -> None:
        base, links = can_ada.parse(site.url(page)), list(found[page])
        for href, language, _ in named:
            target = site.identity(urls.resolve(href, base))
            links.append(_Declared(href, target, language, "", in_sitemap))
        found[page] = links

    for page, named in header_alternates(site.crawl):
        add(page, named, in_sitemap=False)
    for listed, named in () if canonical else listed_translations(site.crawl):
        add(site.destinations.way(listed)[0], named, in_sitemap=True)
    wanted = {page: [each for each in found[page] if (each.language is None) == canonical] for page in found}
    return {page: links for page, links in wanted.items() if links}


def _requested(site: Survey, url: str) -> int | None:
    url_id = site.url_ids.find(url)
    return url_id if url_id and site.destinations.is_answered(url_id) else None


def _untested(site: Survey, targets: set[str]) -> Iterator[NotTested]:
    if count := sum(not site.is_ignored(url) for url in targets):
        yield NotTested(f"{counted(count, 'target')} that the crawl did not request")


@check(
    Group.INDEXING,
    Severity.WARNING,
    "Bad canonical URLs",
    reads=[_declared_in_markup],
    finds="a page with several canonical URLs, or with one that is invalid or broken, redirects, "
    "is `noindex`, or names yet another",
    why="Search engines ignore it, or drop the page in favour of one that they cannot list.",
    fix="Name one address, of a page that answers 200 and is its own canonical.",
)
def bad_canonical(site: Survey) -> Iterator[Fault | NotTested]:
    untested = set()
    for page, links in _declared(site, canonical=True).items():
        if page not in site.pages:
            continue
        url, (href, target, _, at, _) = site.url(page), links[0]
        if len(targets := list(dict.fromkeys(link.target or link.href for link in links))) > 1:
            yield Fault(url, f"several canonical URLs: {', '.join(targets)}", at, "several canonical URLs")
        elif not target:
            cause = "the canonical URL is no web address"
            yield Fault(url, f"the canonical URL {quoted(href)} is no web address", at, cause)
        elif not (target_id := _requested(site, target)):
            untested.add(target)
        elif site.destinations.way(target_id) != [page] and (flaw := site.why_not_indexed(target_id)):
            yield Fault(url, f"the canonical URL {target} {flaw[0]}", at, f"the canonical URL {flaw[1]}")
    yield from _untested(site, untested)


@check(
    Group.INDEXING,
    Severity.WARNING,
    "Bad hreflang links",
    reads=[_declared_in_markup],
    finds="a page with an `hreflang`, in its head, its headers or the sitemap, that is no language code, "
    "whose target is invalid, broken or redirects, or whose target does not name the page in return",
    why="Search engines ignore the pair, and may show visitors the wrong language.",
    fix="Let every translation list all the others, with codes such as `de` or `en-GB`.",
)
def bad_hreflang(site: Survey) -> Iterator[Fault | NotTested]:
    declared, untested = _declared(site, canonical=False), set()
    named = {
        page: {site.destinations.end(site.url_ids.find(link.target or "") or 0) for link in links}
        for page, links in declared.items()
    }
    for page, links in declared.items():
        url = site.url(page)
        for href, target, language, at, in_sitemap in links if page in site.pages else ():
            label = f"hreflang {quoted(language or '')}{' in the sitemap' * in_sitemap}"
            if not _is_language(language or ""):
                yield Fault(url, f"{label} is no language code", at)
            if not target:
                yield Fault(url, f"{label} names {quoted(href)}, which is no web address", at)
            elif not (target_id := _requested(site, target)):
                untested.add(target)
            elif (end := site.destinations.end(target_id)) != page and (
                flaw := site.why_not_indexed(target_id)
            ):
                # The default may be a page that sends each visitor on to their own language.
                if (language or "").lower() != "x-default" or not site.destinations.works(end):
                    yield Fault(url, f"{label} names {target}, which {flaw[0]}", at, f"{label} {flaw[1]}")
            elif end not in site.readable:
                untested.add(target)
            elif end != page and page in site.indexed_pages and page not in named.get(end, ()):
                cause = f"the page for {label} does not link back"
                yield Fault(url, f"{label} names {target}, which does not link back", at, cause)
    yield from _untested(site, untested)


@cache
def _is_language(code: str) -> bool:
    from language_tags import tags  # type: ignore[import-untyped]

    if code.lower() == "x-default":
        return True
    if not re.fullmatch(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{2,8})*", code):
        return False
    # The registry's deprecated codes, such as `iw`, are errors to the library and still understood.
    tag = tags.tag(code)
    return all(
        error.code in (tag.ERR_DEPRECATED, tag.ERR_SUBTAG_DEPRECATED, tag.ERR_SUPPRESS_SCRIPT)
        for error in tag.errors
    )


@page_check(
    Group.INDEXING,
    Severity.WARNING,
    "Bad structured data",
    finds="a page with JSON-LD that is not JSON, or that lacks `@context` or `@type`",
    why="Search engines drop the whole block, and with it the page's rich result.",
    fix="Write the block with a JSON library, and give each item its `@context` and `@type`.",
)
def bad_structured_data(page: Markup) -> Iterator[Fault]:
    for script in page.tagged("script"):
        if not (kind := script.attr("type")) or media.parse_content_type(kind)[0] != "application/ld+json":
            continue
        if not (text := _WRAPPER.sub("", script.text.strip()).strip()):
            continue
        try:
            data = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            detail = f"JSON-LD is not JSON: {error.msg}, in its line {error.lineno}"
            yield page.fault(detail, script)._replace(cause="JSON-LD is not JSON")
            continue
        for item in data if isinstance(data, list) else [data]:
            if lack := _lack(item):
                yield page.fault(f"JSON-LD has an item {lack}", script)


def _lack(item: object) -> str | None:
    if not isinstance(item, dict):
        return "that is no object"
    if "@context" not in item:
        return "without @context"
    nodes = item.get("@graph", item)
    # An item with only an @id adds to one that is typed elsewhere, and a context may rename `@type`.
    typed = (
        isinstance(each, dict) and each.keys() & {"@type", "type", "@id"}
        for each in (nodes if isinstance(nodes, list) else [nodes])
    )
    return None if all(typed) else "without @type"
