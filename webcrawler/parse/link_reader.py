"""Where one response leads: its links, its canonical page, and a refresh or a script that moves on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import add, itemgetter

import can_ada
from turbohtml import Element

from webcrawler.parse.links import LinkResolver, ResolvedLink, with_own_route
from webcrawler.parse.options import ParseOptions
from webcrawler.parse.source import Source
from webcrawler.records import Parsed
from webcrawler.web import directives, urls
from webcrawler.web.document import Document, link_labels
from webcrawler.web.hazards import Hazard, link_hazard
from webcrawler.web.script_redirects import ScriptRedirect
from webcrawler.web.text import page_text

# A slower refresh is for reading the page first, so it is an ordinary link.
_REDIRECT_SECONDS = 1
# A page with more text than a notice stays a page, whatever its script does.
_LONGEST_NOTICE = 500


class LinkReader:
    def __init__(self, options: ParseOptions) -> None:
        self._options = options
        self._resolver = LinkResolver(options.ignore_params)

    def canonical(self, source: Source) -> str | None:
        if source.document and (href := source.document.canonical) is not None:
            link = self._resolver.link(source.document.resolve(href))
        elif (href := directives.canonical_in_link_header(source.headers.get("link", ()))) is not None:
            link = self._resolver.link(urls.resolve(href, can_ada.parse(source.fetched.url)))
        else:
            return None
        return link.identity if link else None

    def read(self, parsed: Parsed, source: Source, move: ScriptRedirect | None, *, follow: bool) -> None:
        page, document = parsed.page, source.document
        refresh, is_redirect = self._refresh(source)
        if move and not refresh:
            refresh, is_redirect = self._script_redirect(source, move)
        if refresh and is_redirect:
            page.redirect, parsed.location = refresh.identity, refresh.url
            self.list_in(parsed, [refresh])
            return
        resolved, endings = self._resolve(source, document.hrefs() if document else [])
        # Links without an element come first, which lets reports pair the rest with their elements.
        unnamed = list(filter(None, [refresh, *self._unnamed_links(source, resolved)]))
        self.list_in(parsed, [*unnamed, *resolved], [*[""] * len(unnamed), *endings])
        if self._options.obey_nofollow and not (follow or source.hints.is_signed_in):
            parsed.nofollow = set(page.links)
        elif self._options.obey_nofollow and document and (hrefs := document.nofollow_hrefs()):
            marked, in_all = (
                Counter(_identities(self._resolve(source, hrefs)[0])),
                Counter(_identities(resolved)),
            )
            parsed.nofollow = {identity for identity, times in marked.items() if times >= in_all[identity]}
        if self._options.find_signouts and document:
            pairs = zip(document.links(), resolved, strict=True)
            _note_hazards(parsed, [(element, link.identity) for (element, _), link in pairs if link])

    def _resolve(self, source: Source, hrefs: list[str]) -> tuple[list[ResolvedLink | None], Sequence[str]]:
        """The link that each of the document's `hrefs` makes, and the rest of its URL."""
        if not (document := source.document):
            return [], ()
        if "rendered" not in source.fetched.flags:
            return self._resolver.resolve_apart(document, hrefs)
        url, anchors = source.fetched.url, source.hints.route_anchors
        links = [
            link and with_own_route(link, url, anchors) for link in self._resolver.resolve(document, hrefs)
        ]
        return links, [""] * len(links)

    def _refresh(self, source: Source) -> tuple[ResolvedLink | None, bool]:
        """The other page that this one refreshes to, and whether that is soon enough to be a redirect."""
        url, document = source.fetched.url, source.document
        # A header is read before the page, so `<base>` does not apply to it.
        if refresh := directives.first_refresh(source.headers.get("refresh", ())):
            link = self._resolver.link(urls.resolve(refresh.href, can_ada.parse(url)))
        elif document and (refresh := directives.first_refresh(document.refreshes)):
            link = self._resolver.link(document.resolve(refresh.href))
        else:
            return None, False
        if not refresh.href or not link or link.identity == url.partition("#")[0]:
            return None, False
        return link, refresh.seconds <= _REDIRECT_SECONDS

    def _script_redirect(self, source: Source, move: ScriptRedirect) -> tuple[ResolvedLink | None, bool]:
        """The same for a script's move. A browser that rendered the page has made it already, if at all."""
        document = source.document
        if not document or "rendered" in source.fetched.flags:
            return None, False
        link = self._resolver.link(document.resolve(move.href)) if move.href else None
        if not link or link.identity == source.fetched.url.partition("#")[0]:
            return None, False
        return link, move.seconds <= _REDIRECT_SECONDS and is_notice(document)

    def _unnamed_links(self, source: Source, named: Sequence[ResolvedLink | None]) -> list[ResolvedLink]:
        """The next pages and translations that only a `<link>` or a Link header names."""
        url, document = source.fetched.url, source.document
        in_header = directives.related_pages_in_link_header(source.headers.get("link", ()))
        related = [self._resolver.link(urls.resolve(href, can_ada.parse(url))) for href in in_header]
        if document and (hrefs := document.related_pages):
            related += self._resolver.resolve(document, hrefs)
        if not related:
            return []
        known = {url, *_identities(named)}
        return list({link.identity: link for link in related if link and link.identity not in known}.values())

    def list_in(
        self, parsed: Parsed, links: Sequence[ResolvedLink | None], endings: Sequence[str] = ("",)
    ) -> None:
        identities = list(_identities(links))
        positions = dict(zip(dict.fromkeys(identities), count()))
        parsed.page.links, parsed.link_order = list(positions), list(map(positions.__getitem__, identities))
        if self._options.list_found:
            found = map(add, map(itemgetter(0), filter(None, links)), compress(endings, links))
            parsed.found = "\n----> ".join(["", *found])


def _identities(links: Iterable[ResolvedLink | None]) -> Iterator[str]:
    return map(itemgetter(1), filter(None, links))


def is_notice(document: Document) -> bool:
    return len(page_text(document.base.href, *document.source)) <= _LONGEST_NOTICE


def _note_hazards(parsed: Parsed, links: list[tuple[Element, str]]) -> None:
    judged = [(link_hazard(element, link_labels(element)), identity) for element, identity in links]
    if any(map(itemgetter(0), judged)):
        found = {
            kind: {identity for hazard, identity in judged if hazard is kind} for kind in (None, *Hazard)
        }
        parsed.signouts, parsed.unsafe = found[Hazard.SIGNOUT], found[Hazard.UNSAFE]
        parsed.unsafe_method = found[Hazard.UNSAFE_METHOD] - found[None]
