"""A site's template: the blocks that most of its pages repeat, and that are therefore no page's own."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

import orjson
from turbohtml import Element, Node
from xxhash import xxh3_64_hexdigest

from webcrawler.web import urls
from webcrawler.web.content.elements import HEADINGS, is_block, size, text_of
from webcrawler.web.static import is_static

FEWEST_PAGES = 3
FEWEST_PAGES_OF_A_FOLDER = 8
_SHARE_OF_A_SITE, _SHARE_OF_A_FOLDER = 0.6, 0.8
# A few words with no link, such as "In stock", are often a fact about the page.
_SHARE_FOR_A_FEW_WORDS, _FEW_WORDS, _FEW_BYTES = 0.95, 4, 40
_DEEPEST = 16
_BLOCKS_AT_EACH_END = 150  # of a sampled page: a template is not found in the middle of a long one
_LONGEST_BLOCK = 5000
_FEWEST_MENU_LINKS = 3

# Their parts belong together, so they go or stay whole.
_WHOLE = frozenset({"p", "ul", "ol", "dl", "pre", "blockquote", "figure", "details", *HEADINGS})


class _Block:
    """An element with no blocks to look into, or the text and inline elements between two blocks."""

    def __init__(self, path: str, nodes: Sequence[Node]) -> None:
        #: The tags that lead to it, such as `/div/p`.
        self.path = path
        self.nodes = nodes
        self.tag = path.rpartition("/")[2]

    def _inner(self, tag: str) -> list[Element]:
        return [each for node in self.nodes for each in node.iter_elements(tag, include_self=True)]

    @cached_property
    def text(self) -> str:
        return " ".join("".join([node.text for node in self.nodes]).split())

    @cached_property
    def links(self) -> list[Element]:
        return self._inner("a")

    @cached_property
    def key(self) -> str:
        """Its text and its files. Links to pages do not count: "Next" leads elsewhere from each page."""
        hrefs = [(link.attr("href") or "").rpartition("/")[2] for link in self.links]
        files = [href for href in hrefs if "." in href and is_static(f"http://host/{href}")]
        files += [(image.attr("src") or "").rpartition("/")[2] for image in self._inner("img")]
        return "\n".join([self.text, *files])

    @cached_property
    def menu(self) -> set[str]:
        """The labels of its links, where it is nothing much but links."""
        is_menu = len(self.links) >= _FEWEST_MENU_LINKS and self.tag != "table"
        is_menu = is_menu and sum(map(size, self.links)) >= 0.7 * sum(map(size, self.nodes))
        return set(map(text_of, self.links)) - {""} if is_menu else set()

    @property
    def is_few_words(self) -> bool:
        is_short = len(self.text.split()) < _FEW_WORDS and len(self.text.encode()) < _FEW_BYTES
        return is_short and not self.links and self.tag not in HEADINGS


def _blocks(element: Element, path: str, look_into: Callable[[str], bool]) -> Iterator[_Block]:
    for are_blocks, group in groupby(element.children, lambda n: isinstance(n, Element) and is_block(n)):
        nodes = list(group)
        if not are_blocks:
            if any(node.text.strip() or any(node.iter_elements("img", True)) for node in nodes):
                yield _Block(f"{path}/", nodes)
            continue
        for child in nodes:
            assert isinstance(child, Element)
            inner = f"{path}/{child.tag}"
            if child.tag not in _WHOLE and look_into(inner) and not _is_table_of_data(child):
                yield from _blocks(child, inner, look_into)
            else:
                yield _Block(inner, [child])


def _is_table_of_data(element: Element) -> bool:
    return element.tag == "table" and (
        element.find("th") is not None or element.find(["table", "div", "p", "ul", *HEADINGS]) is None
    )


class Sketch(NamedTuple):
    """What one page tells about its site's template."""

    url: str
    blocks: frozenset[tuple[str, str]]  # each one's path and key
    few_words: frozenset[str]  # the keys that are no more than that
    menu_labels: frozenset[tuple[str, str]]  # with their block's path
    #: Some link labels from all over the page, its marked navigation too.
    link_labels: frozenset[str]
    #: The names of its head's `meta` elements, which one generator writes alike on each page.
    head: str

    @classmethod
    def of(cls, url: str, root: Element, link_labels: frozenset[str], head: str) -> "Sketch":
        blocks = list(_blocks(root, "", lambda path: path.count("/") < _DEEPEST))
        del blocks[_BLOCKS_AT_EACH_END:-_BLOCKS_AT_EACH_END]
        blocks = [block for block in blocks if block.tag != "pre" and len(block.text) <= _LONGEST_BLOCK]
        return cls(
            url,
            frozenset((block.path, block.key) for block in blocks if block.key),
            frozenset(block.key for block in blocks if block.is_few_words),
            frozenset((block.path, label) for block in blocks for label in block.menu),
            link_labels,
            head,
        )


@dataclass(frozen=True)
class Repeats:
    """What the pages of one site, or of one of its folders, have in common."""

    keys: frozenset[str] = frozenset()
    menu_labels: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()
    #: Whether the pages share anything at all, be it only a menu that they mark as one.
    is_one_site: bool = False

    @classmethod
    def among(cls, sketches: Sequence[Sketch], *, is_folder: bool) -> "Repeats":
        # Copies of one page count once, or its own text would seem to repeat.
        pages = list({sketch.blocks: sketch for sketch in sketches}.values())
        share, fewest = (
            (_SHARE_OF_A_FOLDER, FEWEST_PAGES_OF_A_FOLDER) if is_folder else (_SHARE_OF_A_SITE, FEWEST_PAGES)
        )
        if len(pages) < fewest:
            return cls()

        def common(sets: Iterator[set[str]], share: float) -> frozenset[str]:
            counts = Counter(each for found in sets for each in found)
            # Among a few pages, three alike may be chance.
            least = max(FEWEST_PAGES, share * len(pages), min(len(pages) - 1, 6))
            return frozenset(each for each, count in counts.items() if count >= least)

        keys = common(({key for _, key in page.blocks} - page.few_words for page in pages), share)
        keys |= common((set(page.few_words) for page in pages), _SHARE_FOR_A_FEW_WORDS)
        labels = common(({label for _, label in page.menu_labels} for page in pages), share)
        paths = {path for page in pages for path, key in page.blocks if key in keys}
        paths |= {path for page in pages for path, label in page.menu_labels if label in labels}
        shared_links = common((set(page.link_labels) for page in pages), share)
        is_one_site = (
            keys or len(shared_links) >= _FEWEST_MENU_LINKS or common(({p.head} for p in pages), share)
        )
        return cls(keys, labels, frozenset(paths), bool(is_one_site))

    def __or__(self, other: "Repeats") -> "Repeats":
        return Repeats(
            self.keys | other.keys,
            self.menu_labels | other.menu_labels,
            self.paths | other.paths,
            self.is_one_site or other.is_one_site,
        )

    @cached_property
    def digest(self) -> str:
        """The same for all that drop the same."""
        parts = [*map(sorted, (self.keys, self.menu_labels, self.paths)), self.is_one_site]
        return xxh3_64_hexdigest(orjson.dumps(parts))

    @cached_property
    def _ways(self) -> set[str]:
        """The paths of the elements that hold a repeated block."""
        return {way for path in self.paths for way in accumulate(path.split("/")[:-1], "{}/{}".format)}

    def drop_from(self, root: Element) -> bool:
        """Whether it had any of them."""
        if not self.paths:
            return False
        blocks = list(_blocks(root, "", self._ways.__contains__))
        dropped: list[_Block] = []
        kept_next: _Block | None = None  # backwards, since a heading or a label stays with what it names
        is_next_dropped = True
        for block in reversed(blocks):
            is_next_dropped = self._repeats(block) and not _names(block, kept_next, is_next_dropped)
            if is_next_dropped:
                dropped.append(block)
            else:
                kept_next = block
        if len(dropped) == len(blocks):  # then this is the page whose text the others quote
            dropped = [block for block in dropped if block.links]
        for block in dropped:
            for node in block.nodes:
                node.extract()
        return bool(dropped)

    def _repeats(self, block: _Block) -> bool:
        if block.path not in self.paths:
            return False
        if block.key in self.keys:
            return True
        # A menu that unfolds around the page that it is on.
        known = len(block.menu & self.menu_labels) if self.menu_labels else 0
        return known >= _FEWEST_MENU_LINKS and 2 * known >= min(len(block.menu), len(self.menu_labels))


_NO_REPEATS = Repeats()


def _names(block: _Block, kept_next: _Block | None, is_next_dropped: bool) -> bool:
    """Whether a block that repeats is the heading or the label of something that does not."""
    if kept_next is None or block.tag == "h1":
        return False
    if block.tag in HEADINGS:
        return not (kept_next.tag in HEADINGS and kept_next.tag <= block.tag)
    is_label = block.is_few_words or block.text.endswith(":")
    return is_label and bool(block.text) and not is_next_dropped and kept_next.tag not in HEADINGS


def folder_of(url: str) -> str:
    """The URL of its top folder, or else its origin."""
    first, slash, _ = urls.target(url).partition("?")[0][1:].partition("/")
    return urls.origin(url) + (f"/{first}/" if slash else "")


@dataclass(frozen=True)
class Template:
    """The templates of a crawl's sites. The empty one drops nothing."""

    #: By origin, and by top folder for those that have a template of their own.
    repeats: dict[str, Repeats]

    def at(self, url: str) -> Repeats:
        return self.repeats.get(folder_of(url)) or self.repeats.get(urls.origin(url)) or _NO_REPEATS

    def __or__(self, other: "Template") -> "Template":
        places = self.repeats.keys() | other.repeats.keys()
        pages = {place: place if place.endswith("/") else f"{place}/" for place in places}
        return Template({place: self.at(url) | other.at(url) for place, url in pages.items()})


NO_TEMPLATE = Template({})
