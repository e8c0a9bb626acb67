"""Reading `select`, for a crawl's argument and for `extract --select` alike."""

import json
from collections.abc import Mapping

from webcrawler.options.files import expanded, read_text

_EXPECTED = """expected JSON such as {"price": ".price::text"}, or @FILE"""


def parse_fields(value: object) -> dict[str, str]:
    """Each field's selector, from JSON, `@FILE` or a mapping. Raises ValueError, or CrawlError for a file."""
    if isinstance(value, str):
        if value.startswith("@"):
            value = read_text(expanded(value[1:]), "select")
        try:
            value = json.loads(value, object_pairs_hook=_without_repeats)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{_EXPECTED} ({error})") from None
    if not isinstance(value, Mapping):
        raise ValueError(_EXPECTED)
    for name, selector in value.items():
        if not isinstance(name, str) or not name.strip():
            raise ValueError("a field has no name")
        if not isinstance(selector, str):
            raise ValueError(f"the field {name} needs one selector, in quotes")
        if any("\ud800" <= character <= "\udfff" for character in name + selector):
            raise ValueError("it holds bytes that are not UTF-8")
    from webcrawler.web.selectors import FieldSelectors  # which loads the HTML parser

    FieldSelectors(value)
    return dict(value)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, selector in pairs:
        if name in fields:
            raise ValueError(f"the field {name} is given twice")
        fields[name] = selector
    return fields
