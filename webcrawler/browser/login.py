"""Filling in a sign-in form that scripts build, or that asks in two steps. The crawl makes its requests."""

import asyncio
import json
from contextlib import suppress
from time import monotonic
from typing import Any

from playwright import async_api as playwright
from scrapy.settings import BaseSettings

from webcrawler.browser.calls import OUR_HEADERS, Reply
from webcrawler.browser.chromium import NO_NETWORK, launch_options
from webcrawler.errors import CrawlError, FetchError
from webcrawler.frontier.cookies import SESSION_JAR
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.login import SECOND_FACTOR, NoBrowserForFormError, sign_in_ticket
from webcrawler.options.browser_state import from_json
from webcrawler.options.credentials import Credentials
from webcrawler.options.login import Login
from webcrawler.store.records import Ticket
from webcrawler.web import sign_in, urls
from webcrawler.web.document import Document
from webcrawler.web.forms import PASSWORD, USER
from webcrawler.web.redirects import redirect_target

_KINDS = ("document", "script", "stylesheet", "fetch", "xhr")
_BUTTON = "button, input:is([type=submit i], [type=button i]), [role=button]"
_GOES_ON = r"/^\s*((log|sign) ?[io]n|next|continue|submit)\s*$/i"
_TICK = 0.1
_SECONDS_OF_QUIET = 1  # with no request, a page is taken to be done
_SECONDS_FOR_A_FORM = 4  # of quiet, for one that a timer may yet build or take away


async def sign_in_with_browser(frontier: Frontier, credentials: Credentials, settings: BaseSettings) -> str:
    """Leaves the session in the jar, and its local storage in `credentials`. Raises CrawlError."""
    login = credentials.login
    assert login
    async with playwright.async_playwright() as driver:
        try:
            if address := settings["PLAYWRIGHT_CDP_URL"]:
                browser = await driver.chromium.connect_over_cdp(address)
            elif address := settings["PLAYWRIGHT_CONNECT_URL"]:
                browser = await driver.chromium.connect(address)
            else:
                options = launch_options(settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS"))
                browser = await driver.chromium.launch(**options)
        except playwright.Error:
            why = "it has no plain form, and no browser starts. Run: playwright install chromium"
            raise NoBrowserForFormError(str(login.failure(why))) from None
        try:
            profile: dict[str, Any] = {"user_agent": settings["USER_AGENT"] or None, **NO_NETWORK}
            context = await browser.new_context(**profile)
            form = _LiveForm(await context.new_page(), login, frontier, settings.getfloat("DOWNLOAD_TIMEOUT"))
            await context.route("**", form.answer)
            await form.fill_in()
            state = from_json(await context.storage_state())
        except playwright.Error as error:  # past its first line, the message quotes what was typed
            raise login.failure(f"the browser says {login.quoted(error.message.splitlines()[0])}") from None
        finally:
            with suppress(playwright.Error):
                await browser.close()
    frontier.jars[SESSION_JAR].load(state.cookies, replace=False)  # those that scripts have set
    credentials.browser_state.local_storage.update(state.local_storage)
    return ""


class _LiveForm:
    def __init__(self, page: playwright.Page, login: Login, frontier: Frontier, seconds: float) -> None:
        self._page, self._login, self._frontier, self._seconds = page, login, frontier, seconds or 30
        self._form_url: str | None = None  # from when the password is typed
        self._in_flight, self._active_at = 0, monotonic()
        self._objection: CrawlError | None = None  # to the first request that was kept back
        self._was_sent = False  # whether the form has reached its host
        named = {
            value: f"input[name={json.dumps(name, ensure_ascii=False)}]"
            for name, value in login.fields.items()
        }
        self._password = self._shown(named.get(PASSWORD, sign_in.PASSWORD_FIELD))
        self._names = self._shown(named.get(USER, f"{sign_in.NAME_FIELD}:not([name=q], [name*=search i])"))

    async def fill_in(self) -> None:
        login, page = self._login, self._page
        await page.goto(login.url, wait_until="commit")
        if not await self._wait_for(self._password.or_(self._names)):
            raise self._objection or login.failure("the page has no sign-in form")
        await self._wait_for_quiet(_SECONDS_OF_QUIET / 3)
        before, is_named = await self._document(), False
        if not await self._password.count():
            await self._fill_others(self._names.first)
            await self._submit(self._names.first)
            if not (is_named := await self._wait_for(self._password)):
                raise await self._refusal(before, "the site asks for no password")
        login.check_destination(page.url, page.url)
        password = self._password.first
        own_names = self._names.and_(page.locator("form", has=self._password).locator("input"))
        names = own_names if await own_names.count() else self._names
        await self._fill_others(None if is_named or not await names.count() else names.first)
        self._form_url = page.url
        await password.fill(login.password)
        await self._submit(password)
        await self._wait_for_quiet(_SECONDS_OF_QUIET)
        if not await self._wait_for(self._password, is_there=False):
            raise await self._refusal(before, "the site shows its form again")
        if await self._shown(sign_in.CODE_FIELD).count():
            raise login.failure(SECOND_FACTOR)

    def _shown(self, selector: str) -> playwright.Locator:
        return self._page.locator(selector).filter(visible=True)

    async def _fill_others(self, name: playwright.Locator | None) -> None:
        if name and self._login.user and await name.is_editable():
            await name.fill(self._login.user)
        for field_name, value in self._login.fields.items():
            field = self._page.locator(f"[name={json.dumps(field_name, ensure_ascii=False)}]").first
            if value in (USER, PASSWORD) or not await field.count():
                continue
            kind = await field.evaluate("field => field.type")
            if kind in ("checkbox", "radio"):
                await field.set_checked(bool(value))
            elif kind == "hidden":
                await field.evaluate("(field, value) => { field.value = value }", value)
            else:
                await (field.select_option if kind.startswith("select") else field.fill)(value)

    async def _submit(self, field: playwright.Locator) -> None:
        """By its button where Enter would do nothing. Never by both, which might be two attempts."""
        button = await field.evaluate_handle(
            f"""field => field.form?.querySelector('[type=submit i], button:not([type])') ? null
                : [...document.querySelectorAll({json.dumps(_BUTTON)})].find(
                    each => each.checkVisibility() && {_GOES_ON}.test(each.innerText || each.value))
                ?? [...document.querySelectorAll('button')].findLast(each => each.checkVisibility())"""
        )
        element = button.as_element()
        await (element.click() if element else field.press("Enter"))
        self._active_at = monotonic()

    async def _wait_for(self, fields: playwright.Locator, *, is_there: bool = True) -> bool:
        """False once the page has gone quiet without it."""
        give_up = monotonic() + self._seconds
        while monotonic() < give_up and not self._is_quiet(_SECONDS_FOR_A_FORM):
            with suppress(playwright.Error):  # it is on its way to another page
                if bool(await fields.count()) == is_there:
                    return True
            await asyncio.sleep(_TICK)
        return False

    async def _wait_for_quiet(self, seconds: float) -> None:
        give_up = monotonic() + self._seconds
        while monotonic() < give_up and not self._is_quiet(seconds):
            await asyncio.sleep(_TICK)

    def _is_quiet(self, seconds: float) -> bool:
        return not self._in_flight and monotonic() - self._active_at > seconds

    async def _document(self) -> Document:
        html = await self._page.content()
        return Document(self._login.url, html.encode(errors="replace"), "text/html; charset=utf-8")

    async def _refusal(self, before: Document, otherwise: str) -> CrawlError:
        now = await self._document()
        said = sign_in.complaint(now, before) or sign_in.new_text(now, before)
        objection = None if self._was_sent else self._objection
        return objection or self._login.refusal(said, otherwise)

    async def answer(self, route: playwright.Route) -> None:
        answer, self._in_flight = None, self._in_flight + 1
        try:
            with suppress(FetchError, playwright.Error):
                answer = await self._fetch(route.request)
        except CrawlError as error:
            self._objection = self._objection or error
        finally:
            self._in_flight, self._active_at = self._in_flight - 1, monotonic()
        with suppress(playwright.Error):
            if answer:
                await route.fulfill(status=answer.status, headers=answer.headers, body=answer.body)
            else:
                await route.abort("aborted")

    async def _fetch(self, request: playwright.Request) -> Reply | None:
        if request.resource_type not in _KINDS or not urls.is_web(request.url):
            return None
        is_page, dispatcher = request.resource_type == "document", self._frontier.dispatcher
        headers = {
            name: value for name, value in (await request.all_headers()).items() if name not in OUR_HEADERS
        }
        url = urls.without_userinfo(request.url)
        ticket = sign_in_ticket(url, request.method, headers, request.post_data_buffer or b"")
        if not is_page:
            fetched = await dispatcher.follow(ticket, lambda hop: self._check(hop, is_page=False))
            fetched.headers.pop(b"Location", None)
            return Reply.of(fetched)
        self._check(ticket, is_page=True)
        fetched = await dispatcher.fetch(ticket)
        answer = Reply.of(fetched)
        if not (target := redirect_target(url, fetched.status, fetched.headers)):
            return answer
        if ticket.body and fetched.status in (307, 308):
            ticket = sign_in_ticket(
                target, request.method, {"Content-Type": headers["content-type"]}, ticket.body
            )
            return Reply.of(await dispatcher.follow(ticket, lambda hop: self._check(hop, is_page=True)))
        # Chromium would follow a redirect without asking us, and it has no network.
        cookies = {name: value for name, value in answer.headers.items() if name == "set-cookie"}
        return Reply(200, cookies | {"content-type": "text/html", "refresh": f"0; url={target}"}, b"")

    def _check(self, ticket: Ticket, *, is_page: bool) -> None:
        """Scripts can disguise the password, so once it is typed, other hosts get only visits to pages."""
        if not self._form_url:
            return
        if self._login.is_in(ticket.url.partition("?")[2]):
            raise self._login.failure("the form would put the password into a URL")
        is_plain = not self._login.is_in(ticket.body.decode(errors="replace"))
        has_left_the_form = not self._page.url.startswith(f"{urls.origin(self._form_url)}/")
        if not (
            is_plain and (is_page or (has_left_the_form and self._frontier.admission.is_own(ticket.url)))
        ):
            self._login.check_destination(ticket.url, self._form_url)
        self._was_sent |= bool(ticket.body) and not is_plain
