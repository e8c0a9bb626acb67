"""The arguments that a request may give. They are read off the options model, so a new one needs no edit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from webcrawler.options.arguments import Options

Kind = Literal["file", "json", "list", "flag", "number", "pattern", "text"]

# They name a place or code on the server.
_NEVER = ("output", "extractors")
_KINDS: dict[Any, Kind] = {
    Path: "file",
    dict: "json",
    tuple: "list",
    bool: "flag",
    int: "number",
    float: "number",
    re.Pattern: "pattern",
}


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Kind
    choices: tuple[str, ...]
    default: Any
    description: str
    is_secret: bool  # it is never stored, and never shown again
    reads_at_file: bool  # on the command line, `@FILE` stands for that file's text

    @classmethod
    def of(cls, name: str, field: FieldInfo) -> "Argument":
        parts = list(_parts_of(field.annotation))
        kind: Kind = next((kind for each, kind in _KINDS.items() if each in parts), "text")
        description = field.description or ""
        return cls(
            name=name,
            kind=kind,
            choices=tuple(part for part in parts if isinstance(part, str)),
            default=field.default,
            description=description,
            is_secret=name not in ("root_url", "urls") and (kind == "file" or not field.repr),
            reads_at_file="@FILE" in description,
        )


def _parts_of(annotation: Any) -> Iterator[Any]:
    """Every type that an annotation is made of, and the values of its Literals."""
    yield get_origin(annotation) or annotation
    for part in get_args(annotation):
        yield from _parts_of(part)


ARGUMENTS = {
    name: Argument.of(name, field) for name, field in Options.model_fields.items() if name not in _NEVER
}
