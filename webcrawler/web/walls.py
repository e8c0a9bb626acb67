"""Answers that may stand in for every page though their status is no error: bot checks, notices, sign-ins."""

import re
from html import unescape
from typing import NamedTuple

import can_ada

from webcrawler.web import urls

_TEMPORARY = (302, 303, 307)
_SENT_BY_FIREWALLS = (400, 405, 406, 412, 418, 451)  # besides those that are always in doubt, such as 403
_TITLE = re.compile(rb"<title[^>]{0,80}>\s*([^<]{1,120})<", re.IGNORECASE)
_TITLE_WITHIN = 4096
LARGEST_NOTICE = 64 * 1024
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<")
_RELATIVE_LINK = re.compile(rb"""<a\s[^>]{0,300}?href=["']?+(?!https?:|//|#|mailto:|["'])""", re.I)
_MOST_LINKS_OF_A_NOTICE = 3  # to its maker, say
_UNSEEN = re.compile(rb"<(script|style|noscript)\b.*?(?:</\1|\Z)[^>]*>?|<[^>]*>?", re.I | re.S)
# What a wall changes from one answer to the next: a request's id, the time, an address, the URL.
_VARYING = re.compile(r"\S*(?:\d[a-z]|[a-z]\d|\d{6}|\d[:.-]\d|[/=%])\S*")
_PASSWORD_FIELD = re.compile(rb"""type=["']?password""", re.I)
_SIGNING_IN = re.compile(rb"(?:log|sign).?in|password", re.I)
_LARGEST_PLAIN_NOTICE = 512
_MOST_WORDS_OF_A_NOTICE = 120
_BYTES_THAT_MAY_VARY = 64
_BESIDE_THE_SITE_NAME = re.compile(r" [|:·–—-] ")
# Those of Cloudflare, Anubis, Imperva, AWS, Vercel, DDoS-Guard and others. A site may have no other page.
_BOT_CHECK = re.compile(
    r"just a moment\.\.\.|attention required!|making sure you.re not a bot!|pardon our interruption"
    r"|human verification|vercel security checkpoint|ddos-guard|one moment, please\.\.\."
    r"|checking your browser.*|(?:please )?verify(?:ing)? (?:that )?you(?: a|.)re (?:a )?human\W*"
)
# An article may be called so too.
_NOTICE = re.compile(
    r"(?:just a moment|please wait|access denied|(?:request |access )?(?:blocked|rejected)|too many requests"
    r"|(?:re|h)?captcha(?: required)?|(?:security|bot|robot|browser) (?:check|verification|challenge)"
    r"|are you a (?:ro)?bot|are you (?:a )?human|(?:service |temporarily )+unavailable"
    r"|rate limit\w*(?: exceeded)?"
    r"|(?:site |website )?(?:is )?(?:under |down for |scheduled )?maintenance(?: mode)?"
    r"|we.ll be (?:right )?back(?: soon)?|(?P<sign_in>(?:please )?(?:log|sign).?in(?: required)?))\W*"
)
_NOTICE_PATH = re.compile(
    r"captcha|challenge|\b(?:blocked|denied|sorry|verify|maintenance|unavailable|(?:bot|robot).?check)\b",
    re.I,
)


# Anywhere in the text of a short page without links.
_NOTICE_WORDS = re.compile(
    r"(?P<bot_check>checking (?:your browser|if the site connection)"
    r"|you(?: a|.)re (?:a human|human|not a (?:ro)?bot)"
    r"|(?:unusual|automated|suspicious) (?:traffic|requests|activity)"
    r"|(?:complete|solve) (?:the|this) \w*captcha)"
    r"|are you (?:a )?(?:ro)?bot|are you (?:a )?human|access (?:is |has been )?denied"
    r"|(?:been|was) (?:blocked|rejected)|too many requests|(?:under|down for|scheduled) maintenance"
    r"|temporarily unavailable|be right back|be back soon"
)


class Wall(NamedTuple):
    cause: str
    is_sign_in: bool = False
    is_certain: bool = False  # else only other pages can tell whether it is this page's own answer


class Outline(NamedTuple):
    """As much of an answer as is cheap to take from every page."""

    status: int
    size: int
    may_be_wall: bool = False  # it is a redirect, or a short page or message
    title: bytes = b""
    is_bare: bool = False  # it is a short page with no relative link, and few others
    location: str = ""

    @property
    def shown_title(self) -> str:
        return " ".join(unescape(self.title.decode(errors="replace")).replace("…", "...").split())

    def is_like(self, other: "Outline") -> bool:
        """Whether the two may be one page."""
        is_as_long = abs(self.size - other.size) <= _BYTES_THAT_MAY_VARY
        return is_as_long and self.may_be_wall and self._marks == other._marks

    def is_unlike(self, other: "Outline") -> bool:
        """Whether they plainly are not."""
        sizes_differ = abs(self.size - other.size) > max(self.size / 4, _BYTES_THAT_MAY_VARY)
        return sizes_differ or self._marks != other._marks

    @property
    def _marks(self) -> tuple[object, ...]:
        return self.status, self.title, self.is_bare, self.location.partition("?")[0]


def outline(url: str, status: int, location: bytes | None, body: bytes) -> Outline:
    if 300 <= status < 400 and location:
        target = urls.resolve(location.decode("latin-1"), can_ada.parse(url))
        is_web = bool(target and urls.is_web(target))
        return Outline(status, 0, is_web, location=urls.identity(target) if target and is_web else "")
    if len(body) > LARGEST_NOTICE or 300 <= status < 400:
        return Outline(status, len(body))
    if not _MARKUP.match(body):
        return Outline(status, len(body), len(body) <= _LARGEST_PLAIN_NOTICE)
    title = _TITLE.search(body, 0, _TITLE_WITHIN)
    return Outline(status, len(body), True, title[1] if title else b"", _is_bare(body))


def _is_bare(body: bytes) -> bool:
    position = -1
    for _ in range(_MOST_LINKS_OF_A_NOTICE + 1):
        if (position := body.find(b"<a ", position + 1)) < 0:
            return not _RELATIVE_LINK.search(body)
    return False


def wording(answer: Outline, body: bytes) -> str:
    """What an answer says, without what changes each time that it is given."""
    if answer.location or not answer.may_be_wall:
        return answer.location.partition("?")[0] or f"{answer.status} {answer.size}"
    words = unescape(_UNSEEN.sub(b" ", body).decode(errors="replace")).lower().split()
    kept = [word for word in words if len(word) < 40 and not _VARYING.match(word)]
    return " ".join([str(answer.status)] * (answer.status != 200) + kept)


def mentions_signing_in(body: bytes) -> bool:
    return bool(_SIGNING_IN.search(body))


def wall_in(url: str, answer: Outline, body: bytes) -> Wall | None:
    """By what the answer says, or where it leads."""
    if answer.location:
        return _redirect_to_wall(url, answer.location) if answer.status in _TEMPORARY else None
    if answer.status >= 300 and answer.status not in _SENT_BY_FIREWALLS:
        return None
    title = answer.shown_title
    for part in _BESIDE_THE_SITE_NAME.split(title.lower()):
        if _BOT_CHECK.fullmatch(part):
            return Wall(f"it shows a bot check, “{title}”", is_certain=True)
        if notice := _NOTICE.fullmatch(part):
            return Wall(f"it shows “{title}”", is_sign_in=bool(notice["sign_in"]))
    if answer.is_bare and _PASSWORD_FIELD.search(body):
        return None if _is_sign_in_url(url) else Wall("it shows a sign-in page", is_sign_in=True)
    if answer.is_bare and (words := wording(answer, body)).count(" ") < _MOST_WORDS_OF_A_NOTICE:
        if (notice := _NOTICE_WORDS.search(words)) and notice["bot_check"]:
            return Wall(f"it shows a bot check, “{notice[0]}”", is_certain=True)
        return notice and Wall(f"it shows a notice, “{notice[0]}”")
    return None


def _is_sign_in_url(url: str, linked_from: str = "") -> bool:
    from webcrawler.web.sign_in import is_sign_in_url  # which loads the HTML parser

    return is_sign_in_url(url, linked_from)


def _redirect_to_wall(url: str, target: str) -> Wall | None:
    place = target.partition("?")[0]
    if _is_sign_in_url(target, url) and not _is_sign_in_url(url):
        return Wall(f"it redirects to the sign-in page {place[:200]}", is_sign_in=True)
    if _NOTICE_PATH.search(urls.target(place)) and not _NOTICE_PATH.search(urls.target(url)):
        return Wall(f"it redirects to {place[:200]}")
    return None
