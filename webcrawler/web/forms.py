"""Filling in a sign-in form, and submitting it as a browser does."""

import re
from collections.abc import Mapping
from secrets import token_hex
from typing import NamedTuple
from urllib.parse import urlencode

from turbohtml import Element

from webcrawler.web import urls
from webcrawler.web.document import Document
from webcrawler.web.sign_in import NAME_FIELD, is_hidden, password_field

#: As a field's value, these stand for the user's name and password.
USER, PASSWORD = "{user}", "{password}"

_SUBMIT = "input:is([type=submit i], [type=image i]), button:is(:not([type]), [type=submit i])"
_NOT_SIGNING_IN = re.compile(r"cancel|forgot|regist|sign.?up|search", re.IGNORECASE)
_USER_NAME = re.compile(r"user|login|mail|account|^(?:u|log|name)\b", re.IGNORECASE)


class Submission(NamedTuple):
    """A POST."""

    url: str
    headers: dict[str, str]
    body: bytes


class SignInForm:
    """`fields` adds to the form's own values, and names the fields that cannot be told by their looks."""

    def __init__(self, document: Document, fields: Mapping[str, str]) -> None:
        self._document, self._fields = document, dict(fields)
        named = (
            each for each in document.tree.select("input") if fields.get(each.attr("name") or "") == PASSWORD
        )
        password = next(named, None) or password_field(document)
        self._form = None if password is None else _form_of(password, document)
        if password is None or self._form is None:
            return
        for field, value in (password, PASSWORD), (_name_field(self._form, password, fields), USER):
            if field is not None and value not in fields.values() and (name := field.attr("name")):
                self._fields.setdefault(name, value)

    @property
    def has_script(self) -> bool:
        """Whether a script has a say in what is sent, as one that hashes the password does."""
        return self._form is not None and self._form.attr("onsubmit") is not None

    def submission(self, user: str, password: str) -> Submission | None:
        """None unless the page has a plain form that takes the password, and the name if there is one."""
        named = self._fields.values()
        if self._form is None or PASSWORD not in named or (user and USER not in named and user not in named):
            return None
        meant = {USER: user, PASSWORD: password}
        values = {name: meant.get(value, value) for name, value in self._fields.items()}
        return _submission(self._document, self._form, values)


def relayed_form(document: Document) -> Submission | None:
    """A form of hidden fields that submits itself: how single sign-on hands a visitor from host to host."""
    forms = document.tree.select("form")
    if len(forms) != 1 or not document.mentions(b".submit()") or document.links():
        return None
    asks = forms[0].select_one("input:not([type=hidden i], [type=submit i]), select, textarea")
    return _submission(document, forms[0], {}) if asks is None else None


def _form_of(field: Element, document: Document) -> Element | None:
    forms = document.tree.select("form")
    if (form_id := field.attr("form")) is not None:
        return next((form for form in forms if form.attr("id") == form_id), None)
    return field.closest("form")


def _name_field(form: Element, password: Element, taken: Mapping[str, str]) -> Element | None:
    """Of those that show along with the password: the one that is called so, or else the last before it."""
    inputs = form.select("input")
    fields = [
        field
        for field in inputs[: inputs.index(password) if password in inputs else None]
        if field.matches(NAME_FIELD) and is_hidden(field) == is_hidden(password)
    ]
    free = [field for field in fields if field.attr("name") not in taken] or fields
    called_so = [
        field for field in free if _USER_NAME.search(f"{field.attr('name')} {field.attr('autocomplete')}")
    ]
    return next(iter(called_so), free[-1] if free else None)


def _submission(document: Document, form: Element, values: Mapping[str, str]) -> Submission | None:
    buttons = [each for each in form.select(_SUBMIT) if not _NOT_SIGNING_IN.search(each.html)]
    button = next(iter(buttons), None)

    def attribute(name: str) -> str:
        return (button is not None and button.attr(f"form{name}")) or form.attr(name) or ""

    url = document.resolve(action) if (action := attribute("action")) else document.url
    if attribute("method").lower() != "post" or not (url and urls.is_web(url)):
        return None
    pairs = list(form.form_data())
    if button is not None and (button.attr("type") or "").lower() == "image":
        pairs += [(f"{button.attr('name') or ''}.{axis}".lstrip("."), "0") for axis in "xy"]
    elif button is not None and (name := button.attr("name")):
        pairs.append((name, button.attr("value") or ""))
    pairs = [*(pair for pair in pairs if pair[0] not in values), *values.items()]
    codec = "utf-8" if "utf-8" in attribute("accept-charset").lower() else document.query_codec or "utf-8"
    content_type, body = _encode(pairs, attribute("enctype").lower(), codec)
    origin = urls.origin(document.url)
    referrer = document.url.partition("#")[0] if urls.origin(url) == origin else f"{origin}/"
    headers = {"Content-Type": content_type, "Origin": origin, "Referer": referrer}
    return Submission(urls.without_userinfo(url.partition("#")[0]), headers, body)


def _encode(pairs: list[tuple[str, str]], enctype: str, codec: str) -> tuple[str, bytes]:
    if enctype != "multipart/form-data":
        query = urlencode(pairs, encoding=codec, errors="xmlcharrefreplace")
        return "application/x-www-form-urlencoded", query.encode()
    boundary, escapes = token_hex(16), str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    parts = "".join(
        f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"\r\n\r\n{value}\r\n'
        for name, value in pairs
    )
    return f"{enctype}; boundary={boundary}", f"{parts}--{boundary}--\r\n".encode(codec, "xmlcharrefreplace")
