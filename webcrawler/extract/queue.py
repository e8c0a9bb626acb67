"""Where a crawl from Python gets its URLs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from webcrawler.extract.current import current_page


class UrlQueue:
    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._running_crawl: Callable[[list[str]], None] | None = None

    def feed(self, urls: Iterable[str] | str) -> None:
        """Before a crawl, give it start URLs. During one, queue URLs, which may be relative to the page.

        Those are admitted like links: each is fetched once, and none gains scope or credentials.
        """
        given = [urls] if isinstance(urls, str) else [str(url) for url in urls]
        if page := current_page.get():
            page.feed(given)
        elif self._running_crawl:
            self._running_crawl(given)
        else:
            self._waiting += given

    def take_start_urls(self) -> list[str]:
        """Empty the queue, as a crawl does when it starts."""
        taken, self._waiting = self._waiting, []
        return taken

    @contextmanager
    def connected_to(self, crawl: Callable[[list[str]], None]) -> Iterator[None]:
        """Pass what is fed meanwhile, from outside an extractor, to a running crawl."""
        self._running_crawl = crawl
        try:
            yield
        finally:
            self._running_crawl = None
