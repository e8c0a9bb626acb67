"""The file and line of each finding, where a folder was checked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import unquote

import can_ada

from webcrawler.reports.audit.findings import Finding, Location
from webcrawler.reports.audit.markup import Markup
from webcrawler.reports.audit.survey import Folder, Survey
from webcrawler.store.audit import nested_assets
from webcrawler.web import urls
from webcrawler.web.css import css_addresses_with_lines, decode_css

_Lines = dict[str, list[int]]  # of one page, by the URL that they name or the selector of their element


def locate(site: Survey, folder: Folder, findings: list[Finding]) -> None:
    """Fill in `locations`."""
    lines = _lines_of_pages(site, findings)
    loaders = {
        site.url(url_id): loader for loader, ids in nested_assets(site.crawl).items() for url_id in ids
    }
    file_of = cache(lambda url: (file := folder.file_of(url)) and file.as_posix())
    in_style_sheets = (
        _lines_of_style_sheets(site, folder) if any(each.check.about_links for each in findings) else {}
    )

    def in_loaders(url: str) -> list[Location]:
        """What a style sheet or a script loads is named there, and not in the pages that load that."""
        if url in in_style_sheets or url not in loaders:
            return in_style_sheets.get(url, [])
        script = file_of(site.url(loaders[url]))
        return [Location(script, line)] if script and (line := _line_with_name(script, url)) else []

    def locations(finding: Finding) -> Iterator[Location]:
        is_link = finding.check.about_links and not finding.site_wide
        yield from (loading := in_loaders(finding.url) if is_link else [])
        for page in _pages(finding):
            if file := file_of(page):
                known = lines.get(page, {})
                found = {
                    line for key in ([finding.url] if is_link else finding.at) for line in known.get(key, ())
                }
                if not (found or loading):
                    found = {(is_link and _line_with_name(file, finding.url)) or 1}
                yield from (Location(file, line) for line in sorted(found))

    for finding in findings:
        finding.locations = list(locations(finding))


def _pages(finding: Finding) -> list[str]:
    return finding.pages[:1] if finding.site_wide else finding.pages or [finding.url]


def _lines_of_pages(site: Survey, findings: list[Finding]) -> dict[str, _Lines]:
    """By URL. Only a page whose lines the survey lacks is read again."""
    lines = {site.url(page): found for page, found in site.readings(site.lines_of_suspects).items()}
    unknown = [
        each for each in findings if each.at or (each.check.about_links and each.url not in site.suspects)
    ]
    targets = {finding.url for finding in unknown if finding.check.about_links}
    targets |= {target.partition("#")[0] for target in targets}
    selectors: defaultdict[str, list[str]] = defaultdict(list)
    for finding in unknown:
        for page in _pages(finding):
            selectors[page] += finding.at
    pages = [page.url_id for page in site.summaries.values() if page.url in selectors]
    for page_id, found in site.read_again(pages, partial(_lines, targets, selectors)):
        lines.setdefault(site.url(page_id), {}).update(found)
    return lines


def _lines(targets: Collection[str], selectors: Mapping[str, list[str]], page: Markup) -> _Lines:
    lines = page.lines_naming(targets) if targets else {}
    for selector in selectors[page.url]:
        if (element := page.tree.select_one(selector)) and element.source_line:
            lines[selector] = [element.source_line]
    return lines


def _lines_of_style_sheets(site: Survey, folder: Folder) -> dict[str, list[Location]]:
    """By the URL that they load."""
    found: defaultdict[str, dict[Location, None]] = defaultdict(dict)
    for url in sorted(map(site.url, map(site.destinations.end, site.loaded))):
        if not ((file := folder.file_of(url)) and file.suffix.lower() == ".css"):
            continue
        with suppress(OSError):
            for address, line in css_addresses_with_lines(decode_css(file.read_bytes(), "")):
                if identity := site.identity(urls.resolve(address, can_ada.parse(url))):
                    found[identity][Location(file.as_posix(), line)] = None
    return {url: list(places) for url, places in found.items()}


def _line_with_name(file: str, url: str) -> int | None:
    """The first that has the URL's last segment: for an address in a script, a refresh and the like."""
    name = url.partition("#")[0].partition("?")[0].rstrip("/").rpartition("/")[2]
    with suppress(OSError):
        text = Path(file).read_bytes()
        for spelling in name, unquote(name):
            if found := re.search(rb"(?<![\w.%%-])%b(?![\w.-])" % re.escape(spelling.encode()), text):
                return text.count(b"\n", 0, found.start()) + 1
    return None
