"""Formulas as TeX between dollar signs, which is how Markdown's readers and language models know them."""

import re

from turbohtml import Element, Text

from webcrawler.web.content.elements import children_of, text_of

#: An element whose text is written as it is.
FORMULA = "formula"

_DELIMITED = re.compile(r"\\\((.+)\\\)|\\\[(.+)\\\]|(\\begin.+)|\$\$(.+)\$\$|\$(.+)\$")
_SHAPES = {
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": "{0}^{{{1}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
}
_DEEPEST = 50


def write_formula(element: Element) -> None:
    """Replace MathML, MathJax's script, or an element whose text is TeX between its delimiters."""
    if element.tag == "math":
        source = element.select_one("annotation[encoding*=tex i]")
        tex = source.text if source else element.attr("alttext") or _tex(element, 0)
        _replace(element, tex, is_displayed=element.attr("display") == "block")
    elif element.tag == "script":
        _replace(element, element.text, is_displayed="display" in (element.attr("type") or ""))
    elif found := _DELIMITED.fullmatch(text_of(element)):
        inline = found[1] or found[5]
        _replace(element, inline or found[2] or found[3] or found[4], is_displayed=not inline)


def _replace(element: Element, tex: str, *, is_displayed: bool) -> None:
    # To a reader of Markdown that knows no TeX, none of it may be a tag or a link.
    tex = re.sub(r"<(?=\S)", "< ", " ".join(tex.split())).replace("](", "] (").replace("`", "'")
    formula = Element(FORMULA, None, [Text(f"$${tex}$$" if is_displayed else f"${tex}$" if tex else "")])
    element.replace_with(Element("div", None, [formula]) if is_displayed else formula)


def _tex(element: Element, depth: int) -> str:
    children = [child for child in children_of(element) if not child.tag.startswith("annotation")]
    if not children or depth > _DEEPEST:
        return element.text.strip()
    parts = [_tex(child, depth + 1) for child in children]
    if element.tag in _SHAPES:
        return _SHAPES[element.tag].format(*parts, "", "")
    if element.tag == "msqrt":
        return f"\\sqrt{{{''.join(parts)}}}"
    return {"mtable": " \\\\ ", "mtr": " & "}.get(element.tag, "").join(parts)
