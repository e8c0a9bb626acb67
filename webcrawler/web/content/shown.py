"""Leaving in a tree only what a reader would see, or could open."""

import re
from itertools import islice
from urllib.parse import unquote

from turbohtml import Element, Text

from webcrawler.web.content.classes import Classes, Role, has_role
from webcrawler.web.content.elements import (
    HEADINGS,
    children_of,
    holds,
    innermost_first,
    is_block,
    is_in_sentence,
    label,
    neighbour,
    text_of,
)
from webcrawler.web.content.formulas import write_formula

_NEVER_SHOWN = frozenset(
    "title script style noscript template noembed noframes datalist rp canvas link meta base embed".split()  # noqa: SIM905
)
_CONTROLS = frozenset({"button", "input", "label", "select", "textarea"})
_EMBEDS = frozenset({"iframe", "audio", "video"})
# Blocks to a browser, which the library's writers would run together with their neighbours.
_PLAIN_BLOCKS = frozenset({"center", "dialog", "fieldset", "form", "hgroup", "legend", "object", "search"})
_CODE_BLOCKS = frozenset({"listing", "plaintext", "xmp"})
_SPECIAL_TAGS = (*_NEVER_SHOWN, *_CONTROLS, *_EMBEDS, *_PLAIN_BLOCKS, *_CODE_BLOCKS, "svg", "math")

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_TARGETS = (
    "aria-controls",
    "data-target",
    "data-bs-target",
    "popovertarget",
    "commandfor",
    "data-tab",
    "href",
)
_OPENERS = f"{', '.join(f'[{name}]' for name in _TARGETS[:-1])}, [onclick], a[href^='#']"
_QUOTED_NAME = re.compile(r"""['"]#?([\w-]+)['"]""")
_HEADING = f":is({', '.join(HEADINGS)}, dt)"
_PANEL_WORD = re.compile("tab(?!le)|pane|slide|step|content|code", re.IGNORECASE)
_MOST_OPTIONS = 30
_DEEPEST_TAB_LIST = 4  # levels below the element that also holds the panels


def keep_shown(root: Element, classes: Classes) -> None:
    marked = root.select("[hidden], [style], [role=tablist], dialog")
    tab_lists = [each for each in marked if each.attr("role") == "tablist"]
    if tab_lists := list(dict.fromkeys([*tab_lists, *classes.select(root, Role.TAB_LIST)])):
        by_id = {each.attr("id"): each for each in reversed(root.select("[id]"))}
        for tab_list in tab_lists:
            _label_panels(tab_list, by_id)
    by_class = classes.select(root, Role.HIDDEN)
    hidden = [*filter(is_hidden, marked), *filter(_is_hidden_on_any_screen, by_class)]
    if hidden:
        opened = {name for control in root.select(_OPENERS) for name in _targets(control)}
        for element in hidden:
            if not _can_be_opened(element, opened):
                element.extract()
    for link in root.select("a[href^='#']"):
        _drop_permalink(link)
    for element in classes.select(root, Role.UNSEEN, Role.CONTROL):
        element.extract()
    for element in innermost_first(root, _SPECIAL_TAGS):
        _simplify(element)
    for element in classes.select(root, Role.FORMULA):
        write_formula(element)


def is_hidden(element: Element) -> bool:
    if element.tag == "dialog" and "open" not in element.attrs:
        return True
    return "hidden" in element.attrs or bool(_HIDING_STYLE.search(element.attr("style") or ""))


def _is_hidden_on_any_screen(element: Element) -> bool:
    return not _SHOWN_ON_WIDE_SCREENS.search(element.attr("class") or "")


def _drop_permalink(link: Element) -> None:
    """A heading's link to itself is a sign such as ¶, which goes, or the heading's own words, which stay."""
    heading = link.closest(_HEADING)
    if heading is None:
        return
    is_sign = not any(map(str.isalnum, link.text))
    if is_sign or (heading.tag != "dt" and text_of(heading) == text_of(link)):
        if not heading.attr("id") and not link.attr("role"):
            heading.attrs["id"] = unquote((link.attr("href") or "")[1:])
        link.extract() if is_sign else link.unwrap()


def _targets(control: Element) -> list[str]:
    """The ids of what it opens."""
    named = [name.removeprefix("#") for each in _TARGETS for name in (control.attr(each) or "").split()]
    return [*filter(None, named), *_QUOTED_NAME.findall(control.attr("onclick") or "")]


def _can_be_opened(element: Element, opened: set[str]) -> bool:
    if element.attr("id") in opened or _is_panel(element) or element.attr("hidden") == "until-found":
        return True
    if element.tag == "dd" or element.find("math") is not None:  # an answer, or the source of a formula
        return True
    if (before := neighbour(element)) is None:
        return False
    if "aria-expanded" in before.attrs or before.select_one(":scope > [aria-expanded]"):
        return True
    is_button = before.matches("button, [role=button], [onclick]") or before.select_one(
        ":is(h2, h3, h4) > button"
    )
    is_next_panel = before.tag == element.tag and not _kinds(before).isdisjoint(_kinds(element))
    return is_block(element) and bool(is_button or is_next_panel) and not element.closest("form")


def _kinds(element: Element) -> set[str]:
    """Its classes that name one of a row of panels."""
    return set(filter(_PANEL_WORD.search, (element.attr("class") or "").split()))


def _is_panel(element: Element) -> bool:
    return element.attr("role") == "tabpanel" or has_role(element, Role.PANEL)


def _label_panels(tab_list: Element, by_id: dict[str | None, Element]) -> None:
    """Move each tab's label to the start of its panel."""
    tabs = tab_list.select("[role=tab]") or [each for each in children_of(tab_list) if each.tag != "input"]
    if not tabs or any(_is_panel(tab) and tab.attr("role") != "tab" and tab.find("p") for tab in tabs):
        return
    panels = _named_panels(tabs, by_id) or _panels_in_order(tab_list, len(tabs))
    if not panels or any(holds(tab, panel) for tab in tabs for panel in panels):
        return
    # Tabs that share one panel only filter it.
    are_filters = len(set(panels)) < len(panels)
    for tab, panel in zip(tabs, panels, strict=True):
        panel.attrs["role"] = "tabpanel"
        if not are_filters and (text := text_of(tab)):
            panel.insert(0, label(text))
        tab.extract()


def _named_panels(tabs: list[Element], by_id: dict[str | None, Element]) -> list[Element]:
    names = [next(iter(_targets(tab) or _targets(tab.find("a") or tab)), "") for tab in tabs]
    return [by_id[name] for name in names] if all(name in by_id for name in names) else []


def _panels_in_order(tab_list: Element, count: int) -> list[Element]:
    """The nearest row of as many panels as there are tabs."""
    branch = tab_list
    for _ in range(_DEEPEST_TAB_LIST):
        following = list(
            islice((each for each in branch.next_siblings if isinstance(each, Element)), count + 2)
        )
        for row in following, *map(children_of, following[:2]):
            if len(panels := list(filter(_is_panel, row))) == count:
                return panels
        if not isinstance(branch.parent, Element):
            break
        branch = branch.parent
    return []


def _simplify(element: Element) -> None:
    """Turn an element that the library's writers do not know into one that they do, or drop it."""
    tag = element.tag
    if tag == "math" or (tag == "script" and (element.attr("type") or "").startswith("math/tex")):
        write_formula(element)
    elif tag == "noscript" and (image := element.find("img")) and _stands_for_lazy_image(element):
        element.replace_with(image.extract())
    elif tag in _NEVER_SHOWN:
        element.extract()
    elif tag in _PLAIN_BLOCKS:
        element.tag = "div"
    elif tag in _CODE_BLOCKS:
        element.tag = "pre"
    elif tag in _CONTROLS:
        _simplify_control(element)
    elif tag == "svg":
        texts = " ".join(map(text_of, element.iter_elements(("text", "foreignObject"))))
        element.replace_with(Text(f" {texts} " if texts else ""))
    else:
        source = element.attr("src") or (element.find("source") or element).attr("src")
        name = element.attr("title") or element.attr("aria-label") or ("" if tag == "iframe" else tag.title())
        element.clear()
        if source and name:
            element.replace_with(Element("p", None, [Element("a", {"href": source}, [Text(name)])]))
        else:
            element.extract()


def _stands_for_lazy_image(noscript: Element) -> bool:
    """Whether its image is there for browsers that would not run the script which puts it in."""
    sides = neighbour(noscript), neighbour(noscript, after=True)
    return not any(side and side.tag != "noscript" and any(side.iter_elements("img", True)) for side in sides)


def _simplify_control(control: Element) -> None:
    tag = control.tag
    if tag == "input":
        if control.attr("type") != "checkbox" or control.closest("li") is None:  # a task list's tick stays
            control.extract()
    elif tag == "select":
        options = [text_of(option) for option in control.iter_elements("option")]
        control.replace_with(Text(f" {' / '.join(options)} " if len(options) <= _MOST_OPTIONS else " "))
    elif tag == "textarea":
        control.tag = "pre"
    elif tag == "button" and not control.text.strip() and control.closest(_HEADING):  # an icon, as to copy it
        control.extract()
    elif is_in_sentence(control) or control.closest(f"{', '.join(HEADINGS)}, summary, dt, th, li > label"):
        control.tag = "span"
    elif tag == "label" or control.find(list(HEADINGS)) or _is_question(control):
        control.tag = "div"
    else:
        control.extract()


def _is_question(button: Element) -> bool:
    """Whether a button names what it unfolds, as in a list of questions and answers."""
    after = neighbour(button, after=True)
    unfolds = "aria-expanded" in button.attrs or "aria-controls" in button.attrs
    return not button.attr("aria-haspopup") and bool(
        unfolds or (after and (_is_panel(after) or is_hidden(after)))
    )
