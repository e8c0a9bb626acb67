"""What a request asks to have crawled. It can name no file on the server, no code and no setting."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from webcrawler.errors import BadArgumentError
from webcrawler.options.arguments import Options
from webcrawler.options.shape import HOUSEKEEPING
from webcrawler.options.starts import Starts
from webcrawler.service.arguments import ARGUMENTS
from webcrawler.service.refusals import BadRequest
from webcrawler.web import urls
from webcrawler.web.harmless import for_xml

# Text that starts with @ is taken for a file's name by some arguments, and is known not to be by these.
_PLAIN_TEXT = ("root_url", "within", "login_user")
_DEFAULTS = Options.parse({}).public()


class Upload(NamedTuple):
    """The text of a file that was uploaded or pasted."""

    text: str
    suffix: str = ".txt"

    @property
    def file_name(self) -> str:
        """The same text has the same name, so that a crawl's stored arguments tell which list it had."""
        return f"urls-{xxh3_64_hexdigest(self.text.encode())}{self.suffix}"


@dataclass(frozen=True)
class Plan:
    """A crawl that is ready to start. Build it with `parse`."""

    arguments: dict[str, str] = field(repr=False)  # each as `-a` takes it
    uploads: dict[str, Upload] = field(repr=False)  # what the command line would read from a file
    settings: dict[str, Any]
    options: Options = field(compare=False, repr=False)  # for reading only: its paths lead nowhere
    start_url: str = field(compare=False)  # without a password
    default_folder: Path = field(compare=False)  # below the data folder
    resumes: str | None = None  # when the crawl that it must resume was started

    @classmethod
    def parse(
        cls,
        arguments: Mapping[str, Any],
        labels: Mapping[str, str] = {},
        settings: Mapping[str, Any] = {},
    ) -> "Plan":
        """Raises BadRequest, which calls each argument by its label. `settings` are never a request's own."""
        texts, uploads = _sorted_out(arguments, labels)
        with TemporaryDirectory() as scratch:
            paths = {name: Path(scratch, name + upload.suffix) for name, upload in uploads.items()}
            for name, path in paths.items():
                path.write_text(uploads[name].text, encoding="utf-8")
            try:
                options = Options.parse(
                    texts | {name: file_prefix(name) + str(paths[name]) for name in paths}
                )
                if not (options.root_url or options.urls):
                    raise BadArgumentError("root_url", "say where to start, such as https://example.com/.")
                starts = Starts(options)
            except BadArgumentError as error:
                problem = error.problem
                for path in paths.values():
                    problem = problem.replace(str(path), "the text")
                raise labelled(error.argument, problem, labels) from None
        if any(for_xml(keyword) != keyword for keyword in options.keywords):
            raise BadRequest("Bad keywords: one holds a control character.")
        typed_origin = urls.origin(options.root_url) if options.root_url else None
        if any("@" in origin and origin != typed_origin for origin in starts.origins):
            raise labelled("urls", "the list is saved, so it may hold no user name or password.", labels)
        if options.root_url:
            folder = Path(*starts.default_folder.parts[1:])
        else:
            folder = Starts(Options.parse({"root_url": starts.public_origins[0]})).default_folder
            folder = Path(f"{folder.name}_list")
        return cls(texts, uploads, dict(settings), options, starts.first, folder)

    @property
    def has_password(self) -> bool:
        """Whether the start URL has a user name or a password in it."""
        return bool(self.options.root_url and "@" in urls.origin(self.options.root_url))

    @property
    def secrets(self) -> list[str]:
        """The names of the arguments that it has and that are never stored."""
        given = [name for name in (*self.arguments, *self.uploads) if ARGUMENTS[name].is_secret]
        return ["root_url"] * self.has_password + given

    @property
    def public(self) -> dict[str, Any]:
        """The options as the crawl will store them."""
        listed = self.uploads.get("urls")
        return self.options.public() | {"urls": listed and listed.file_name}


def file_prefix(name: str) -> str:
    """What comes before a path, to have that argument read the file."""
    return "" if ARGUMENTS[name].kind == "file" else "@"


def labelled(argument: str, problem: str, labels: Mapping[str, str]) -> BadRequest:
    """With the name by which the asker knows that argument."""
    return BadRequest(f"Bad {labels.get(argument, argument)}: {problem}", argument)


def scope_of(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a crawl's stored options that decide what it finds, where they are not at their defaults."""
    scope = {
        name: stored[name]
        for name, argument in ARGUMENTS.items()
        if not argument.is_secret
        and name not in HOUSEKEEPING
        and stored.get(name) not in (None, _DEFAULTS[name])
    }
    return scope | ({"urls": Path(scope["urls"]).name} if "urls" in scope else {})


def _sorted_out(
    arguments: Mapping[str, Any], labels: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, Upload]]:
    """Whatever could be taken for a file's name becomes a file's text, or is refused."""
    texts: dict[str, str] = {}
    uploads: dict[str, Upload] = {}
    for name, value in arguments.items():
        if value in (None, "", [], (), {}):
            continue
        if not (argument := ARGUMENTS.get(name)):
            raise BadRequest(f"Bad {name}: a request can give only {', '.join(ARGUMENTS)}.")
        text = value.text if isinstance(value, Upload) else value
        text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        if text.encode(errors="replace").decode() != text:
            raise labelled(name, "it holds half of a surrogate pair.", labels)
        if argument.kind == "file" or argument.reads_at_file:
            uploads[name] = value if isinstance(value, Upload) else Upload(text)
        elif text.lstrip().startswith("@") and argument.kind in ("json", "text") and name not in _PLAIN_TEXT:
            raise labelled(name, "it cannot start with @.", labels)
        else:
            texts[name] = text
    return texts, uploads
