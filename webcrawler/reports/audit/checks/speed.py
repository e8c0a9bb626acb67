"""Checks of what makes visitors wait."""

from collections.abc import Iterator

from webcrawler.reports.audit.markup import Fault
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.web.static import is_image
from webcrawler.wording import counted

_MOST_SECONDS = 1.8
_LARGEST_PAGE = 1_000_000
_LARGEST_IMAGE = 500_000
_WORTH_COMPRESSING = 2_000


def _size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1_000_000 else f"{count / 1e3:.0f} kB"


@check(
    Group.SPEED,
    Severity.NOTICE,
    "Slow pages",
    finds=f"a page whose answer took more than {_MOST_SECONDS} s to begin",
    why="Visitors look at a blank screen for that long.",
    fix="Cache the page, or find what the server waits for.",
)
def slow_page(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := site.why_no_server_facts:
        yield NotTested(reason)
        return
    for page in site.pages.values():
        if page.seconds and page.seconds > _MOST_SECONDS:
            cause = f"the answer took more than {_MOST_SECONDS} s"
            yield Fault(page.url, f"the answer took {page.seconds:.1f} s", cause=cause)


@check(
    Group.SPEED,
    Severity.NOTICE,
    "Large pages",
    finds=f"more than {_size(_LARGEST_PAGE)} of HTML, before compression",
    why="Phones take seconds to show it, and search engines read only its start.",
    fix="Split the page, and move inline pictures and data into files.",
)
def large_page(site: Survey) -> Iterator[Fault]:
    for page in site.pages.values():
        if page.size > _LARGEST_PAGE:
            yield Fault(page.url, f"{_size(page.size)} of HTML", cause=f"over {_size(_LARGEST_PAGE)} of HTML")


@check(
    Group.SPEED,
    Severity.NOTICE,
    "Large images",
    finds=f"an image of more than {_size(_LARGEST_IMAGE)} that a page loads. A link to one is no finding",
    why="It holds up the page, and costs visitors their data.",
    fix="Scale it to the size shown, and save it as WebP or AVIF.",
    about_links=True,
)
def large_image(site: Survey) -> Iterator[Fault | NotTested]:
    if "assets" not in site.crawl.options["check"]:
        yield NotTested("the crawl did not request the images, as -a check=assets does")
        return
    if not site.folder and (reason := site.why_no_server_facts):
        yield NotTested(reason)
        return
    unknown = 0
    for url_id in site.loaded:
        end = site.destinations.end(url_id)
        # A browser shows a picture whatever its server calls it.
        is_named_so = is_image(site.url(end)) and site.destinations.works(end)
        if not (is_named_so or site.header(end, b"Content-Type").startswith("image/")):
            continue
        if not (length := site.header(end, b"Content-Length")).isdecimal():
            unknown += 1
        elif int(length) > _LARGEST_IMAGE:
            yield Fault(site.url(url_id), _size(int(length)))
    if unknown:
        yield NotTested(f"{counted(unknown, 'image')} of a size that the server did not tell")


@check(
    Group.SPEED,
    Severity.NOTICE,
    "Uncompressed pages",
    finds=f"a page of more than {_size(_WORTH_COMPRESSING)} that was sent without gzip, Brotli or Zstandard",
    why="It takes several times as long to load.",
    fix="Turn compression on in the server or CDN.",
)
def uncompressed(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := site.why_no_server_facts:
        yield NotTested(reason)
        return
    for url_id, page in site.pages.items():
        # A browser's page is larger than the one that was sent.
        length = site.header(url_id, b"Content-Length")
        size = int(length) if length.isdecimal() else 0 if page.rendered else page.size
        if size > _WORTH_COMPRESSING and site.header(url_id, b"Content-Encoding") in ("", "identity"):
            yield Fault(page.url, f"{_size(size)} sent uncompressed", cause="sent uncompressed")
