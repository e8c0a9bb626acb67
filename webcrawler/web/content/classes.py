"""What a page's class names say about its elements."""

import re
from collections import defaultdict
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import cast

from turbohtml import Element, XPath

from webcrawler.web.content.elements import within_reach

_STATES = "(?:has|with|without|no|is|tag|category|show)"


def _whole(names: str) -> str:
    return f"^(?:{'|'.join(names.split())})$"


def _part(words: str) -> str:
    """A name that has one of these words, unless it only tells of a state, as `has-sidebar` does."""
    return rf"^(?!{_STATES}-)(?:.*[-_])?(?:{'|'.join(words.split())})(?:[-_]|$)"


class Role(StrEnum):
    """Each value finds the class names of that role, in lower case and with `camelCase` as `camel-case`."""

    HIDDEN = _whole("hidden d-none hide is-hidden")
    UNSEEN = _whole(
        r"sr-only sr-only-focusable visually-?hidden screen-reader-(?:text|only) element-invisible "
        r"material-(?:icons|symbols)[\w-]* katex-html math-jax(?:_preview)? mwe-math-fallback-image-\w+"
    )
    #: Controls that every kind of page may have, and that say nothing.
    CONTROL = _whole(
        r"headerlink hash-link header-anchor mw-editsection mw-jump-link mw-cite-backlink printfooter "
        r"viewcode-link footnote-back(?:ref)? md-content__button md-source-file md-feedback skip-link "
        r"noprint copybtn copy-button theme-edit-this-page edit-this-page"
    )
    #: These count only for an element that is mostly links.
    NAVIGATION = _part(
        r"nav navbar navigation navheader navfooter subnav menu breadcrumbs? sidebar sphinxsidebar toolbar "
        r"toc pager pagination paginav prev-next share sharing social footer related skip"
    )
    NOTICE = _part(
        r"cookies?-?(?:banner|notice|consent|bar|law|popup|message) consent-(?:banner|popup|modal) "
        r"advert advertisement adsbygoogle ad-(?:slot|unit|container|wrapper|banner)"
    )
    TAB_LIST = _whole("tabbed-labels nav-tabs nav-pills tabs? tab-list tab-buttons tab-labels tab-nav")
    PANEL = _part(r"tabbed-block tab-?(?:pane|panel|content|item) collapse accordion answer spoiler")
    ADMONITION = _whole(
        r"admonition admonitionblock theme-admonition callout alert markdown-alert notecard custom-block "
        r"starlight-aside note warning tip caution important danger"
    )
    LINE_NUMBERS = _whole(
        r"linenos? linenodiv line-?numbers? line-numbers-(?:rows|wrapper) lnt? gutter rouge-gutter "
        r"hljs-ln-numbers blob-num react-syntax-highlighter-line-number"
    )
    FORMULA = _whole("math arithmatex")
    SIGNATURE = _whole("sig member-signature type-signature")
    CAPTION = _part("caption")
    GRID = _whole("summary-table details-table")


_CLASSES = XPath("descendant::*/@class")
_PATTERNS = [(role, re.compile(role.value)) for role in Role]
_PLAIN_NAME = re.compile(r"(?<!\S)[\w-]{1,80}(?!\S)", re.ASCII)
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def dashed(name: str) -> str:
    return _WORD_START.sub("-", name).lower()


@lru_cache(maxsize=10_000)
def _roles_in(attribute: str) -> list[tuple[Role, str]]:
    names = [(name, dashed(name)) for name in _PLAIN_NAME.findall(attribute)]
    return [(role, name) for name, words in names for role, pattern in _PATTERNS if pattern.match(words)]


def has_role(element: Element, role: Role) -> bool:
    return any(found is role for found, _ in _roles_in(element.attr("class") or ""))


class Classes:
    """The class names that a page uses. With them, asking for a role that it lacks costs no search."""

    def __init__(self, root: Element) -> None:
        self._names: defaultdict[Role, set[str]] = defaultdict(set)
        attributes = set(cast("list[str]", _CLASSES(root)))
        for role, name in chain.from_iterable(map(_roles_in, attributes)):
            self._names[role].add(name)

    def select(self, root: Element, *roles: Role) -> list[Element]:
        names = [name for role in roles for name in self._names.get(role, ())]
        return within_reach(root.select(",".join(f'[class~="{name}"]' for name in names))) if names else []
