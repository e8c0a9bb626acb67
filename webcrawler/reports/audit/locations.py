"""The file and line of each finding, where a folder was checked."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import chain

from webcrawler.parse.links import LinkResolver
from webcrawler.reports.audit.findings import Finding, Location
from webcrawler.reports.audit.markup import Markup
from webcrawler.reports.audit.survey import Folder, Survey
from webcrawler.store.contents import StoredPage
from webcrawler.web.document import Document
from webcrawler.workers.rereading import reread


def locate(site: Survey, folder: Folder, findings: list[Finding]) -> None:
    """Fill in `locations`. Only the pages with a finding are parsed again, this time with their lines."""
    targets = {finding.url for finding in findings if finding.check.about_links}
    targets |= {target.partition("#")[0] for target in targets}
    selectors: defaultdict[str, list[str]] = defaultdict(list)
    for finding in findings:
        for page in _pages(finding) if finding.at or finding.check.about_links else ():
            selectors[page] += finding.at
    pages = [page for page in site.summaries.values() if page.url in selectors]
    readings = reread(
        site.crawl,
        [page.content_id for page in pages],
        partial(_lines, targets, selectors, LinkResolver(site.crawl.options["ignore_params"])),
    )
    lines = {page.url: found or {} for page, found in zip(pages, readings, strict=True)}
    for finding in findings:
        finding.locations = list(_locations(folder, finding, lines))


def _pages(finding: Finding) -> list[str]:
    return finding.pages[:1] if finding.site_wide else finding.pages or [finding.url]


def _locations(
    folder: Folder, finding: Finding, lines: dict[str, dict[str, list[int]]]
) -> Iterator[Location]:
    keys = [finding.url] if finding.check.about_links and not finding.site_wide else finding.at
    for page in _pages(finding):
        if file := folder.file_of(page):
            found = (lines.get(page, {}).get(key, ()) for key in keys)
            yield from (Location(file.as_posix(), line) for line in sorted({*chain(*found)}) or [1])


def _lines(
    targets: Collection[str], selectors: Mapping[str, list[str]], resolver: LinkResolver, page: StoredPage
) -> dict[str, list[int]]:
    """The lines on which the page names each of `targets`, and those of its selectors."""
    markup = Markup(page.url, Document(*page, positions=True), resolver)
    lines = defaultdict(list)
    for selector in selectors[page.url]:
        if (element := markup.tree.select_one(selector)) and element.source_line:
            lines[selector].append(element.source_line)
    references = list(markup.references()) if targets else []
    links = markup.resolver.resolve(markup.document, [href for _, href in references])
    for (element, href), link in zip(references, links, strict=True):
        if link and link.identity not in targets:
            continue
        anchor = link.url.partition("#")[2].partition(":~:")[0] if link else ""
        for name in (link.identity, f"{link.identity}#{anchor}") if link else (href,):
            if name in targets and element.source_line:
                lines[name].append(element.source_line)
    return lines
