"""The file and line of each finding, where a folder was checked."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache, partial

from webcrawler.reports.audit.findings import Finding, Location
from webcrawler.reports.audit.markup import Markup
from webcrawler.reports.audit.survey import Folder, Survey


def locate(site: Survey, folder: Folder, findings: list[Finding]) -> None:
    """Fill in `locations`. Only a page whose lines the survey lacks is read again."""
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
    file_of = cache(lambda page: (file := folder.file_of(page)) and file.as_posix())
    for finding in findings:
        keys = [finding.url] if finding.check.about_links and not finding.site_wide else finding.at
        finding.locations = [
            Location(file, line)
            for page in _pages(finding)
            if (file := file_of(page))
            for line in sorted({line for key in keys for line in lines.get(page, {}).get(key, ())}) or [1]
        ]


def _pages(finding: Finding) -> list[str]:
    return finding.pages[:1] if finding.site_wide else finding.pages or [finding.url]


def _lines(
    targets: Collection[str], selectors: Mapping[str, list[str]], page: Markup
) -> dict[str, list[int]]:
    """The lines on which the page names each of `targets`, and those of its selectors."""
    lines = page.lines_naming(targets) if targets else {}
    for selector in selectors[page.url]:
        if (element := page.tree.select_one(selector)) and element.source_line:
            lines[selector] = [element.source_line]
    return lines
