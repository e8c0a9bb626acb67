"""The crawl's cookie jars, and which cookies a request carries."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from time import time

from webcrawler.store.records import SentCookies
from webcrawler.web.cookies import CookieJar


class CookieJars(defaultdict[Hashable, CookieJar]):
    def __init__(self) -> None:
        super().__init__(CookieJar)

    def header(self, url: str, jar: Hashable, seeds: Sequence[bytes]) -> bytes:
        """Each seed, a `name=value` from the user, is sent until the site sets a cookie of that name."""
        pairs = self[jar].pairs_for(url, time()) if jar in self else []
        renewed = {pair.partition(b"=")[0] for pair in pairs}
        return b"; ".join([pair for pair in seeds if pair.partition(b"=")[0] not in renewed] + pairs)

    def have_changed(self, url: str, sent: SentCookies) -> bool:
        return self.header(url, sent.jar, sent.seeds) != sent.header
