"""The URLs that a sitemap lists: sitemaps.org XML and text, RSS and Atom, gzipped or not.

Published sitemaps are often not well-formed, and a recovering XML parser mends `?a=1&b=2` by dropping
`&b`. So the few tags that matter are scanned for, which also leaves no entity to expand.
"""

import gzip
import html
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import can_ada
from w3lib.encoding import html_to_unicode

from webcrawler.web import urls

MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAP_ENTRIES = 1_000_000  # the protocol says 50,000, which many sites overstep
TOO_LARGE = f"it is larger than {MAX_SITEMAP_BYTES // 2**20} MiB"

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_GZIP_LAYERS = 2  # a .gz file that the server compressed again
_ROOTS = frozenset({"urlset", "sitemapindex", "rss", "rdf", "feed"})

# Whatever opens and never closes runs to the end, so that no text is scanned twice.
_COMMENT = r"<!--.*?(?:-->|\Z)"
_CDATA = r"<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)"
_TAG = re.compile(
    rf"{_COMMENT}|{_CDATA}|<(?P<closing>/?)(?P<prefix>[\w.-]++:|)"
    r"(?P<name>urlset|sitemapindex|rss|rdf|feed|channel|url|sitemap|loc|item|entry|link|guid|image|video|source)"
    r"(?P<attributes>[\s/][^<>]*+|)>",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_TEXT = re.compile(r"(?:[^<]++|<!--[^<>]*+>|<!\[CDATA\[[^<>]*+>)*+(?=<(?!!))")
_ESCAPED = re.compile(
    rf"{_COMMENT}|{_CDATA}|&(?:amp|lt|gt|quot|apos|#\d{{1,7}}|#x[0-9a-fA-F]{{1,6}});", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""\s(\w++)\s*+=\s*+(["'])(.*?)(?:\2|\Z)""", re.DOTALL)
_XML_BASE = re.compile(r"""\sxml:base\s*+=\s*+(["'])(.*?)\1""", re.DOTALL)
_MARKUP = re.compile(r"<[a-z!?]", re.IGNORECASE)
_ABSOLUTE_URL = re.compile(r"https?://", re.IGNORECASE)
_LINE = re.compile(r"\S[^\r\n]*")


class SitemapError(Exception):
    """The sitemap is past a limit. The message says which."""


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    #: By page: the `hreflang` and `href` of each of its `xhtml:link`s, as written.
    translations: dict[str, list[tuple[str, str]]] = field(default_factory=dict)


class _Entry(NamedTuple):
    href: str
    is_sitemap: bool = False
    translations: list[tuple[str, str]] | None = None  # it grows until the entry's end has been read


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """What the sitemap at `url` lists, in order and once each. Anything that is no sitemap lists nothing."""
    _, text = html_to_unicode(None, _unpacked(body))
    base = can_ada.parse(url)
    pages: dict[str, list[tuple[str, str]] | None] = {}
    sitemaps: dict[str, None] = {}
    for count, (href, is_sitemap, translations) in enumerate(_entries(text, url), 1):
        if count > MAX_SITEMAP_ENTRIES:
            raise SitemapError(f"it has more than {MAX_SITEMAP_ENTRIES:,} entries")
        if href and (listed := urls.resolve(href, base)) and urls.is_web(listed):
            if is_sitemap:
                sitemaps[listed] = None
            elif not pages.get(listed):
                pages[listed] = translations
    return Sitemap(list(pages), list(sitemaps), {page: found for page, found in pages.items() if found})


def _unpacked(body: bytes) -> bytes:
    for _ in range(_MAX_GZIP_LAYERS):
        if body.startswith(_GZIP_MAGIC) and len(body) <= MAX_SITEMAP_BYTES:
            body = _gunzip(body)
    if len(body) > MAX_SITEMAP_BYTES:
        raise SitemapError(TOO_LARGE)
    return body


def _gunzip(body: bytes) -> bytes:
    """As much as can be read before any damage, stopping just past the size limit."""
    unpacked = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(body)) as file, suppress(OSError, EOFError, zlib.error):
        while unpacked.tell() <= MAX_SITEMAP_BYTES and (chunk := file.read1(65536)):
            unpacked.write(chunk)
    return unpacked.getvalue()


def _entries(text: str, url: str) -> Iterator[_Entry]:
    if not _MARKUP.search(text):
        return (_Entry(line[0].strip()) for line in _LINE.finditer(text) if _ABSOLUTE_URL.match(line[0]))
    tags = (tag for tag in _TAG.finditer(text) if tag["name"])
    root = next((tag for tag in tags if tag["name"].lower() in _ROOTS), None)
    if root is None:
        return iter(())
    if root["name"].lower() in ("urlset", "sitemapindex"):
        return _sitemap_entries(root, _outside(tags, "image", "video"))
    return _feed_entries(_outside(tags, "source"), _base_in(root, url))


def _outside(tags: Iterator[re.Match[str]], *skipped: str) -> Iterator[re.Match[str]]:
    """The tags that lie in none of the `skipped` elements. The end of an entry closes one left open."""
    inside = False
    for tag in tags:
        name = tag["name"].lower()
        if name in skipped:
            inside = _opens(tag)
        elif not inside or (tag["closing"] and name in ("url", "item", "entry")):
            inside = False
            yield tag


def _sitemap_entries(root: re.Match[str], tags: Iterator[re.Match[str]]) -> Iterator[_Entry]:
    is_sitemap = in_index = root["name"].lower() == "sitemapindex"
    translations: list[tuple[str, str]] = []
    for tag in tags:
        name = tag["name"].lower()
        if name == "link":
            said = _attributes(tag)
            if "hreflang" in said and "alternate" in said.get("rel", "").lower().split():
                translations.append((said["hreflang"].strip(), _unescaped(said.get("href", "")).strip()))
        elif not _opens(tag) or tag["prefix"] not in ("", root["prefix"]):
            continue
        elif name == "loc":
            yield _Entry(_text_after(tag), is_sitemap, translations)
        elif name in ("url", "sitemap"):
            is_sitemap, translations = in_index or name == "sitemap", []
            if _ABSOLUTE_URL.match(without_loc := _text_after(tag)):
                yield _Entry(without_loc, is_sitemap)


def _feed_entries(tags: Iterator[re.Match[str]], feed_base: str) -> Iterator[_Entry]:
    """The page of each RSS item or Atom entry: its links, or else its permalink."""
    in_entry = linked = False
    permalink, base = "", feed_base
    for tag in tags:
        name = tag["name"].lower()
        if name == "channel":
            feed_base = _base_in(tag, feed_base)
        elif name in ("item", "entry"):
            if permalink and not linked:
                yield _Entry(permalink)
            in_entry, linked, permalink = _opens(tag), False, ""
            base = _base_in(tag, feed_base)
        elif in_entry and not tag["closing"]:
            attributes = _attributes(tag)
            if name == "link" and attributes.get("rel", "alternate") == "alternate":
                href = _unescaped(attributes.get("href", "")) or _text_after(tag)
                linked = linked or bool(href)
                yield _Entry(href and (urls.resolve(href, can_ada.parse(_base_in(tag, base))) or ""))
            elif name == "guid" and attributes.get("ispermalink") != "false":
                permalink = guid if _ABSOLUTE_URL.match(guid := _text_after(tag)) else ""


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {key.lower(): value for key, _, value in _ATTRIBUTE.findall(tag["attributes"])}


def _base_in(tag: re.Match[str], outer: str) -> str:
    """The URL that relative links within an element start from."""
    declared = _XML_BASE.search(tag["attributes"])
    resolved = declared and urls.resolve(_unescaped(declared[2]), can_ada.parse(outer))
    return resolved or outer


def _opens(tag: re.Match[str]) -> bool:
    return not tag["closing"] and not tag["attributes"].endswith("/")


def _text_after(tag: re.Match[str]) -> str:
    """The text up to the next tag. Text that the end of the file cuts short is no URL, and gives ``."""
    text = _TEXT.match(tag.string, tag.end())
    return _unescaped(text[0]).strip() if text else ""


def _unescaped(text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        return html.unescape(match[0]) if match[0].startswith("&") else match["cdata"] or ""

    return _ESCAPED.sub(replacement, text) if "&" in text or "<" in text else text
