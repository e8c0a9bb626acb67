"""The URLs that a crawl has seen."""

from collections.abc import Sequence

from webcrawler.store.records import Reason
from webcrawler.store.writer import Writer

UNSEEN, PASSED_OVER, SETTLED, TAKEN = range(4)
# Another link to such a URL may fare better. Other skips are settled, as far as links go.
_DEPEND_ON_THE_LINK = frozenset({Reason.NOFOLLOW, Reason.DENIED, Reason.TRAP, Reason.UNSAFE})


class SeenUrls:
    """One byte for each url id, which says what became of it in this crawl."""

    def __init__(self, store: Writer) -> None:
        self._ids, self.find = store.urls, store.urls.find
        self._states = bytearray()
        self._make_room()
        for url_id, reason in store.frontier.reasons():
            self.mark(url_id, reason)
        self._at_resume = bytes(self._states)

    def _make_room(self) -> None:
        if len(self._states) <= self._ids.highest:
            self._states += bytes(self._ids.highest - len(self._states) + 4096)

    def number(self, url: str) -> int:
        url_id = self._ids.number(url)
        self._make_room()
        return url_id

    def number_all(self, urls: Sequence[str]) -> list[int]:
        url_ids = self._ids.number_all(urls)
        self._make_room()
        return url_ids

    def __getitem__(self, url_id: int) -> int:
        return self._states[url_id]

    def is_taken(self, url: str) -> bool:
        """Whether it is queued, being fetched or a page."""
        url_id = self._ids.find(url)
        return url_id is not None and self._states[url_id] == TAKEN

    def was_taken_before_resuming(self, url: str) -> bool:
        url_id = self.find(url) or 0
        return url_id < len(self._at_resume) and self._at_resume[url_id] == TAKEN

    def unsettled(self, urls: Sequence[str], url_ids: Sequence[int]) -> list[tuple[str, int]]:
        states = self._states
        return [(urls[n], url_id) for n, url_id in enumerate(url_ids) if states[url_id] < SETTLED]

    def mark(self, url_id: int, reason: str | None) -> None:
        """Note a URL as skipped for `reason`, or else as taken."""
        if reason is None:
            self._states[url_id] = TAKEN
        else:
            self._states[url_id] = PASSED_OVER if reason in _DEPEND_ON_THE_LINK else SETTLED
