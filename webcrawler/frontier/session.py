"""Staying signed in: telling a session that has ended from a page that is closed to this user.

The evidence is a control, as for an outage: a page that was served before is asked for again. A page that
asks for a sign-in while the controls do not is set aside until the queue has run dry, and is judged then.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from time import time

from webcrawler.errors import CrawlError, FetchError, ResumableError
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.login import Parse, land, sign_in_ticket
from webcrawler.frontier.site_record import MOST_CONTROLS, SiteRecord
from webcrawler.options.credentials import Credentials
from webcrawler.records import Fetched, Parsed
from webcrawler.store.records import Kind, Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import media, urls
from webcrawler.web.heads import content_type
from webcrawler.web.sign_in import is_sign_in_url

_NOT_SIGNED_IN = (401, 419, 440)  # the last two are Laravel's and IIS's
_PERMANENT = (301, 308)
_ENDINGS_THAT_MAKE_A_SUSPECT = 2
_FEW_PROMPTS = 5
# Of answers that wait for a control, which is not sent while the crawl has too many bytes in hand.
_MOST_BYTES_WAITING = 4 << 20


class Session:
    """`sign_in` is there where the crawl can sign in by itself. It returns what the site said."""

    def __init__(
        self,
        frontier: Frontier,
        credentials: Credentials,
        store: Writer,
        parse: Parse,
        sign_in: Callable[[], Awaitable[str]] | None,
    ) -> None:
        #: How often it has signed in, and the ids of the pages that asked for a sign-in all the same.
        self.sign_ins = 0
        self.closed_pages: set[int] = set()
        self._frontier, self._dispatcher, self._store = frontier, frontier.dispatcher, store
        self._credentials, self._parse, self._sign_in = credentials, parse, sign_in
        self._sites: dict[str, SiteRecord] = {}
        self._judging, self._bytes_waiting = asyncio.Lock(), 0
        self._sign_in_pages: set[str] = set()  # those whose URL does not say so
        self._may_be_closed: set[int] = set()
        self._endings: Counter[int] = Counter()  # by url id: the sessions that ended while it was in flight
        self._suspects: list[Ticket] = []  # of ending sessions. Each waits to be sent alone
        self._alone: Ticket | None = None  # the only page that a working session has been sent
        self._began, self._has_served, self._was_in_vain = 0.0, False, False
        self._said = ""
        self._failure: CrawlError | None = None
        frontier.idle_steps[:0] = self._send_a_suspect_alone, self._judge_set_aside
        self._dispatcher.accept = self._accept_file
        if sign_in:
            self._dispatcher.pause()

    async def begin(self) -> None:
        """Sign in, if that is the crawl's to do. Raises CrawlError."""
        if self._sign_in and not self._store.progress.concluded:
            self._dispatcher.pause()
            with self._frontier.jars.new_session():
                self._said = await self._sign_in()
            self.sign_ins, self._began, self._has_served = self.sign_ins + 1, time(), False
        self._dispatcher.unpause()

    async def accept(self, ticket: Ticket, parsed: Parsed) -> bool:
        """Whether an answer is the page's own. If not, the page is asked for again. Raises CrawlError."""
        if not (ticket.is_start or self._credentials.is_signed_in(ticket.url)):
            return True
        site, cause = self._site(ticket.url), self._demand(ticket.url, parsed)
        if not (cause or self._is_odd(site, parsed)):
            self._note_served(site, ticket, parsed)
            return True
        size = parsed.page.size or 0
        if self._bytes_waiting + size <= _MOST_BYTES_WAITING:
            self._bytes_waiting += size
            try:
                return await self._frontier.unless_closing(self._judge(site, ticket, parsed, cause))
            finally:
                self._bytes_waiting -= size
        if size > _MOST_BYTES_WAITING:  # no sign-in page is so large
            return True
        ticket.not_before = time() + 1
        self._ask_again([ticket])
        return False

    async def _judge(self, site: SiteRecord, ticket: Ticket, parsed: Parsed, cause: str) -> bool:
        answered_at = time()
        async with self._judging:
            if self._is_stale(ticket):
                self._ask_in_the_new_session([ticket])
            elif ended := await self._has_ended(site, ticket.url, parsed, answered_at):
                self._set_aside(site, ticket, parsed, ended)
                await self._recover(site, ticket.url, ended)
            elif cause and ticket.id not in self._may_be_closed:
                self._set_aside(site, ticket, parsed, cause)
            else:
                self.closed_pages |= {ticket.id} if cause else set()
                self._note_served(site, ticket, parsed)
                return True
        return False

    async def _accept_file(self, ticket: Ticket, fetched: Fetched) -> bool:
        """The same for a file, a sitemap or a link check, which its caller asks for again."""
        url = ticket.url
        if ticket.kind not in (Kind.FILE, Kind.SITEMAP, Kind.CHECK) or not self._credentials.is_signed_in(
            url
        ):
            return True
        is_html = media.media_type(content_type(fetched.headers), fetched.body) in media.HTML_TYPES
        if fetched.status < 300 and not is_html:
            self._has_served |= ticket.sent_at >= self._began
            return True
        answered_at, parsed = time(), await self._parse(fetched)
        if not (self._is_odd(site := self._site(url), parsed) or self._demand(url, parsed)):
            return True
        async with self._judging:
            if self._is_stale(ticket):
                return False
            if ended := await self._has_ended(site, url, parsed, answered_at):
                await self._recover(site, url, ended)
            return not ended

    def _is_stale(self, ticket: Ticket) -> bool:
        """Whether it was sent in a session that is known to have ended. Raises CrawlError."""
        if self._failure:
            raise self._failure
        return ticket.sent_at < self._began or bool(self._frontier.queues.host_of(ticket.url).death)

    # Reading answers.

    def _demand(self, url: str, parsed: Parsed) -> str:
        """How an answer asks for a sign-in, if it does. The sign-in page itself may."""
        page = parsed.page
        if target := page.redirect and parsed.location:
            is_to_form = is_sign_in_url(target, url) or target.partition("?")[0] in self._sign_in_pages
            cause = f"it redirects to the sign-in page {target.partition('?')[0][:200]}" * is_to_form
        elif page.status in _NOT_SIGNED_IN:
            cause = f"it answered {page.status}, which asks for a sign-in"
        else:
            cause = "it shows a sign-in page" * (parsed.sign_in_prompt == "instead")
        return "" if cause and is_sign_in_url(url) else cause

    def _is_odd(self, site: SiteRecord, parsed: Parsed) -> bool:
        """Whether an answer is of a kind that some sites give once the session has ended."""
        if parsed.page.redirect:
            return parsed.page.status not in _PERMANENT
        is_prompted = bool(parsed.sign_in_prompt) and site.prompts < max(_FEW_PROMPTS, site.served / 10)
        return is_prompted or (parsed.page.status == 403 and bool(self._sign_in))

    def _site(self, url: str) -> SiteRecord:
        if not (site := self._sites.get(origin := urls.origin(url))):
            earlier = self._store.pages.served(origin, MOST_CONTROLS) if self._store.is_resumed else []
            controls = {url: False for url in earlier if not is_sign_in_url(url)}
            site = self._sites[origin] = SiteRecord(controls, len(controls))
        return site

    def _note_served(self, site: SiteRecord, ticket: Ticket, parsed: Parsed) -> None:
        page = parsed.page
        if not page.redirect and (page.status or 0) < 300 and parsed.sign_in_prompt != "instead":
            site.note_served(ticket, parsed)
            self._has_served |= ticket.sent_at >= self._began

    # Asking controls.

    async def _has_ended(self, site: SiteRecord, url: str, parsed: Parsed, since: float) -> str:
        controls = site.controls_for(url)
        if not self._demand(url, parsed):  # odd answers are common, and mostly harmless
            controls = [each for each in controls if site.controls[each] or not parsed.sign_in_prompt][:1]
        for control in controls:
            if site.checked_at.get(control, 0) < since:
                asked_at, had_no_prompt = time(), site.controls.get(control, False)
                if cause := await self._ask(control, had_no_prompt=had_no_prompt, like=parsed.page.redirect):
                    return self._demand(url, parsed) or cause
                site.checked_at[control] = asked_at
        return ""

    async def _ask(
        self, url: str, *, had_no_prompt: bool = False, like: str | None = None, anonymously: bool = False
    ) -> str:
        """How `url` asks for a sign-in now, if it does. `like` is where another page has just redirected."""
        ticket, hops = sign_in_ticket(url, headers={"Cache-Control": "no-cache"}), list[str]()
        ticket.is_start, ticket.is_anonymous = False, anonymously  # so it follows no link that does harm
        try:
            _, parsed = await land(self._dispatcher, self._parse, ticket, lambda hop: hops.append(hop.url))
        except FetchError:
            parsed = None
        if hops[-1] != hops[0]:
            is_alike = like and like.partition("?")[0] == hops[1].partition("?")[0]
            if (
                is_alike
                or is_sign_in_url(hops[-1], url)
                or (parsed and parsed.sign_in_prompt not in (None, "link"))
            ):
                return f"it redirects to the sign-in page {hops[-1].partition('?')[0][:200]}"
        if parsed and parsed.page.status == 403 and (self._sign_in or anonymously):
            return "it answered 403"
        if parsed and parsed.sign_in_prompt and had_no_prompt:
            return "it asks for a sign-in"
        return self._demand(url, parsed) if parsed else ""

    # Acting on the verdict.

    def _set_aside(self, site: SiteRecord, ticket: Ticket, parsed: Parsed, cause: str) -> None:
        if not site.set_aside:
            site.cause, site.needs_browser, site.served_since = cause, parsed.page.rendered, False
        led_here = self._frontier.cookie_gates.withdraw(ticket.url)
        if led_here and parsed.sign_in_prompt == "instead" and not is_sign_in_url(ticket.url):
            self._sign_in_pages.add(ticket.url.partition("?")[0])
        site.set_aside += [*led_here, ticket]

    def _ask_again(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            ticket.carrier = None
            self._dispatcher.requeue(ticket)
        self._dispatcher.wake()

    async def _recover(self, site: SiteRecord, url: str, cause: str) -> None:
        """The session has ended."""
        if self._alone and self._alone in site.set_aside:
            site.set_aside.remove(self._alone)
            self._frontier.take_back(self._alone, Reason.SIGNOUT)
            self._has_served = True  # a control, just before
        elif not self._sign_in or (self._was_in_vain and not self._has_served):
            self._give_up(site, url, f"the session has ended: {cause}")
            return
        await self._renew()
        self._ask_in_the_new_session(site.set_aside)
        site.set_aside = []

    def _ask_in_the_new_session(self, tickets: list[Ticket]) -> None:
        """A page that ends the session itself must not do so again and again."""
        for ticket in tickets:
            self._endings[ticket.id] += 1
            if self._endings[ticket.id] < _ENDINGS_THAT_MAKE_A_SUSPECT:
                self._ask_again([ticket])
            else:
                self._suspects.append(ticket)

    async def _send_a_suspect_alone(self) -> None:
        """With nothing else in flight, it alone can be the end of a session that is new, and works."""
        self._alone = None
        if not self._suspects:
            return
        ticket = self._suspects.pop()
        site = self._site(ticket.url)
        for control in [] if self._has_served else site.controls_for(ticket.url)[:1]:
            if not await self._ask(control, had_no_prompt=site.controls[control]):
                self._alone = ticket
        self._ask_again([ticket])

    async def _renew(self) -> None:
        self._was_in_vain = not self._has_served
        try:
            await self.begin()
        except CrawlError as error:
            self._failure = ResumableError(f"The session has ended. {error}")
            raise self._failure from None

    def _give_up(self, site: SiteRecord, url: str, cause: str) -> None:
        """As after an outage: the pages that are left are skipped, and a resume asks for them again."""
        if login := self._credentials.login:
            cause += ", even after signing in" + (
                f", where the site said {login.quoted(self._said)}" * bool(self._said)
            )
        else:
            cause += ". Give fresh cookies, or sign in with -a login=URL"
        self._store.allow_other_credentials()
        for each in {url, *(ticket.url for ticket in site.set_aside)}:
            self._frontier.jars.end_session(each)
            self._dispatcher.retries.give_up(self._frontier.queues.host_of(each), cause)
        self._ask_again(site.set_aside)
        site.set_aside = []

    async def _judge_set_aside(self) -> None:
        async with self._judging:
            waiting = [site for site in self._sites.values() if site.set_aside]
            doubtful = [site for site in waiting if not await self._is_evidently_signed_in(site)]
            if doubtful and self._sign_in and self._has_served:
                await self._renew()
            else:
                for site in [site for site in doubtful if await self._is_shut_out(site)]:
                    self._give_up(site, site.set_aside[0].url, site.cause)
                self._may_be_closed.update(ticket.id for site in waiting for ticket in site.set_aside)
            for site in waiting:
                self._ask_again(site.set_aside)
                site.set_aside = []

    async def _is_evidently_signed_in(self, site: SiteRecord) -> bool:
        """Whether it serves the crawl a page that it keeps from a stranger."""
        for control in site.controls_for(site.set_aside[0].url):
            had_no_prompt = site.controls[control]
            if await self._ask(control, had_no_prompt=had_no_prompt, anonymously=True):
                return not await self._ask(control, had_no_prompt=had_no_prompt)
        return False

    async def _is_shut_out(self, site: SiteRecord) -> bool:
        """With no control to tell: whether it keeps back most of its pages, or those of the last crawl."""
        count = len(site.set_aside)
        were_open = sum(ticket.stored is not None for ticket in site.set_aside)
        is_much = count >= site.served or 2 * were_open > count
        if site.needs_browser:
            return is_much or (count > 1 and not site.served_since)
        # A redirect by way of the sign-in page may renew the session, and come back.
        return is_much and bool(await self._ask(site.set_aside[0].url))
