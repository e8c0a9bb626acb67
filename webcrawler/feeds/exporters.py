"""Scrapy's exporters, made quick for JSON lines and safe for text from pages."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

import orjson
from scrapy.exporters import CsvItemExporter, JsonLinesItemExporter, XmlItemExporter

from webcrawler.items import Page
from webcrawler.store.pages import to_json
from webcrawler.web.harmless import for_spreadsheet, for_xml

_FIELDS = [field.name for field in fields(Page)]
_JSON_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
_values_of = attrgetter(*_FIELDS)


class FastJsonLinesExporter(JsonLinesItemExporter):
    """Scrapy looks at every link of every page for a serializer, and a Page has none."""

    def export_item(self, item: Any) -> None:
        if type(item) is Page and self.fields_to_export is None and self.encoding == "utf-8":
            values = dict(zip(_FIELDS, _values_of(item), strict=True))
            self.file.write(orjson.dumps(values, self.encoder.default, _JSON_LINE))
        else:
            super().export_item(item)


class SafeCsvExporter(CsvItemExporter):
    """Links are separated by spaces, as a URL may hold a comma. `keywords` and `data` are JSON."""

    def __init__(self, file: Any, **options: Any) -> None:
        if getattr(file, "has_heading", False):
            options["include_headers_line"] = False
        super().__init__(file, **options)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if name == "links" and isinstance(value, list):
            value = " ".join(value)
        elif isinstance(value, dict):
            value = to_json(value)
        else:
            value = super().serialize_field(field, name, value)
        return for_spreadsheet(value) if isinstance(value, str) else value


class SafeXmlExporter(XmlItemExporter):
    """A keyword or a topic may be any text, so it is a `<name>` and not an element's name."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _fit_for_xml(super().serialize_field(field, name, value))


def _fit_for_xml(value: Any) -> Any:
    if isinstance(value, dict):
        return [{"name": for_xml(str(key)), "value": _fit_for_xml(each)} for key, each in value.items()]
    if isinstance(value, list):
        return [_fit_for_xml(each) for each in value]
    return "" if value is None else for_xml(value) if isinstance(value, str) else value
