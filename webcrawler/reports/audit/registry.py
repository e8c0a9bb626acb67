"""What a check is, and the two ways to write one. The checks themselves are in `checks/`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple, NotRequired, TypedDict, TypeVar, Unpack

from webcrawler.reports.audit.markup import Fault, Inspector, Markup
from webcrawler.reports.audit.survey import Survey


class Group(StrEnum):
    LINKS = "links"
    CONTENT = "content"
    INDEXING = "indexing"
    SECURITY = "security"
    SPEED = "speed"


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"


class NotTested(NamedTuple):
    """A check yields this where the crawl lacks some or all of the facts that it needs."""

    reason: str


Find = Callable[[Survey], Iterable[Fault | NotTested]]
_Find = TypeVar("_Find", bound=Find)
_FindInPage = TypeVar("_FindInPage", bound=Callable[[Markup], Iterable[Fault]])


class _Description(TypedDict):
    finds: str
    why: str
    fix: str
    default: NotRequired[bool]
    about_links: NotRequired[bool]
    about_site: NotRequired[bool]


@dataclass(frozen=True, slots=True)
class Check:
    kind: str  # its function's name
    group: Group
    severity: Severity
    heading: str  # in the plural
    find: Find
    inspectors: tuple[Inspector, ...]  # what it needs from each page's markup
    finds: str  # for the manual's table, in Markdown
    why: str
    fix: str
    default: bool = False  # it runs without `--checks`
    about_links: bool = False  # the finding's URL is a link's target, and the mistake is in its sources
    about_site: bool = False  # its faults make one finding for a site, however few pages have them


REGISTERED: list[Check] = []


def check(
    group: Group,
    severity: Severity,
    heading: str,
    *,
    reads: Iterable[Inspector] = (),
    **description: Unpack[_Description],
) -> Callable[[_Find], _Find]:
    """Register a function that judges the whole crawl. `Survey.readings` has what `reads` made of pages."""

    def register(find: _Find) -> _Find:
        REGISTERED.append(Check(find.__name__, group, severity, heading, find, tuple(reads), **description))
        return find

    return register


def page_check(
    group: Group,
    severity: Severity,
    heading: str,
    *,
    indexed_only: bool = False,
    **description: Unpack[_Description],
) -> Callable[[_FindInPage], _FindInPage]:
    """Register a generator that judges one page by its markup alone. It may run in another process."""

    def register(find_in_page: _FindInPage) -> _FindInPage:
        inspector = partial(_list_faults, find_in_page)

        def find(site: Survey) -> Iterator[Fault]:
            pages = site.indexed_pages if indexed_only else site.pages
            for page, faults in site.readings(inspector).items():
                if page in pages:
                    yield from faults

        REGISTERED.append(
            Check(find_in_page.__name__, group, severity, heading, find, (inspector,), **description)
        )
        return find_in_page

    return register


def _list_faults(find_in_page: Callable[[Markup], Iterable[Fault]], page: Markup) -> list[Fault]:
    return list(dict.fromkeys(find_in_page(page)))
