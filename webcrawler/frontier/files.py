"""Assets and other files: `check=assets` tests them, and `files=` keeps them. They are never pages."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.frontier.checks import LinkChecker
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.outages import TRIES_DURING_AN_OUTAGE, is_turned_away
from webcrawler.records import Fetched
from webcrawler.store.checks import LinkResult
from webcrawler.store.records import Kind, Reason, Ticket, timestamp
from webcrawler.store.writer import Writer
from webcrawler.web import media
from webcrawler.web.heads import content_type

#: Finds the identities of what a style sheet or a script loads in turn.
FindAssets = Callable[[Fetched], Awaitable[Sequence[str]]]

_ENOUGH_FOR_IMPORTS = 16_384
# A server that answers any path with the same sheet makes a relative import go on for ever.
_DEEPEST_IMPORT = 12


class AssetChecker(LinkChecker):
    """Also tests what the style sheets and scripts load."""

    def __init__(self, frontier: Frontier, store: Writer, find_assets: FindAssets) -> None:
        super().__init__(frontier, store)
        self._find_assets = find_assets
        self._depths: dict[int | None, int] = {}  # of style sheets and scripts, by url id

    async def _answered(self, ticket: Ticket, fetched: Fetched, check: LinkResult) -> LinkResult:
        if _may_load_assets(fetched):
            is_sheet = media.is_style_sheet(ticket.url, content_type(fetched.headers))
            again = Ticket(ticket.url, ticket.id, parent=ticket.parent, kind=Kind.CHECK, max_retries=0)
            again.body_prefix = None if is_sheet else _ENOUGH_FOR_IMPORTS
            with suppress(FetchError):
                await self._want_assets_of(ticket, await self._frontier.dispatcher.fetch(again))
        return await super()._answered(ticket, fetched, check)

    async def _want_assets_of(self, ticket: Ticket, fetched: Fetched) -> None:
        depth = self._depths.get(ticket.parent_id, 0) + 1
        if depth > _DEEPEST_IMPORT or not _may_load_assets(fetched):
            return
        self._depths[ticket.id] = depth
        for url in await self._find_assets(fetched):
            self.want(url, ticket.id)


class FileKeeper(AssetChecker):
    """Downloads each file whole, and stores it. The pages queued their assets as they were stored."""

    def want(self, url: str, source_id: int | None, *, with_body: bool = False) -> None:
        self._frontier.want_file(url, source_id)

    def want_linked_files(self) -> None:
        """For `files=all`: those that links name in scope, by their extension or by their answer."""
        options, depth_limit = self._frontier.options, self._frontier.settings.depth_limit
        self._store.commit()
        for ticket in self._store.frontier.skipped_for(Reason.STATIC) if options.follow else ():
            is_too_deep = depth_limit and (ticket.depth or 0) > depth_limit
            if not is_too_deep and (not options.allow or options.allow.search(ticket.url)):
                self.want(ticket.url, ticket.parent_id)
        for url, parent_id in self._store.pages.with_dropped_bodies():
            self.want(url, parent_id)

    def _tries(self, ticket: Ticket) -> list[Ticket]:
        return [replace(ticket, kind=Kind.FILE)]

    def _is_page(self, ticket: Ticket) -> bool:
        """One that was stored without its bytes, or unread, is fetched again as a file."""
        return super()._is_page(ticket) and self._store.pages.has_bytes_of(ticket.id)

    async def _ask(self, ticket: Ticket) -> tuple[LinkResult, Fetched | None, Ticket | None]:
        for _ in range(TRIES_DURING_AN_OUTAGE):
            attempt = replace(ticket)
            check, fetched, hop = await super()._ask(attempt)
            if check.skipped or await self._is_its_own_answer(attempt, check, fetched):
                break
        if fetched and not (hop or check.error or 300 <= fetched.status < 400):
            await self._want_assets_of(attempt, fetched)
            check = self._store.with_body(check, fetched)._replace(variant=attempt.variant)
        return check if check.skipped else check._replace(fetched_at=timestamp()), fetched, hop

    async def _answered(self, ticket: Ticket, fetched: Fetched, check: LinkResult) -> LinkResult:
        return check  # until it is known to be no wall's

    async def _is_its_own_answer(self, ticket: Ticket, check: LinkResult, fetched: Fetched | None) -> bool:
        """As for a page, an outage or a wall is waited out. Other sites have no control to ask."""
        retries = self._frontier.dispatcher.retries
        if not self._is_own(ticket.url):
            return True
        declared = media.parse_content_type(content_type(fetched.headers))[0] if fetched else None
        if fetched and fetched.status == 200 and declared in media.HTML_TYPES:
            retries.look_for_wall(ticket, 200, None, fetched.body)
        code = ErrorCode(check.error_code) if check.error_code else None
        is_in_doubt = ticket.wall or is_turned_away(check.status, code)
        return not is_in_doubt or await retries.is_page_at_fault(ticket)


def _may_load_assets(fetched: Fetched) -> bool:
    declared = content_type(fetched.headers)
    return fetched.status == 200 and (
        media.is_style_sheet(fetched.url, declared) or media.is_script(declared)
    )
