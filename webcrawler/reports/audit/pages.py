"""Findings about pages: orphans, duplicates and titles."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from webcrawler.reports.audit.destinations import Trouble
from webcrawler.reports.audit.findings import Kind
from webcrawler.reports.audit.remarks import one_and_others
from webcrawler.reports.audit.survey import Survey
from webcrawler.store.audit import Head, heads
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.scope import site_of
from webcrawler.wording import counted

_UNREAD_PAGES = (Reason.ROBOTS, Reason.NOFOLLOW, Reason.DENIED)
_LONGEST_QUOTE = 200


def orphans(survey: Survey) -> Iterator[tuple[int, Trouble]]:
    if not (survey.crawl.fin and survey.listed):
        return
    destinations = survey.destinations
    reached = {destinations.way(url_id)[-1] for url_id in survey.linked | survey.starts}
    canonicals = [head.canonical for head in heads(survey.crawl) if head.url_id in reached]
    reached.update(filter(None, map(survey.url_ids.find, filter(None, canonicals))))
    trouble = Trouble(Kind.ORPHAN, f"the sitemap lists it, and no page links to it{_doubts(survey)}")
    for url_id in survey.listed:
        end = destinations.way(url_id)[-1]
        if end not in reached and destinations.works(end):
            yield url_id, trouble


def _doubts(survey: Survey) -> str:
    """The pages whose links were never seen."""
    answers = survey.destinations.unusual.items()
    failed = sum(
        survey.is_page(url_id) and answer.status not in (404, 410) and not survey.destinations.works(url_id)
        for url_id, answer in answers
        if not answer.redirect_id
    )
    skipped = sum(count for reason, count in survey.crawl.skip_counts() if reason in _UNREAD_PAGES)
    counts = {"failed page": failed, "unrendered page": len(survey.unrendered), "skipped page": skipped}
    doubts = " or ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"; {doubts} could hide a link" if doubts else ""


def titles_and_duplicates(survey: Survey, is_ignored: Callable[[str], bool]) -> Iterator[tuple[int, Trouble]]:
    """An ignored page is no other's duplicate. Nor is a page of another site, or a script's route."""
    same_title, same_content = _Groups(), _Groups()
    for head in heads(survey.crawl):
        if head.url_id not in survey.content_hashes or is_ignored(head.url):
            continue
        if not head.title:
            yield head.url_id, Trouble(Kind.MISSING_TITLE, "the page has no title")
        if not (head.noindex or head.canonical not in (None, head.url) or urls.route(head.url)):
            same_title.add(head, head.title)
            same_content.add(head, survey.content_hashes[head.url_id])
    for page, _, others in same_content.duplicates(survey):
        yield page, Trouble(Kind.DUPLICATE_CONTENT, f"the same text as {others}")
    for page, title, others in same_title.duplicates(survey):
        yield page, Trouble(Kind.DUPLICATE_TITLE, f"“{str(title)[:_LONGEST_QUOTE]}”, as on {others}")


class _Groups:
    def __init__(self) -> None:
        self._pages: defaultdict[tuple[Hashable, Hashable], list[int]] = defaultdict(list)

    def add(self, head: Head, value: Hashable) -> None:
        if value:
            self._pages[site_of(urls.origin(head.url)), value].append(head.url_id)

    def duplicates(self, survey: Survey) -> Iterator[tuple[int, Hashable, str]]:
        """Each page that shares its value, with that value and a few words for the other pages."""
        for (_, value), pages in self._pages.items():
            if len(pages) > 1:
                first, second = pages[:2]
                for page in pages:
                    other = second if page == first else first
                    yield page, value, one_and_others(survey.url(other), len(pages) - 2)
