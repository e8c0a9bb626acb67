"""What the parser is told. The crawl's own process imports this, and so need not load the parser."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from webcrawler.records import Fetched, Parsed

if TYPE_CHECKING:
    from webcrawler.parse.page import Parser


class Hints(NamedTuple):
    """What holds for one page."""

    stored_digest: bytes | None = None  # of the body that the store has for this URL
    wants_fingerprint: bool = False
    may_be_shell: bool = False  # whether to find that out
    route_anchors: Collection[str] = ()  # routes whose `?id=` is only a place in the page
    served_body: bytes | None = None  # of a rendered page
    is_signed_in: bool = False  # on a start host, where a page-wide nofollow is meant for search engines
    is_asset: bool = False  # it is no page: only what it loads in turn is wanted
    queries: Sequence[str] = ()  # selectors that the extractors will probably ask of it


class ParseOptions(NamedTuple):
    """What holds for every page of a crawl."""

    user_agent: str = ""
    ignore_params: Collection[str] = ()
    keywords: Sequence[str] = ()
    whole_words: bool = False
    obey_nofollow: bool = True
    find_signouts: bool = False
    list_found: bool = False
    select: Mapping[str, str] = {}
    read_documents: bool = False
    find_assets: bool = False
    keep_files: bool = False  # the bytes of an answer that is no page to read


class LazyParser:
    """A Parser cannot be pickled, and only the workers need to import it."""

    def __init__(self, options: ParseOptions) -> None:
        self._options = options

    @cached_property
    def _parser(self) -> "Parser":
        from webcrawler.parse.page import Parser

        return Parser(self._options)

    def __call__(self, fetched: tuple[Any, ...], hints: tuple[Any, ...]) -> Parsed:
        return self._parser(Fetched._make(fetched), Hints._make(hints))
