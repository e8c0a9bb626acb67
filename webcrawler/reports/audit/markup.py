"""What the audit needs from one page's markup, from a single parse."""

from collections.abc import Collection
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from webcrawler.parse.links import LinkResolver
from webcrawler.reports.rereading import document_of
from webcrawler.store.contents import StoredPage
from webcrawler.web import urls
from webcrawler.web.anchors import anchor_names, is_control, missing_anchor
from webcrawler.web.assets import assets
from webcrawler.web.document import Document
from webcrawler.web.shells import is_shell
from webcrawler.web.text import HIDDEN

Fragments = dict[str, list[str]]  # by the identity of the page that they point into


class Markup(NamedTuple):
    anchors: list[str]
    fragments: Fragments  # all but those that are seen to work within this page
    invalid_hrefs: list[str]
    assets: list[str]
    is_shell: bool
    content_hash: int  # of its text and pictures; 0 where it has no text


class MarkupReader:
    def __init__(self, ignore_params: Collection[str], *, with_assets: bool) -> None:
        self._ignore_params = ignore_params
        self._resolver = LinkResolver(ignore_params)
        self._with_assets = with_assets

    def __call__(self, page: StoredPage) -> Markup | None:
        if not (document := document_of(page)):
            return None
        anchors = anchor_names(document)
        hrefs = dict.fromkeys([href for _, href in document.links()])
        fragments = self._fragments(document, [href for href in hrefs if "#" in href])
        if own := fragments.pop(page.url.partition("#")[0], None):
            fragments[page.url] = _leading_nowhere(document, own, set(anchors))
        # Only an href that names a scheme or a host can be invalid.
        absolute = [href for href in hrefs if ":" in href or "//" in href or "\\" in href]
        invalid = [href for href in absolute if document.resolve(href) is None]
        loaded = assets(document) if self._with_assets else []
        return Markup(
            anchors,
            fragments,
            invalid,
            assets=[urls.identity(url, self._ignore_params) for url in loaded],
            is_shell=is_shell(document.tree),
            content_hash=_content_hash(document),
        )

    def _fragments(self, document: Document, hrefs: list[str]) -> Fragments:
        by_address: Fragments = {}
        for href in hrefs:
            address, _, fragment = href.partition("#")
            by_address.setdefault(address, []).append(fragment)
        links = self._resolver.resolve(document, [f"{address}#" for address in by_address])
        found: Fragments = {}
        for link, fragments in zip(links, by_address.values(), strict=True):
            if link:
                found.setdefault(link.identity, []).extend(fragments)
        return found


def _leading_nowhere(document: Document, fragments: list[str], anchors: set[str]) -> list[str]:
    """Those of a page's links into itself that find no anchor, and are no script's buttons."""
    if not (missing := [each for each in fragments if missing_anchor(each, anchors.__contains__)]):
        return []
    plain = {href.partition("#")[2] for link, href in document.links() if not is_control(link)}
    return [fragment for fragment in missing if fragment in plain]


def _content_hash(document: Document) -> int:
    """This takes the tree apart. It is `visible_text` without the costly search for where blocks end."""
    if (root := document.tree.root) is None:
        return 0
    root.remove(HIDDEN)
    text = " ".join(root.stripped_strings)
    return xxh3_64_intdigest("\n".join([text, *document.pictures()]).encode()) if text else 0
