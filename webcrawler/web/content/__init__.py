"""A page's main content: what a reader would see or could open, less what only surrounds it.

Markdown, search, diff and the audit's near-duplicates all start from `main_content`.
"""

from dataclasses import dataclass
from itertools import islice

from turbohtml import Element

from webcrawler.web.content.article import declares_article, drop_apart, narrow_to_article
from webcrawler.web.content.classes import Classes
from webcrawler.web.content.code import drop_line_numbers
from webcrawler.web.content.elements import HEADINGS, holds, link_size, text_of
from webcrawler.web.content.shown import keep_shown
from webcrawler.web.content.surroundings import drop_surroundings, headline, marked_main
from webcrawler.web.content.template import NO_TEMPLATE, Sketch, Template
from webcrawler.web.content.text import plain_text
from webcrawler.web.document import Document

_SAMPLED_LINKS = 30


@dataclass
class MainContent:
    """Writing it out changes `root`, so each is written once."""

    document: Document
    root: Element
    classes: Classes
    #: Whether the page marks `root` as its main content.
    is_marked: bool
    #: Whether blocks were dropped because the site repeats them.
    had_template: bool = False
    #: Whether it was cut down to the text of an article.
    is_article: bool = False

    def text(self) -> str:
        """One line for each block. A line break within a block is a vertical tab."""
        return plain_text(self.root)


def main_content(document: Document, template: Template = NO_TEMPLATE) -> MainContent:
    """This takes the document's tree apart."""
    repeats = template.at(document.url)
    # On a site little hangs on it, and so the body is spared a search.
    is_declared = declares_article((repeats.is_one_site and document.tree.find("head")) or document.tree)
    content = _own_part(document)
    content.had_template = repeats.drop_from(content.root)
    if repeats.is_one_site:
        if is_declared:
            drop_apart(content.root, content.root.find("h1"))
    elif is_declared or not content.is_marked:
        _narrow(content, is_declared)
    return content


def _narrow(content: MainContent, is_declared: bool) -> None:
    """With no other pages to compare it to, only the look of its text tells what is a page's content."""
    in_title = headline(content.root, content.document.title)
    heading = (
        in_title or content.root.find("h1") or (None if is_declared else content.root.find(list(HEADINGS)))
    )
    if (article := narrow_to_article(content.root, heading, is_declared=is_declared)) is None:
        return
    # An article's headline is the page's title, which goes with the content wherever that goes.
    is_outside = heading and not holds(article, heading) and not holds(heading, article)
    if heading and is_outside and not (in_title and is_declared) and not link_size(heading):
        article.insert(0, heading.extract())
    content.root, content.is_article = article, is_declared


def sketch(document: Document) -> Sketch:
    """What the page tells about its site's template. This takes the document's tree apart."""
    labels = frozenset(map(text_of, islice(document.tree.iter_elements("a"), _SAMPLED_LINKS))) - {""}
    head = " ".join(name for name, _ in document.named_metas)
    return Sketch.of(document.url, _own_part(document).root, labels, head)


def _own_part(document: Document) -> MainContent:
    """The content as far as the page's own markup tells."""
    body = document.tree.find("body") or Element("body")
    root = marked_main(body) or body
    if root != body and root.find("h1") is None and (heading := headline(body, document.title)):
        root.insert(0, heading.extract())
    classes = Classes(root)
    keep_shown(root, classes)
    drop_line_numbers(root, classes)
    drop_surroundings(root, classes, is_main=root != body)
    return MainContent(document, root, classes, is_marked=root != body)
