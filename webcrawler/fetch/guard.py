"""Keeps a crawl that starts on the public web away from private addresses."""

import asyncio
from collections import deque
from collections.abc import Collection, Sequence
from itertools import islice

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch.dns import Dns
from webcrawler.web import urls
from webcrawler.web.addresses import is_private

_LOOK_UPS_AT_ONCE = 16
_REFUSAL = "is a private address, and the crawl keeps to public ones"


class AddressGuard:
    """Private addresses are open to a start host that is private itself, and to all where every one is.

    A start host's first look-up settles what it is, so a later DNS answer gains it nothing. One that
    does not resolve, or has any public address, counts as public. With `public_only`, private addresses are
    open to none.
    """

    def __init__(self, start_hosts: Collection[str], *, public_only: bool = False) -> None:
        self.dns = Dns()
        self._public_only = public_only
        # Whether each is private: None until it has been looked up.
        self._starts: dict[str, bool | None] = dict.fromkeys(host.strip("[]") for host in start_hosts)
        self._unsettled_starts = deque(self._starts)
        self._began_in_public = False
        self._settling = asyncio.Lock()

    @property
    def has_starts(self) -> bool:
        return bool(self._starts)

    def add_start(self, host: str) -> None:
        if (host := host.strip("[]")) not in self._starts:
            self._starts[host] = None
            self._unsettled_starts.append(host)

    async def addresses(self, host: str) -> Sequence[str]:
        """The addresses of `host` that may be connected to; none where it does not resolve.

        Connect to these and do not look the name up again. Raises FetchError where all are barred.
        """
        found = await self._look_up(host)
        public = [address for address in found if not is_private(address)]
        if len(public) == len(found) or await self.may_be_private(host):
            return found
        if not public:
            raise FetchError(ErrorCode.PRIVATE, f"{found[0]} {_REFUSAL}")
        return public

    async def check(self, url: str, dialled: str | None = None) -> Sequence[str]:
        """Raise FetchError unless `url` may be handed to a proxy or another client. Returns its addresses.

        Those choose the address themselves, so one private address is enough. A name that does not resolve
        here passes: behind a proxy there is often no DNS.
        """
        host, _ = urls.host_and_port(url)
        found = [dialled] if dialled else await self._look_up(host, retry_failed=False)
        private = next(filter(is_private, found), None)
        if private and not await self.may_be_private(host):
            raise FetchError(ErrorCode.PRIVATE, f"{private} {_REFUSAL}")
        return found

    async def _look_up(self, host: str, *, retry_failed: bool = True) -> Sequence[str]:
        host = host.strip("[]")
        found = await self.dns.look_up(host, retry_failed=retry_failed)
        if self._starts.get(host, False) is None:
            self._starts[host] = bool(found) and all(map(is_private, found))
            self._began_in_public |= not self._starts[host]
        return found

    async def is_private_start(self, host: str) -> bool:
        """Whether private addresses are open to `host` on its own account, looking it up if need be."""
        if self._starts.get(host, False) is None:
            await self._look_up(host)
        return bool(self._starts.get(host)) and not self._public_only

    async def may_be_private(self, host: str) -> bool:
        if self._public_only:
            return False
        if self._starts.get(host.strip("[]")):
            return True
        async with self._settling:
            # One public start host answers the question, so a long list is rarely looked up to its end.
            while self._unsettled_starts and not self._began_in_public:
                some = list(islice(self._unsettled_starts, _LOOK_UPS_AT_ONCE))
                await asyncio.gather(*map(self.is_private_start, some))
                for _ in some:  # only now, since this call may be cancelled
                    self._unsettled_starts.popleft()
        return bool(self._starts) and not self._began_in_public
