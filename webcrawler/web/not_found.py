"""Telling a "not found" page by what it says, and the URLs that make a site show its own."""

import re
from urllib.parse import unquote

from webcrawler.web import urls

PROBE_PREFIX = "webcrawler-probe-"
# The same in every crawl, so that a resumed one does not ask twice.
_PROBE_NAME = f"{PROBE_PREFIX}no-such-page"

_NOT_FOUND = """
    (?:\\w+ ){0,5}(?:not|n t|cannot|can t) (?:be )?found | (?:\\w+ ){1,5}(?:does not|doesn t|no longer) exists?
    no such (?:page|file|product|article) | nothing (?:was )?found
    (?:\\w+ ){0,4}nicht gefunden(?: werden)? | (?:\\w+ ){1,3}existiert nicht
    (?:\\w+ ){0,4}(?:introuvable|non trouvée?|n existe (?:pas|plus))
    (?:\\w+ ){0,4}(?:no|não) (?:encontrad[ao]|existe) | (?:\\w+ ){0,3}non trovat[ao]
    (?:\\w+ ){0,3}niet gevonden | nie znaleziono(?: \\w+)? | (?:\\w+ ){1,2}nie istnieje
    (?:\\w+ ){0,2}nenalezena? | (?:\\w+ ){0,2}(?:hittades inte|ikke (?:funnet|fundet)) | sivua ei löy\\w+
    (?:\\w+ ){0,2}bulunamadı | (?:\\w+ ){0,2}не (?:найден|знайден)\\w? | (?:\\w+ ){0,2}tidak ditemukan
    không tìm thấy(?: \\w+){0,2} | (?:\\w+ ){0,2}غير موجودة? | \\w{0,12}見つかりません\\w{0,3}
    \\w{0,8}(?:页面|頁面|网页|網頁)(?:不存在|未找到) | 找不到\\w{0,4}(?:页面|頁面|网页|網頁) | (?:\\w+ ){0,2}찾을 수 없습니다
"""
_PHRASE = "|".join(filter(None, re.split(r" \| |\s*\n\s*", _NOT_FOUND)))
_CODE = r"(?:(?:http|error|erreur|errore|erro|fehler|fout|ошибка) )?404(?: error)?"
_SAYS_NOT_FOUND = re.compile(rf"{_CODE}|(?:{_CODE} )?(?:{_PHRASE})(?: {_CODE})?")
_TITLE_PARTS = re.compile(r"\s[-–—·•»]\s|[|｜]|::")
_WORD = re.compile(r"\w+")
_LONGEST_HEADING = 200


def probe_url(folder: str) -> str:
    """A URL in `folder`, which ends in a slash, that cannot exist."""
    return folder + _PROBE_NAME


def says_not_found(heading: str) -> bool:
    """Whether a title or heading, apart from the site's name, says that the page is missing and no more."""
    parts = _TITLE_PARTS.split(heading[:_LONGEST_HEADING].lower())
    return any(_SAYS_NOT_FOUND.fullmatch(" ".join(_WORD.findall(part))) for part in parts)


def plain_words(text: str) -> list[str]:
    """In lower case, without punctuation, and without numbers, which may be the time or a request's id."""
    return [word for word in _WORD.findall(text.lower()) if word.isalpha()]


def echoed_words(url: str) -> set[str]:
    """The words that a page may have only because it repeats the address that it was asked for."""
    target = urls.target(url)
    return set(plain_words(f"{target} {unquote(target)}"))
