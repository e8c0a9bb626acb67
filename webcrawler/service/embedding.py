"""Putting a crawl's stored styles, fonts and pictures into a viewed page, as `data:` URLs.

The page is sandboxed as another site's, so it could not ask the service for them.
"""

from base64 import b64encode
from functools import partial

import can_ada

from webcrawler.service.cache import cached_by_state
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.responses import StoredFiles, read_body
from webcrawler.web import media, urls
from webcrawler.web.assets import rewrite_assets
from webcrawler.web.css import decode_css, rewrite_css
from webcrawler.web.document import Document

_MOST_BYTES = 24 << 20  # in one page
_DEEPEST_IMPORT = 5
_NOT_SHOWN = "script, link:not([rel~=stylesheet i]), video source, audio"

_files_of = cached_by_state(most=4)(StoredFiles)


def embed_assets(crawl: StoredCrawl, document: Document) -> None:
    """What was not stored, or does not fit, keeps its address, which the viewer's policy then blocks."""
    files, room = _files_of(crawl), _MOST_BYTES

    def embedded(url: str | None, importers: tuple[str, ...] = ()) -> str | None:
        nonlocal room
        if room <= 0 or not (url and urls.is_web(url) and (file := files.find(url))) or file.url in importers:
            return None
        body = read_body(crawl, file.body_id)
        if len(body) > room:
            return None
        room -= len(body)
        media_type = media.parse_content_type(file.content_type)[0] or "application/octet-stream"
        if media.is_style_sheet(file.url, file.content_type):
            resolve = partial(urls.resolve, base=can_ada.parse(file.url))
            inside = (*importers, file.url)
            css = decode_css(body, file.content_type)
            if len(inside) < _DEEPEST_IMPORT:
                css = rewrite_css(css, lambda address: embedded(resolve(address), inside))
            body, media_type = css.encode(errors="replace"), "text/css;charset=utf-8"
        return f"data:{media_type};base64,{b64encode(body).decode()}{''.join(url.partition('#')[1:])}"

    document.tree.remove(_NOT_SHOWN)
    rewrite_assets(document.tree, lambda address: embedded(document.resolve(address)))
