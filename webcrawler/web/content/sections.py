"""The places in a page that have a name: its headings, and the terms that it defines."""

from turbohtml import Element

from webcrawler.web.content.elements import HEADINGS, neighbour

_WRAPPERS = 3  # elements around a heading whose anchor may be meant for it


def anchor_of(heading: Element) -> str | None:
    """The fragment, not yet escaped, by which a link leads to a heading or a term."""
    if name := heading.attr("id"):
        return name
    place = heading
    for _ in range(_WRAPPERS):
        before = neighbour(place)
        if place is heading and (inner := heading.select_one("[id], a[name]")):
            # MediaWiki puts an older spelling first, on an empty element.
            inner = next((each for each in heading.select("[id]") if each.text), inner)
            return inner.attr("id") or inner.attr("name")
        parent = place.parent
        is_first = before is None or not any(each.text.strip() for each in place.previous_siblings)
        if is_first and isinstance(parent, Element) and parent.tag == "section" and parent.attr("id"):
            return parent.attr("id")
        if (
            before is not None
            and not before.text.strip()
            and (name := before.attr("id") or before.attr("name"))
        ):
            return name
        if not is_first or not isinstance(parent, Element) or parent.tag in ("main", "body"):
            break
        if name := parent.attr("id"):
            return name
        place = parent
    # A section's first heading may come after a badge, or a link to its source.
    section = heading.closest("section")
    return section.attr("id") if section and next(section.iter_elements(HEADINGS), None) == heading else None
