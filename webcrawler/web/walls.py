"""Answers that may stand in for every page though their status is no error: bot checks, notices, sign-ins."""

import re
from html import unescape
from typing import NamedTuple

import can_ada

from webcrawler.web import urls

_TEMPORARY = (302, 303, 307)
_TITLE = re.compile(rb"<title[^>]{0,80}>\s*([^<]{1,120})<", re.IGNORECASE)
_TITLE_WITHIN = 4096
LARGEST_NOTICE = 64 * 1024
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


class Wall(NamedTuple):
    cause: str
    is_sign_in: bool = False
    is_certain: bool = False  # else only other pages can tell whether it is this page's own answer


def wall_in(url: str, status: int, location: bytes | None, body: bytes) -> Wall | None:
    if status in _TEMPORARY and location:
        return _redirect_to_wall(url, location.decode("latin-1"))
    if status >= 300 or len(body) > LARGEST_NOTICE or not (found := _TITLE.search(body, 0, _TITLE_WITHIN)):
        return None
    title = " ".join(unescape(found[1].decode(errors="replace")).replace("…", "...").split())
    for part in _BESIDE_THE_SITE_NAME.split(title.lower()):
        if _BOT_CHECK.fullmatch(part):
            return Wall(f"it shows a bot check, “{title}”", is_certain=True)
        if notice := _NOTICE.fullmatch(part):
            return Wall(f"it shows “{title}”", is_sign_in=bool(notice["sign_in"]))
    return None


def _redirect_to_wall(url: str, location: str) -> Wall | None:
    from webcrawler.web.sign_in import is_sign_in_url  # which loads the HTML parser

    if not (target := urls.resolve(location, can_ada.parse(url))) or not urls.is_web(target):
        return None
    place = urls.identity(target).partition("?")[0]
    if is_sign_in_url(target, url) and not is_sign_in_url(url):
        return Wall(f"it redirects to the sign-in page {place[:200]}", is_sign_in=True)
    if _NOTICE_PATH.search(urls.target(place)) and not _NOTICE_PATH.search(urls.target(url)):
        return Wall(f"it redirects to {place[:200]}")
    return None
