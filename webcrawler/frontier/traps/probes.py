"""What the review of cut URLs works with. A probe is a request whose answer does not become a page."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from webcrawler.web.fingerprints import Fingerprint


class Cut(NamedTuple):
    """A URL that was skipped as a trap."""

    url: str
    parent: str
    mark: int


class ProbeResult(NamedTuple):
    url: str  # after redirects
    status: int
    links: Sequence[str]
    fingerprint: Fingerprint | None


#: Gives None where the site's answer could not be had.
Probe = Callable[[str], Awaitable[ProbeResult | None]]
