"""Code blocks: without their line numbers, and with their language."""

import re
from itertools import chain, islice
from textwrap import dedent

from turbohtml import Element, Text

from webcrawler.web.content.classes import Classes, Role
from webcrawler.web.content.elements import children_of, innermost_first, neighbour

_LANGUAGE_CLASS = re.compile(
    r"(?:(?<![^\s-])(?:language|lang)-|(?<!\S)(?:highlight-(?:source-|text-)?|src-|brush:\s*)|sourceCode\s+)"
    r"(?!line\b|wrap|container)([\w+#]+(?:-[\w+#]+)?)"
)
# A class that is one of these names the language without saying so.
_WELL_KNOWN = frozenset(
    """bash cpp csharp css go haskell html java javascript json kotlin lua perl php python ruby rust scala sh
    sql swift toml typescript xml yaml""".split()  # noqa: SIM905
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
# Sphinx's `default` is Python wherever it has coloured the code.
_USUAL_NAMES = {"python3": "python", "py3": "python", "default": "python", "none": "", "plaintext": "text"}
_WRAPPERS = 3  # elements around a block that may name its language


def drop_line_numbers(root: Element, classes: Classes) -> None:
    named = [each for each in classes.select(root, Role.LINE_NUMBERS) if _are_numbers(each.text)]
    # Without a class to go by: a block that only counts upwards, with another beside it.
    counting = [block for block in root.iter_elements("pre") if _counts_lines_of_next(block)]
    cells = [numbers.closest("td") for numbers in (*named, *counting)]
    gutters = [cell for cell in dict.fromkeys(cells) if cell and _are_numbers(cell.text)]
    for table in dict.fromkeys(cell.closest("table") for cell in gutters):
        if table:
            _unpack_numbered_table(table)
    for numbers in *named, *counting:
        parent = numbers.parent
        if (
            isinstance(parent, Element)
            and numbers.tag != "td"
            and not numbers.matches("pre > code:only-child")
        ):
            after = neighbour(numbers, after=True)
            if parent.closest("pre, code") or (after and any(after.iter_elements(("pre", "code"), True))):
                numbers.extract()


def _counts_lines_of_next(block: Element) -> bool:
    if not (text := block.text.strip())[:1].isdigit() or not _are_numbers(text):
        return False
    cell = block.closest("td")
    beside = neighbour(cell or block, after=True)
    code = next(beside.iter_elements("pre", True), None) if beside else None
    lines = len(text.split())
    return (
        code is not None and (cell is not None or lines > 1) and len(code.text.strip().split("\n")) <= lines
    )


def _are_numbers(text: str) -> bool:
    return all(word.rstrip(".:").isdigit() for word in text.split())


def _unpack_numbered_table(table: Element) -> None:
    rows = [children_of(row) for row in table.iter_elements("tr")]
    lines = [row for row in rows if len(row) == 2 and _are_numbers(row[0].text)]
    if table.parent is None or not lines or len(lines) < sum(len(row) > 1 for row in rows):
        return
    if len(lines) == 1 and lines[0][1].find("pre"):
        file_names = [Element("p", None, [Text(row[0].text)]) for row in rows if len(row) == 1]
        table.replace_with(*file_names, *[node.extract() for node in list(lines[0][1].children)])
        return
    # One row a line, or one element a line in the one cell.
    cells = [cell for _, cell in lines]
    code = "\n".join(
        line.text.strip("\n") for line in (cells[0].select(".line") if len(cells) == 1 else []) or cells
    )
    if table.closest("pre"):
        table.replace_with(Text(code))
    else:
        table.replace_with(Element("pre", {"class": table.attr("class") or ""}, [Text(code)]))


def tidy_code(block: Element) -> None:
    """Give a `pre` the class by which the library's writer knows its language, and no needless margin."""
    code = next(block.iter_elements(("code", "pre")), None)
    language = ""
    for element in chain([code] if code else [], [block], islice(block.ancestors, _WRAPPERS)):
        if isinstance(element, Element) and (language := _language_of(element, is_coloured=len(block) > 1)):
            break
    block.attrs["class"] = f"language-{language}" if language else ""
    text = code_of(block).replace("\xa0", " ")
    block.text = (dedent(text) if text[:1].isspace() else text).strip("\n")


def code_of(block: Element) -> str:
    """The text of a `pre`, whose lines may also be elements."""
    for line in innermost_first(block, ("br", "div", "p", "li")):
        if line.tag == "br":
            line.replace_with(Text("\n"))
        elif not line.text.endswith("\n"):
            after = line.next_sibling
            if not (isinstance(after, Text) and after.data.startswith("\n")):
                line.append(Text("\n"))
    return block.text


def _language_of(element: Element, *, is_coloured: bool) -> str:
    name = element.attr("data-language") or element.attr("data-lang")
    if not name and (found := _LANGUAGE_CLASS.search(element.attr("class") or "")):
        name = found[1]
    if not name and element.tag in ("pre", "code"):
        bare = filter(_WELL_KNOWN.__contains__, (element.attr("class") or "").split())
        name = next(bare, None) or (element.attr("lang") if element.tag == "pre" else None)
    if not name or not _LANGUAGE_NAME.fullmatch(name) or (name == "default" and not is_coloured):
        return ""
    return _USUAL_NAMES.get(name.lower(), name.lower())
