"""Parsing one response: its head, links, keywords and stored body, from a single tree."""

import re

import frostwork

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.items import Page
from webcrawler.parse.link_reader import LinkReader, is_notice
from webcrawler.parse.links import ResolvedLink
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.source import Source
from webcrawler.records import Capture, Fetched, Parsed
from webcrawler.store import bodies
from webcrawler.web import directives, fingerprints, formats, media, sign_in, urls
from webcrawler.web.assets import assets, assets_of_file
from webcrawler.web.document import Document
from webcrawler.web.heads import header_texts, referrer_policy
from webcrawler.web.keywords import KeywordMatcher
from webcrawler.web.redirects import redirect_target
from webcrawler.web.script_redirects import script_redirect
from webcrawler.web.selectors import FieldSelectors
from webcrawler.web.shells import is_shell
from webcrawler.web.text import page_text, visible_text

_LAST_TAG = re.compile(rb"</html\s*>(?:\s|<!--[^<>]*-->)*+", re.IGNORECASE)
_HEADERS_THAT_SHAPE_A_PAGE = (b"Content-Type", b"Link", b"Location", b"Refresh", b"X-Robots-Tag")


class Parser:
    """Call it with a response. What it keeps between calls is only for speed."""

    def __init__(self, options: ParseOptions) -> None:
        self._options = options
        self._links = LinkReader(options)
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
            parsed.capture.packed_served_body = bodies.pack(fetched.body)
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
            self._links.list_in(parsed, [ResolvedLink(target, page.redirect)])
            return
        if format := self._document_format(fetched, content_type):
            self._parse_document(parsed, Source(fetched, hints, headers, content_type, None), format)
            return
        is_html = page.content_type in media.HTML_TYPES
        positions = self._selectors is not None
        document = Document(page.url, fetched.body, content_type, positions=positions) if is_html else None
        source = Source(fetched, hints, headers, content_type, document)
        robots = self._read_head(page, source)
        if self._options.find_signouts and document:
            parsed.sign_in_prompt = sign_in.prompt(document)
        # An error page's relative links lead to more error pages, without end.
        if fetched.status >= 400 or page.content_type not in media.READABLE_TYPES | {None}:
            return
        move = script_redirect(document) if document else None
        self._links.read(parsed, source, move, follow="nofollow" not in robots)
        if fetched.status >= 300 or page.content_type is None:
            return
        if hints.may_be_shell and document and not page.redirect:
            # The server never sees a route, so what it sends for one is a shell, whatever is in it.
            is_route = "#" in page.url and not page.rendered
            # Only running a notice's script may tell where it leaves for.
            moves_out_of_sight = move is not None and move.href is None and is_notice(document)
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

    def _parse_document(self, parsed: Parsed, served: Source, format: str) -> None:
        """The page's body is the document as HTML, and the file is its body as served."""
        from webcrawler.parse import documents  # its libraries are slow to import

        page, fetched = parsed.page, served.fetched
        page.content_type = formats.DOCUMENT_TYPES[format]
        html, has_text = documents.convert(page.url, fetched.body, format)
        source = Source(
            fetched._replace(body=html),
            served.hints._replace(served_body=fetched.body),
            served.headers | {"content-type": [documents.CONTENT_TYPE]},
            documents.CONTENT_TYPE,
            Document(page.url, html, documents.CONTENT_TYPE, positions=self._selectors is not None),
        )
        self._links.read(parsed, source, None, follow="nofollow" not in self._read_head(page, source))
        self._read_content(parsed, source)
        if not has_text:
            parsed.fail(ErrorCode.NO_TEXT, "the document has no text: it may be a scan")

    def _read_content(self, parsed: Parsed, source: Source) -> None:
        needs_text = bool(self._matcher) or source.hints.wants_fingerprint
        if self._selectors and source.document:
            parsed.page.data = self._selectors.values(source.document, keep_tree=needs_text)
        if needs_text:
            self._read_text(parsed, source)
        self._keep_body(parsed.capture, source)

    def _read_head(self, page: Page, source: Source) -> set[str]:
        """Fill in what the page says of itself, and return its robots directives."""
        document, agent = source.document, self._options.user_agent
        metas = document.named_metas if document else []
        values = [content for name, content in metas if directives.is_addressed(name, agent)]
        robots = directives.robots_directives([*source.headers.get("x-robots-tag", ()), *values], agent)
        page.title = document.title if document else None
        page.description = next(
            (" ".join(text.split()) or None for name, text in metas if name == "description"), None
        )
        page.canonical, page.noindex = self._links.canonical(source), "noindex" in robots
        return robots

    def _read_text(self, parsed: Parsed, source: Source) -> None:
        """This takes the tree apart."""
        page, document, wants_fingerprint = parsed.page, source.document, source.hints.wants_fingerprint
        pictures = document.pictures() if document and wants_fingerprint else []
        body = source.fetched.body
        text = visible_text(document.tree) if document else page_text(page.url, body, source.content_type)
        if self._matcher:
            page.keywords = self._matcher.count(text)
        if wants_fingerprint:
            parsed.fingerprint = fingerprints.fingerprint(page.url, f"{page.title or ''}\n{text}", pictures)

    def _keep_body(self, capture: Capture, source: Source) -> None:
        fetched, hints = source.fetched, source.hints
        # A document's pictures can change while its text stays, and the store must then keep the new file.
        file = hints.served_body if "rendered" not in fetched.flags else None
        capture.headers, capture.digest = source.headers, bodies.digest(fetched.body + (file or b""))
        if capture.digest != hints.stored_digest:
            capture.packed_body = bodies.pack(fetched.body)
        if hints.served_body is not None:
            capture.packed_served_body = bodies.pack(hints.served_body)
        if fetched.status == 200:  # a 304 stands for a 200
            capture.etag = next(iter(header_texts(fetched.headers, b"Etag")), None)
            capture.last_modified = next(iter(header_texts(fetched.headers, b"Last-Modified")), None)


def _reads_alike_for_scrapy(source: Source) -> bool:
    """Scrapy's selectors may take another encoding or Content-Type header, and they stop at `</html>`."""
    document, body = source.document, source.fetched.body
    if not document or document.tree.encoding != "UTF-8" or len(source.headers.get("content-type", ())) > 1:
        return False
    return (end := body.lower().find(b"</html")) < 0 or bool(_LAST_TAG.fullmatch(body, end))


def _kept_route(url: str, target: str) -> str:
    """A script's route is part of a page's identity only where the redirect carried it over."""
    return route if (route := urls.route(url)) == urls.route(target) else ""


def _size(fetched: Fetched) -> int | None:
    if "body_dropped" not in fetched.flags:
        return len(fetched.body)
    length = fetched.headers.get(b"Content-Length", [b""])[0]
    return int(length) if length.isdigit() and len(length) < 19 else None
