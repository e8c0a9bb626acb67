"""Main content as plain text."""

from turbohtml import Element, PlainText, Text

from webcrawler.web.content.classes import Classes

_PLAIN = PlainText(bullet="", layout="strict")


def plain_text(root: Element, classes: Classes) -> str:
    for element in list(root.iter_elements(("table", "tr", "td", "th", "br"))):
        if element.tag == "br":
            element.replace_with(Text(" "))
        else:
            element.tag = "div"
    return "\n".join(filter(None, map(str.strip, root.to_text(_PLAIN).split("\n"))))
