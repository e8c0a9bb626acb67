"""Where a crawl starts: `root_url`, the `urls` file, and URLs given from Python."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from webcrawler.errors import BadArgumentError, CrawlError
from webcrawler.options.arguments import Options
from webcrawler.options.url_list import UrlList
from webcrawler.web import urls

_AUTHORITY = re.compile(r"(?:[a-zA-Z]+://)?[^/\\?#]+")


class Starts:
    """The start URLs, as typed."""

    def __init__(self, options: Options, given: Iterable[str] = (), fallback_name: str | None = None) -> None:
        """With a `fallback_name` for the folder there need be none, as for a spider with its own `start`."""
        self._options, self._fallback_name = options, fallback_name
        self._given = [options.root_url] if options.root_url else []
        if isinstance(given, str):  # Scrapy's habit, `-a start_urls=URL`
            raise CrawlError("Bad start_urls: say where to start with root_url, or with a file as urls.")
        for text in given:
            if not (url := urls.parse_typed(text)):
                raise CrawlError(
                    "Bad start URL: expected an http or https URL, such as https://example.com/."
                )
            self._given.append(url)
        self._file = UrlList(options.urls) if options.urls else None
        #: The distinct origins, in order, with the user name and password that each was given.
        self.origins = list(dict.fromkeys([*map(urls.origin, self._given), *self._file_origins()]))
        if not self.origins and options.urls:
            raise BadArgumentError("urls", f"{options.urls} lists no URL.")
        if not self.origins and not fallback_name:
            raise CrawlError("No root_url: say where to start with -a root_url=https://example.com.")

    def _file_origins(self) -> Iterator[str]:
        """Check every line. Only the part before the path needs parsing, and lines mostly share that."""
        if self._file is None:
            return
        checked: set[str] = set()
        for number, line in self._file:
            authority = match[0] if (match := _AUTHORITY.match(line)) else line
            if authority not in checked:
                if not (url := urls.parse_typed(line)):
                    raise self._file.bad_line(number, "is not an http or https URL")
                if not authority.endswith(":"):
                    checked.add(authority)
                yield urls.origin(url)

    def identities(self) -> Iterator[str]:
        ignored = self._options.ignore_params
        for url in self._given:
            yield urls.start_identity(url, ignored)
        for _, line in self._file or ():
            if parsed := urls.parse_typed(line):
                yield urls.start_identity(parsed, ignored)

    @property
    def first(self) -> str:
        return next(self.identities(), "")

    @property
    def public_origins(self) -> list[str]:
        return list(dict.fromkeys(urls.origin(urls.without_userinfo(f"{each}/")) for each in self.origins))

    @property
    def digest(self) -> str:
        """Tells one list of start URLs from another. It covers passwords too, so it is not for storing."""
        return xxh3_128_hexdigest("\n".join([*self._given, self._file.text if self._file else ""]).encode())

    @property
    def default_folder(self) -> Path:
        """`crawls/HOST_PORT/WITHIN`, or `crawls/FILE` for a file of URLs alone."""
        if not self._given and self._options.urls:
            names = [self._options.urls.name]
        elif not self._given:
            names = [self._fallback_name or ""]
        else:
            host, port = urls.host_and_port(self._given[0])
            names = [f"{host}_{port}" if port else host, *self._options.within.split("/")]
        return Path("crawls", *(re.sub(r"^\.|[^\w.%-]", "_", name) for name in names if name))
