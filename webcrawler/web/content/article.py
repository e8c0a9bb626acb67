"""Finding the text of an article among comments, teasers and promotions, from the one page alone."""

from turbohtml import Element

from webcrawler.web.document import Document


def declares_article(document: Document) -> bool:
    return document.tree.select_one("meta[property='og:type'][content*=article i]") is not None


def narrow_to_article(
    root: Element, title: str | None, is_declared: bool, *, is_alone: bool
) -> Element | None:
    guess = root.main_content()
    return guess if guess and is_alone and 3 * len(guess.text) >= 2 * len(root.text) else None
