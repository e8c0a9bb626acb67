"""Signing in at a form, and visiting a URL as a person does: to the end of its redirects."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from webcrawler.errors import CrawlError, ErrorCode, FetchError
from webcrawler.frontier.dispatcher import Dispatcher
from webcrawler.frontier.queues import URGENT
from webcrawler.options.login import Login
from webcrawler.records import Fetched, Parsed
from webcrawler.store.records import Kind, Ticket
from webcrawler.web import sign_in, urls
from webcrawler.web.document import Document
from webcrawler.web.forms import SignInForm, Submission, relayed_form
from webcrawler.web.heads import content_type

Parse = Callable[[Fetched], Awaitable[Parsed]]

SECOND_FACTOR = "it asks for a second factor. Sign in with webcrawler login, and give its file as cookies"
_MOST_RELAYS = 5


class NoBrowserForFormError(CrawlError):
    """Nothing has been sent."""


class Landing(NamedTuple):
    fetched: Fetched
    parsed: Parsed

    @property
    def asks_to_sign_in(self) -> bool:
        """By more than a link, which some sites show to everybody."""
        return self.parsed.sign_in_prompt in ("instead", "beside")

    @property
    def document(self) -> Document:
        return Document(self.fetched.url, self.fetched.body, content_type(self.fetched.headers))


def sign_in_ticket(
    url: str, method: str = "GET", headers: dict[str, str] | None = None, body: bytes = b""
) -> Ticket:
    """The user has asked for it, whatever robots.txt says or its URL looks like. A POST is sent once."""
    ticket = Ticket(url.partition("#")[0], kind=Kind.SIGN_IN, method=method, headers=headers, body=body)
    ticket.priority, ticket.is_start, ticket.ignores_robots = URGENT, True, True
    ticket.max_retries = None if method == "GET" else 0
    return ticket


async def land(
    dispatcher: Dispatcher, parse: Parse, ticket: Ticket, on_hop: Callable[[Ticket], None]
) -> Landing:
    """Follow redirects, refreshes and the forms that single sign-on relays. Raises FetchError."""
    for _ in range(_MOST_RELAYS):
        fetched = await dispatcher.follow(ticket, on_hop)
        landing, earlier = Landing(fetched, await parse(fetched)), ticket
        if landing.parsed.page.redirect:
            ticket = sign_in_ticket(urls.without_userinfo(landing.parsed.location))
        elif earlier.is_start and (relay := relayed_form(landing.document)):
            ticket = sign_in_ticket(relay.url, "POST", relay.headers, relay.body)
        else:
            return landing
        ticket.is_start, ticket.is_anonymous = earlier.is_start, earlier.is_anonymous
    raise FetchError(ErrorCode.TOO_MANY_REDIRECTS, "too many redirects")


class FormLogin:
    """`in_browser` fills a form that needs scripts. With `prefers_browser`, it fills any."""

    def __init__(
        self,
        login: Login,
        dispatcher: Dispatcher,
        parse: Parse,
        in_browser: Callable[[], Awaitable[str]],
        *,
        prefers_browser: bool,
    ) -> None:
        self._login, self._dispatcher, self._parse = login, dispatcher, parse
        self._in_browser, self._prefers_browser = in_browser, prefers_browser

    async def __call__(self) -> str:
        """One attempt. Returns what the site said, as not every refusal shows as one. Raises CrawlError."""
        try:
            return await self._sign_in()
        except FetchError as error:
            failure = self._login.failure(str(error))
        except CrawlError as error:
            failure = CrawlError(str(error))
        raise failure  # out here, so that no traceback keeps the pages and the filled form alive

    async def _sign_in(self) -> str:
        login = self._login
        page = await land(self._dispatcher, self._parse, sign_in_ticket(login.url), lambda ticket: None)
        form = SignInForm(page.document, login.fields)
        submission = form.submission(login.user, login.password)
        if not submission and page.fetched.status >= 400 and not page.asks_to_sign_in:
            raise login.failure(f"it answered {page.fetched.status}, with no form")
        if not submission:
            return await self._in_browser()
        if form.has_script or self._prefers_browser:
            with suppress(NoBrowserForFormError):
                return await self._in_browser()
        return await self._submit(submission, page.document)

    async def _submit(self, submission: Submission, form_page: Document) -> str:
        login, hops = self._login, list[str]()

        def check(ticket: Ticket) -> None:
            hops.append(ticket.url)
            # A 307 or 308 sends the form on, and a careless site repeats it in a URL or a relayed form.
            is_echo = len(hops) > 1 and login.is_in(f"{ticket.url.partition('?')[2]} {ticket.body!r}")
            if ticket.body == submission.body or is_echo:
                login.check_destination(ticket.url, form_page.url)

        ticket = sign_in_ticket(submission.url, "POST", submission.headers, submission.body)
        landing = await land(self._dispatcher, self._parse, ticket, check)
        answer, status, has_moved = landing.document, landing.fetched.status, len(hops) > 1
        complaint = sign_in.complaint(answer, form_page)
        said = complaint or sign_in.new_text(answer, form_page)
        if landing.asks_to_sign_in:
            is_elsewhere = has_moved and answer.url.partition("?")[0] != form_page.url.partition("?")[0]
            if complaint or landing.parsed.sign_in_prompt == "instead" or not is_elsewhere:
                raise login.refusal(said, "the site shows its form again")
        elif answer.tree.select_one(sign_in.CODE_FIELD) is not None:
            raise login.failure(SECOND_FACTOR)
        # Where a sign-in leads need not exist: Django's default is a 404.
        elif status == 401 or (not has_moved and (status >= 400 or complaint)):
            raise login.refusal(said, f"it answered {status}")
        return "" if has_moved else said
