"""Finding the text of an article among comments, teasers and promotions, from the one page alone."""

import re
from collections import Counter
from collections.abc import Iterator

from turbohtml import Element, Node, Text

from webcrawler.web.content.classes import dashed
from webcrawler.web.content.elements import HEADINGS, holds, innermost_first, is_block, link_size, size

_DECLARATIONS = (
    "meta[property='og:type'][content*=article i], meta[name='og:type'][content*=article i], "
    "meta[property='article:published_time'], [itemtype$=Article], [itemtype$=BlogPosting], "
    "[itemprop~=articleBody]"
)
_DECLARED_IN_JSON = re.compile(r'"@type"\s*:\s*\[?\s*"\w*(?:Article|BlogPosting)"')

# Words in the class or id of what stands beside an article and is no part of it.
_APART = (
    "comments? commentlist disqus respond replies related relatedposts recommend(?:ed|ations?)? popular "
    "trending outbrain taboola promo promotion sponsor(?:ed)? newsletter subscribe subscription sign-?up "
    "share sharing sharedaddy social ads? advert advertisement read-?more more-stories cta nocontent"
)
# These may be a site's template or the page's own. Where other pages can tell which, the name is not needed.
_PERHAPS_APART = (
    "author byline bio tags meta metadata postmetadata dateline timestamp date sidebar footer banner modal "
    "popup cookie breadcrumbs? credits? teaser copyright disclaimer rail widget carousel playlist"
)
_A_STATE = re.compile(r"(?:has|with|without|no|is|tag|category|show|format|single)-")
_RUNNING_TEXT = ("p", "blockquote", "ul", "ol")
_STRUCTURED = ("pre", "table", "dl")
_PARTS = ("li", "td", "th", "tr", "tbody", "thead", "table", "dt", "dd", *HEADINGS)

# Amounts of text, in bytes.
_SENTENCE = 60  # from which a block reads as prose
_LEAST_PROSE = 200
_LONGEST_TEASER = 600
_LONG_ARTICLE = 1500

_DEEPEST = 200
_WEIGHT_APART = 0.1  # of prose in what is named as a comment, a teaser or the like
_DOMINANT_SHARE = 0.6
_FEWEST_TEASERS = 3
_MOST_BARE_HEADINGS = 20


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])(?:{'|'.join(words.split())})(?![a-z])")


_APART_ON_A_SITE, _APART_ON_A_LONE_PAGE = _any_word(_APART), _any_word(f"{_APART} {_PERHAPS_APART}")


class _Box:
    """A block element, and how many bytes of text of each kind it holds."""

    def __init__(self, element: Element, depth: int = 0, *, is_link: bool = False) -> None:
        self.element = element
        self.children: list[_Box] = []
        self.text = self.links = self.own_prose = 0
        self.is_apart = False
        self.weight = 0.0  # its prose, in which what is apart counts for little
        text = links = 0
        waiting = [(child, is_link) for child in reversed(element.children)]
        while waiting:
            node, is_linked = waiting.pop()
            if isinstance(node, Text):
                length = len(" ".join(node.data.split()).encode(errors="replace"))
                text, links = text + length, links + length * is_linked
            elif isinstance(node, Element) and is_block(node) and depth < _DEEPEST:
                self._add_run(text, links)
                text = links = 0
                self.children.append(_Box(node, depth + 1, is_link=is_linked))
            elif isinstance(node, Element):
                is_linked = is_linked or (node.tag == "a" and "href" in node.attrs)
                waiting += [(child, is_linked) for child in reversed(node.children)]
        self._add_run(text, links)
        self.text += sum(child.text for child in self.children)
        self.links += sum(child.links for child in self.children)
        self.prose: int = self.own_prose + sum(child.prose for child in self.children)

    def _add_run(self, text: int, links: int) -> None:
        self.text += text
        self.links += links
        if text - links >= _SENTENCE and 3 * links < 2 * text and self.element.tag not in HEADINGS:
            self.own_prose += text - links

    @property
    def kind(self) -> tuple[str, str]:
        return self.element.tag, next(iter((self.element.attr("class") or "").split()), "")

    @property
    def weight_in_parent(self) -> float:
        return self.weight * (_WEIGHT_APART if self.is_apart else 1)

    def walk(self) -> Iterator["_Box"]:
        waiting = [self]
        while waiting:
            yield (box := waiting.pop())
            waiting += reversed(box.children)


def declares_article(part: Node) -> bool:
    """Whether `part` of a page has an article's OpenGraph type, JSON-LD or microdata."""
    if part.select_one(_DECLARATIONS):
        return True
    return any(_DECLARED_IN_JSON.search(script.text) for script in part.select("script[type*=json]"))


def drop_apart(root: Element, heading: Element | None) -> None:
    """Rid an article whose site's template is gone of its comments, teasers and promotions."""
    _drop_apart(_weighed(root, heading, _APART_ON_A_SITE))


def narrow_to_article(root: Element, heading: Element | None, *, is_declared: bool) -> Element | None:
    """For a page with no others to compare it to: the element with its text, rid of what is not.

    None where the page has too little prose to tell. `heading` is its headline.
    """
    page = _weighed(root, heading, _APART_ON_A_LONE_PAGE)
    # Around the short text of a page that is no article, such as a product's, are facts that belong to it.
    is_marked = heading is not None and heading.closest("article") is not None
    is_sure = is_declared or (page.weight >= _LONG_ARTICLE and not is_marked)
    body = _narrowed(page, keeping=None if is_sure else heading)
    if body.prose < _LEAST_PROSE or (not is_sure and 2 * body.text < page.text):
        return None
    _drop_apart(body)
    if is_declared:
        _drop_pointers(body)
    return body.element


def _weighed(root: Element, heading: Element | None, names: re.Pattern[str]) -> _Box:
    page = _Box(root)
    spared = {heading, *heading.ancestors} if heading else set()
    for box in reversed(list(page.walk())):  # children first
        teasers = list(filter(_is_teaser, box.children))
        kinds = Counter(teaser.kind for teaser in teasers)
        for child in box.children:
            child.is_apart = child.element not in spared and _is_named_apart(child.element, names)
        for teaser in teasers:
            teaser.is_apart |= teaser.element not in spared and kinds[teaser.kind] >= _FEWEST_TEASERS
        box.weight = box.own_prose + sum(child.weight_in_parent for child in box.children)
    return page


def _is_named_apart(element: Element, words: re.Pattern[str]) -> bool:
    if element.tag == "aside" and words is _APART_ON_A_LONE_PAGE:
        return not element.matches("[class*=note], [class*=callout], [class*=admonition], [role*=note]")
    names = [*(element.attr("class") or "").split(), element.attr("itemprop") or ""]
    if element.tag not in ("section", *HEADINGS):  # whose id only repeats the heading
        names.append(element.attr("id") or "")
    if not any(words.search(name) for name in map(dashed, names) if not _A_STATE.match(name)):
        return False
    # A post that the article quotes, or its code.
    return not element.closest("pre") and not element.select_one(
        "blockquote[class*=tweet], blockquote[class*=instagram]"
    )


def _is_teaser(box: _Box) -> bool:
    """A linked heading with a few lines under it."""
    if not box.links or box.prose > _LONGEST_TEASER or not box.children:
        return False
    heading = box.element.find(list(HEADINGS))
    return heading is not None and (
        2 * link_size(heading) > size(heading) or heading.closest("a") is not None
    )


def _narrowed(box: _Box, keeping: Element | None) -> _Box:
    """Go down for as long as one child has most of the prose, and the others are not more of the same."""
    while box.children and box.own_prose <= 2 * _SENTENCE:
        child = max(box.children, key=lambda each: each.weight_in_parent)
        if (
            child.weight_in_parent <= _DOMINANT_SHARE * box.weight
            or child.element.tag in (*_RUNNING_TEXT, *_STRUCTURED)
            or not (child.children or child.element.find("br"))
            or (keeping and not holds(child.element, keeping))
            or any(
                _continues(each, child) for each in box.children if each is not child and not each.is_apart
            )
        ):
            break
        box = child
    return box


def _continues(other: _Box, main: _Box) -> bool:
    if other.element.tag in _RUNNING_TEXT:
        return other.weight >= 2 * _SENTENCE
    if other.element.tag in _STRUCTURED or other.element.find(["pre", "th"]):
        return 2 * other.links < other.text
    if other.kind != main.kind:  # as behind an advertisement, where it may have other markup
        paragraphs = sum(
            box.element.tag == "p" and box.own_prose > 0 and not box.is_apart for box in other.walk()
        )
        return paragraphs > 1 and other.weight > max(0.8 * other.text, 0.1 * main.weight)
    return other.weight > (0.15 * main.weight if other.kind == ("div", "") else 0)


def _drop_apart(body: _Box) -> None:
    for box in body.walk():
        # What has nearly all of the text is the page, whatever its name: a thread is made of comments.
        if box is not body and box.is_apart and 2 * box.weight_in_parent < body.weight:
            box.element.extract()


def _drop_pointers(body: _Box) -> None:
    """Drop the lists of links to other articles, and the headings that are left with nothing under them."""
    for box in body.walk():
        is_links = box.text and box.links >= 0.7 * box.text and not box.prose
        if is_links and box is not body and box.element.tag not in _PARTS:
            box.element.extract()
    for card in body.element.select("p span:has(> a + a + a)"):  # it pops up over a name in the text
        if link_size(card) == size(card):
            card.extract()
    for heading in innermost_first(body.element, HEADINGS)[:_MOST_BARE_HEADINGS]:
        if any(each.text.strip() or each.find("img") for each in _after(heading, body.element)):
            break
        heading.extract()


def _after(node: Node, root: Element) -> Iterator[Node]:
    for each in node, *node.ancestors:
        if each == root:
            return
        yield from each.next_siblings
