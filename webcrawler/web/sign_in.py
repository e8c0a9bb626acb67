"""Recognising sign-in pages, by their URL and by their form, and reading what a site says in refusal."""

import re
from typing import Literal
from urllib.parse import parse_qsl, unquote

from turbohtml import Element

from webcrawler.web import urls
from webcrawler.web.document import Document, link_label
from webcrawler.web.sign_in_words import SIGN_IN
from webcrawler.web.text import HIDDEN, page_text, visible_text

PASSWORD_FIELD = "input[type=password i]"
NAME_FIELD = "input:is(:not([type]), [type=text i], [type=email i], [type=tel i]):not([disabled])"
CODE_FIELD = "input:is([autocomplete=one-time-code], [name*=otp i], [name*='2fa' i]):not([type=hidden i])"

_SIGN_IN_NAME = re.compile(
    rf"(?:\w+:)?(?:[a-z]+[_.-]?)?(?<!b)(?<!cata)(?<!de)(?:{SIGN_IN})(?:[_-]?(?:page|form|required|user))?"
    r"|sso|saml2?|oauth2?|auth|authori[sz]e|authenticate|session[_-]?(?:expired|timeout)"
)
_SIGN_IN_HOSTS = ("login.", "signin.", "sso.", "auth.", "accounts.", "idp.")
_ROUTING_PARAMETERS = ("do", "action", "title", "page", "p", "view", "route", "mode", "r")
_FILE_ENDING = re.compile(r"(?:/index|/default)?\.\w{2,6}$|/+$")
_MENTIONS_SIGN_IN = re.compile(SIGN_IN)
_TURNS_AWAY = re.compile(
    rf"(?:{SIGN_IN}|authentication) (?:is )?(?:required|erforderlich|nécessaire)"
    rf"|(?:please|must) (?:{SIGN_IN})|not (?:logged|signed) in"
    r"|(?:access|permission) denied|unauthori[sz]ed|session (?:has )?(?:expired|ended)",
    re.I,
)
_ASKS_TO_SIGN_IN = re.compile(rf"\b(?:{SIGN_IN}|authenticat\w+)\b|{_TURNS_AWAY.pattern}", re.I)
_BELONGS_TO_SIGN_IN = re.compile(
    rf"{SIGN_IN}|forgot|lost|reset|password|regist|sign.?up|join|account|help|privacy|terms|contact", re.I
)
_SIGN_UP = re.compile(r"regist|sign.?up|join", re.I)
_AROUND_THE_CONTENT = "aside, nav, header, footer, dialog, [class*=sidebar i]:not(html, body), #sidebar"
_COMPLAINTS = "[role=alert], [class*=error i], [id*=error i], .alert, .flash, [class*=danger i]"
_MOST_NAME_FIELDS = 3  # a name, a company and a captcha; with more, it is a form of settings
_LONGEST_NOTICE = 400


def is_sign_in_url(url: str, linked_from: str = "") -> bool:
    """Whether its name says so. A host such as `login.example.com` counts for a page on another one."""
    if linked_from and urls.origin(url) != urls.origin(linked_from):
        host, _ = urls.host_and_port(url)
        if host.startswith(_SIGN_IN_HOSTS) and host != urls.host_and_port(linked_from)[0]:
            return True
    path, _, query = (urls.route(url).lstrip("#!") or urls.target(url)).lower().partition("?")
    names = [_FILE_ENDING.sub("", unquote(path).partition(";")[0])]
    names += [value for name, value in parse_qsl(query) if name in _ROUTING_PARAMETERS]
    return any(
        _SIGN_IN_NAME.fullmatch(name.rpartition("/")[2][:40]) or name.endswith("sessions/new")
        for name in names
    )


def password_field(document: Document) -> Element | None:
    """That of the page's sign-in form, as against one to register, to change a password or to store one."""
    fields = [field for field in document.tree.select(PASSWORD_FIELD)[:20] if _is_for_signing_in(field)]
    return min(fields, key=lambda field: (is_hidden(field), _is_for_signing_up(field)), default=None)


def sign_in_link(document: Document) -> str | None:
    """The first link to a sign-in page."""
    found = (
        document.resolve(href)
        for href in dict.fromkeys(document.hrefs())
        if _MENTIONS_SIGN_IN.search(href.lower())
    )
    return next((url for url in found if url and urls.is_web(url) and is_sign_in_url(url)), None)


def prompt(document: Document) -> Literal["instead", "beside", "link"] | None:
    """How a page asks its visitor to sign in.

    By a form or a notice instead of any content, by a form beside that, or by no more than a link.
    """
    field = password_field(document)
    if field is None or is_hidden(field):
        return ("instead" if _is_notice(document) else "link") if sign_in_link(document) else None
    if field.closest(_AROUND_THE_CONTENT):
        return "beside"
    if _is_headed(document, _ASKS_TO_SIGN_IN):
        return "instead"
    content = _content_of(document)
    leads_on = any(
        href.strip("/#") and not _BELONGS_TO_SIGN_IN.search(f"{href} {link_label(link)}")
        for link, href in content.links()
    )
    return "beside" if leads_on or len(visible_text(content.tree)) > _LONGEST_NOTICE else "instead"


def _is_notice(document: Document) -> bool:
    """Such as MediaWiki's "Login required", which has no form."""
    return (
        _is_headed(document, _TURNS_AWAY) and len(visible_text(_content_of(document).tree)) <= _LONGEST_NOTICE
    )


def _is_headed(document: Document, words: re.Pattern[str]) -> bool:
    headings = [each.text for each in document.tree.select("h1") if not each.closest(_AROUND_THE_CONTENT)]
    return any(map(words.search, [document.title or "", *headings[:1]]))


def _content_of(document: Document) -> Document:
    """A copy to take apart, without what surrounds the content."""
    content = Document(document.url, *document.source)
    content.tree.remove(_AROUND_THE_CONTENT)
    return content


def complaint(answer: Document, form_page: Document) -> str:
    """The error message that `answer` shows, and the page with the empty form did not."""
    before = " ".join(page_text(form_page.url, *form_page.source).split())
    marked = [each for each in answer.tree.select(_COMPLAINTS) if not each.select_one("input")]
    texts = (" ".join(each.text.split()) for each in marked if not is_hidden(each))
    return next((text for text in texts if text not in before), "")


def new_text(answer: Document, form_page: Document) -> str:
    """For a site that does not mark its message as an error."""
    before = set(page_text(form_page.url, *form_page.source).splitlines())
    return " ".join(line for line in page_text(answer.url, *answer.source).splitlines() if line not in before)


def is_hidden(element: Element) -> bool:
    return element.closest(HIDDEN) is not None


def _is_for_signing_in(field: Element) -> bool:
    if (form := field.closest("form") or field.closest("body")) is None:
        return False
    passwords = [each for each in form.select(PASSWORD_FIELD) if each == field or not is_hidden(each)]
    names = [each for each in form.select(NAME_FIELD) if not is_hidden(each)]
    return len(passwords) == 1 and len(names) <= _MOST_NAME_FIELDS


def _is_for_signing_up(field: Element) -> bool:
    form = field.closest("form")
    name = "" if form is None else f"{form.attr('action')} {form.attr('id')}"
    return field.attr("autocomplete") == "new-password" or bool(_SIGN_UP.search(name))
