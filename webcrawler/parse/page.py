"""Parsing one response: its head, links, keywords and stored body, from a single tree."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import add, itemgetter
from typing import NamedTuple

import can_ada
import frostwork
from turbohtml import Element

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.items import Page
from webcrawler.parse.links import LinkResolver, ResolvedLink, with_own_route
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.records import Capture, Fetched, Parsed
from webcrawler.store import bodies
from webcrawler.web import directives, fingerprints, formats, media, sign_in, urls
from webcrawler.web.assets import assets, assets_of_file
from webcrawler.web.document import Document, link_labels
from webcrawler.web.hazards import Hazard, link_hazard
from webcrawler.web.heads import header_texts, referrer_policy
from webcrawler.web.keywords import KeywordMatcher
from webcrawler.web.redirects import redirect_target
from webcrawler.web.script_redirects import ScriptRedirect, script_redirect
from webcrawler.web.selectors import FieldSelectors
from webcrawler.web.shells import is_shell
from webcrawler.web.text import page_text, visible_text

# A slower refresh is for reading the page first, so it is an ordinary link.
_REDIRECT_SECONDS = 1
# A page with more text than a notice stays a page, whatever its script does.
_LONGEST_NOTICE = 500
_LAST_TAG = re.compile(rb"</html\s*>(?:\s|<!--[^<>]*-->)*+", re.IGNORECASE)
_HEADERS_THAT_SHAPE_A_PAGE = (b"Content-Type", b"Link", b"Location", b"Refresh", b"X-Robots-Tag")


class _Source(NamedTuple):
    """One response, opened."""

    fetched: Fetched
    hints: Hints
    headers: dict[str, list[str]]  # those that shape a page, by their names in lower case
    content_type: str
    document: Document | None


class Parser:
    """Call it with a response. What it keeps between calls is only for speed."""

    def __init__(self, options: ParseOptions) -> None:
        self._options = options
        self._resolver = LinkResolver(options.ignore_params)
        self._packer = bodies.Packer()
        self._selectors = FieldSelectors(options.select) if options.select else None
        self._matcher = (
            KeywordMatcher(options.keywords, whole_words=options.whole_words) if options.keywords else None
        )

    def __call__(self, fetched: Fetched, hints: Hints) -> Parsed:
        page = Page(fetched.url, fetched.status, size=_size(fetched), rendered="rendered" in fetched.flags)
        parsed = Parsed(page, Capture(fetched.head))
        parsed.referrer_policy = referrer_policy(fetched.headers)
        try:
            self._parse(parsed, fetched, hints)
        except FetchError as error:
            parsed.fail(error.code, str(error))
        except Exception as error:
            parsed.fail(ErrorCode.UNREADABLE, f"the page could not be read: {type(error).__name__}")
        if not (parsed.capture.digest or hints.is_asset) and self._keeps_as_served(fetched):
            parsed.capture.packed_served_body = self._packer.pack(fetched.body)
        return parsed

    def _keeps_as_served(self, fetched: Fetched) -> bool:
        """Whether to keep, for an archive, an answer that has no page's body."""
        if not fetched.body or "body_dropped" in fetched.flags:
            return False
        if fetched.status < 300:
            return self._options.keep_files
        return not self._options.find_signouts  # an error page may quote the request's credentials

    def _parse(self, parsed: Parsed, fetched: Fetched, hints: Hints) -> None:
        page, headers = (
            parsed.page,
            {
                name.lower().decode(): header_texts(fetched.headers, name)
                for name in _HEADERS_THAT_SHAPE_A_PAGE
                if name in fetched.headers
            },
        )
        content_type = ", ".join(headers.get("content-type", ()))
        if hints.is_asset:
            parsed.assets = self._distinct(assets_of_file(fetched.url, fetched.body, content_type))
            return
        page.content_type = media.media_type(content_type, fetched.body)
        if target := redirect_target(fetched.url, fetched.status, fetched.headers):
            page.redirect = urls.identity(target, self._options.ignore_params) + _kept_route(page.url, target)
            parsed.location = target
            self._list_links(parsed, [ResolvedLink(target, page.redirect)])
            return
        if format := self._document_format(fetched, content_type):
            self._parse_document(parsed, _Source(fetched, hints, headers, content_type, None), format)
            return
        is_html = page.content_type in media.HTML_TYPES
        positions = self._selectors is not None
        document = Document(page.url, fetched.body, content_type, positions=positions) if is_html else None
        source = _Source(fetched, hints, headers, content_type, document)
        robots = self._read_head(page, source)
        if self._options.find_signouts and document:
            parsed.sign_in_prompt = sign_in.prompt(document)
        # An error page's relative links lead to more error pages, without end.
        if fetched.status >= 400 or page.content_type not in media.READABLE_TYPES | {None}:
            return
        move = script_redirect(document) if document else None
        self._read_links(parsed, source, move, follow="nofollow" not in robots)
        if fetched.status >= 300 or page.content_type is None:
            return
        if hints.may_be_shell and document and not page.redirect:
            # The server never sees a route, so what it sends for one is a shell, whatever is in it.
            is_route = "#" in page.url and not page.rendered
            # Only running a notice's script may tell where it leaves for.
            moves_out_of_sight = move is not None and move.href is None and _is_notice(document)
            parsed.is_shell = is_route or moves_out_of_sight or is_shell(document.tree)
        if self._options.find_assets and document:
            parsed.assets = self._distinct(assets(document))
        if hints.queries and page.content_type == "text/html" and _reads_alike_for_scrapy(source):
            values = frostwork.extract(fetched.body, hints.queries, "utf-8")
            parsed.answers = dict(zip(hints.queries, values, strict=True))
        self._read_content(parsed, source)

    def _distinct(self, found: list[str]) -> list[str]:
        return list(dict.fromkeys(urls.identity(url, self._options.ignore_params) for url in found))

    def _document_format(self, fetched: Fetched, content_type: str) -> str | None:
        if not self._options.read_documents or fetched.status >= 300 or "body_dropped" in fetched.flags:
            return None
        return formats.document_format(fetched.url, media.parse_content_type(content_type)[0], fetched.body)

    def _parse_document(self, parsed: Parsed, served: _Source, format: str) -> None:
        """The page's body is the document as HTML, and the file is its body as served."""
        from webcrawler.parse import documents  # its libraries are slow to import

        page, fetched = parsed.page, served.fetched
        page.content_type = formats.DOCUMENT_TYPES[format]
        html, has_text = documents.convert(page.url, fetched.body, format)
        source = _Source(
            fetched._replace(body=html),
            served.hints._replace(served_body=fetched.body),
            served.headers | {"content-type": [documents.CONTENT_TYPE]},
            documents.CONTENT_TYPE,
            Document(page.url, html, documents.CONTENT_TYPE, positions=self._selectors is not None),
        )
        self._read_links(parsed, source, None, follow="nofollow" not in self._read_head(page, source))
        self._read_content(parsed, source)
        if not has_text:
            parsed.fail(ErrorCode.NO_TEXT, "the document has no text: it may be a scan")

    def _read_content(self, parsed: Parsed, source: _Source) -> None:
        needs_text = bool(self._matcher) or source.hints.wants_fingerprint
        if self._selectors and source.document:
            parsed.page.data = self._selectors.values(source.document, keep_tree=needs_text)
        if needs_text:
            self._read_text(parsed, source)
        self._keep_body(parsed.capture, source)

    def _read_head(self, page: Page, source: _Source) -> set[str]:
        """Fill in what the page says of itself, and return its robots directives."""
        document, agent = source.document, self._options.user_agent
        metas = document.named_metas if document else []
        values = [content for name, content in metas if directives.is_addressed(name, agent)]
        robots = directives.robots_directives([*source.headers.get("x-robots-tag", ()), *values], agent)
        page.title = document.title if document else None
        page.description = next(
            (" ".join(text.split()) or None for name, text in metas if name == "description"), None
        )
        page.canonical, page.noindex = self._canonical(source), "noindex" in robots
        return robots

    def _canonical(self, source: _Source) -> str | None:
        if source.document and (href := source.document.canonical) is not None:
            link = self._resolver.link(source.document.resolve(href))
        elif (href := directives.canonical_in_link_header(source.headers.get("link", ()))) is not None:
            link = self._resolver.link(urls.resolve(href, can_ada.parse(source.fetched.url)))
        else:
            return None
        return link.identity if link else None

    def _read_links(
        self, parsed: Parsed, source: _Source, move: ScriptRedirect | None, *, follow: bool
    ) -> None:
        page, document = parsed.page, source.document
        refresh, is_redirect = self._refresh(source)
        if move and not refresh:
            refresh, is_redirect = self._script_redirect(source, move)
        if refresh and is_redirect:
            page.redirect, parsed.location = refresh.identity, refresh.url
            self._list_links(parsed, [refresh])
            return
        resolved, endings = self._resolve(source, document.hrefs() if document else [])
        # Links without an element come first, which lets reports pair the rest with their elements.
        unnamed = list(filter(None, [refresh, *self._unnamed_links(source, resolved)]))
        self._list_links(parsed, [*unnamed, *resolved], [*[""] * len(unnamed), *endings])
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

    def _resolve(self, source: _Source, hrefs: list[str]) -> tuple[list[ResolvedLink | None], Sequence[str]]:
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

    def _refresh(self, source: _Source) -> tuple[ResolvedLink | None, bool]:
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

    def _script_redirect(self, source: _Source, move: ScriptRedirect) -> tuple[ResolvedLink | None, bool]:
        """The same for a script's move. A browser that rendered the page has made it already, if at all."""
        document = source.document
        if not document or "rendered" in source.fetched.flags:
            return None, False
        link = self._resolver.link(document.resolve(move.href)) if move.href else None
        if not link or link.identity == source.fetched.url.partition("#")[0]:
            return None, False
        return link, move.seconds <= _REDIRECT_SECONDS and _is_notice(document)

    def _unnamed_links(self, source: _Source, named: Sequence[ResolvedLink | None]) -> list[ResolvedLink]:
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

    def _list_links(
        self, parsed: Parsed, links: Sequence[ResolvedLink | None], endings: Sequence[str] = ("",)
    ) -> None:
        identities = list(_identities(links))
        positions = dict(zip(dict.fromkeys(identities), count()))
        parsed.page.links, parsed.link_order = list(positions), list(map(positions.__getitem__, identities))
        if self._options.list_found:
            found = map(add, map(itemgetter(0), filter(None, links)), compress(endings, links))
            parsed.found = "\n----> ".join(["", *found])

    def _read_text(self, parsed: Parsed, source: _Source) -> None:
        """This takes the tree apart."""
        page, document, wants_fingerprint = parsed.page, source.document, source.hints.wants_fingerprint
        pictures = document.pictures() if document and wants_fingerprint else []
        body = source.fetched.body
        text = visible_text(document.tree) if document else page_text(page.url, body, source.content_type)
        if self._matcher:
            page.keywords = self._matcher.count(text)
        if wants_fingerprint:
            parsed.fingerprint = fingerprints.fingerprint(page.url, f"{page.title or ''}\n{text}", pictures)

    def _keep_body(self, capture: Capture, source: _Source) -> None:
        fetched, hints = source.fetched, source.hints
        # A document's pictures can change while its text stays, and the store must then keep the new file.
        file = hints.served_body if "rendered" not in fetched.flags else None
        capture.headers, capture.digest = source.headers, bodies.digest(fetched.body + (file or b""))
        if capture.digest != hints.stored_digest:
            capture.packed_body = self._packer.pack(fetched.body)
        if hints.served_body is not None:
            capture.packed_served_body = self._packer.pack(hints.served_body)
        if fetched.status == 200:  # a 304 stands for a 200
            capture.etag = next(iter(header_texts(fetched.headers, b"Etag")), None)
            capture.last_modified = next(iter(header_texts(fetched.headers, b"Last-Modified")), None)


def _identities(links: Iterable[ResolvedLink | None]) -> Iterator[str]:
    return map(itemgetter(1), filter(None, links))


def _reads_alike_for_scrapy(source: _Source) -> bool:
    """Scrapy's selectors may take another encoding or Content-Type header, and they stop at `</html>`."""
    document, body = source.document, source.fetched.body
    if not document or document.tree.encoding != "UTF-8" or len(source.headers.get("content-type", ())) > 1:
        return False
    return (end := body.lower().find(b"</html")) < 0 or bool(_LAST_TAG.fullmatch(body, end))


def _is_notice(document: Document) -> bool:
    return len(page_text(document.base.href, *document.source)) <= _LONGEST_NOTICE


def _note_hazards(parsed: Parsed, links: list[tuple[Element, str]]) -> None:
    judged = [(link_hazard(element, link_labels(element)), identity) for element, identity in links]
    if any(map(itemgetter(0), judged)):
        found = {
            kind: {identity for hazard, identity in judged if hazard is kind} for kind in (None, *Hazard)
        }
        parsed.signouts, parsed.unsafe = found[Hazard.SIGNOUT], found[Hazard.UNSAFE]
        parsed.unsafe_method = found[Hazard.UNSAFE_METHOD] - found[None]


def _kept_route(url: str, target: str) -> str:
    """A script's route is part of a page's identity only where the redirect carried it over."""
    return route if (route := urls.route(url)) == urls.route(target) else ""


def _size(fetched: Fetched) -> int | None:
    if "body_dropped" not in fetched.flags:
        return len(fetched.body)
    length = fetched.headers.get(b"Content-Length", [b""])[0]
    return int(length) if length.isdigit() and len(length) < 19 else None
