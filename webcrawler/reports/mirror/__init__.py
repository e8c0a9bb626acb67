"""A copy of the site that a browser opens from a folder, with no network."""

from collections.abc import Iterator

from webcrawler.reports.mirror.names import file_names
from webcrawler.reports.mirror.rewriting import Rewriter, forwarding_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.responses import StoredResponse, read_body, responses
from webcrawler.web import media, urls
from webcrawler.web.redirects import end_of_redirects
from webcrawler.web.text import decode_plain
from webcrawler.workers.rereading import reread


def mirror_files(crawl: StoredCrawl) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content, one at a time."""
    kept: dict[str, StoredResponse] = {}
    media_types: dict[str, str | None] = {}
    redirects: dict[str, str] = {}
    moved_pages = []
    for response in responses(crawl):
        if response.redirect:
            redirects[response.url] = response.redirect
            moved_pages += [response.url] if response.content_id else []
        elif response.is_ok and (response.page_body_id or response.body_id) and response.url not in kept:
            kept[response.url], media_types[response.url] = response, _media_type(response)
    paths = file_names(dict.fromkeys(moved_pages, "text/html") | media_types)
    targets = {url: end_of_redirects(url, redirects) for url in redirects if url not in kept}
    rendered = {url for url, response in kept.items() if response.rendered}
    rewriter = Rewriter(paths, targets, rendered, crawl.options.get("ignore_params") or ())

    pages = {
        url: response.content_id
        for url, response in kept.items()
        if response.content_id and response.page_body_id and media_types[url] == "text/html"
    }
    for url, page in zip(pages, reread(crawl, pages.values(), rewriter.page), strict=True):
        yield paths[url], page or b""
    for url, response in kept.items():
        if url not in pages and response.body_id:
            yield paths[url], _file(response, read_body(crawl, response.body_id), rewriter)
    for url in moved_pages:
        if url not in kept and targets[url] not in redirects:  # a loop leads nowhere
            address = rewriter.address(targets[url], paths[url].rpartition("/")[0])
            yield paths[url], forwarding_page(address or targets[url])
    starts = (rewriter.address(crawl.url(url_id), "") or "" for url_id in crawl.start_ids())
    if start := next((address for address in starts if not urls.is_web(address)), None):
        yield "index.html", forwarding_page(start)


def _media_type(response: StoredResponse) -> str | None:
    if response.rendered:
        return "text/html"
    if media.is_style_sheet(response.url, response.content_type):
        return "text/css"
    media_type = response.media_type or media.parse_content_type(response.content_type)[0]
    return "text/html" if media_type in media.HTML_TYPES else media_type


def _file(response: StoredResponse, body: bytes, rewriter: Rewriter) -> bytes:
    if media.is_style_sheet(response.url, response.content_type):
        return rewriter.style_sheet(response.url, body, response.content_type)
    if response.media_type == "text/plain" and not body.isascii():
        # Without its header, only a byte order mark tells a browser the encoding.
        return decode_plain(body, response.content_type).encode("utf-8-sig")
    return body
