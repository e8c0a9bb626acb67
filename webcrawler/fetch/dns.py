"""Host name look-ups through the system's resolver, cached and off the event loop."""

import asyncio
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from webcrawler.fetch.shortages import check_descriptors
from webcrawler.web import addresses

_SECONDS_CACHED = 60
_HOSTS_CACHED = 10_000
# A look-up only waits. The loop's own few threads would queue every host behind a handful of dead ones.
_THREADS = ThreadPoolExecutor(max_workers=256, thread_name_prefix="dns")


class Dns:
    def __init__(self) -> None:
        self._last_public_host: str | None = None
        self._answers: dict[str, tuple[float, asyncio.Future[Sequence[str] | None]]] = {}

    async def look_up(self, host: str, *, retry_failed: bool = True) -> Sequence[str]:
        """The addresses of `host`, best first; none where it does not resolve."""
        if address := addresses.literal(host):
            return [address]
        if addresses.is_localhost(host):
            return ["127.0.0.1", "::1"]
        expiry, answer = self._answers.get(host, (0, None))
        has_failed = answer is not None and answer.done() and not answer.result()
        if answer is None or expiry < time.monotonic() or (retry_failed and has_failed):
            answer = _ask(host)
            self._answers.pop(host, None)
            self._answers[host] = (time.monotonic() + _SECONDS_CACHED, answer)
            if len(self._answers) > _HOSTS_CACHED:
                del self._answers[next(iter(self._answers))]
        # Others may be waiting for this answer when one download times out.
        found = await asyncio.shield(answer) or []
        if found and not addresses.is_private(found[0]):
            self._last_public_host = host
        return found

    async def is_down(self, host: str) -> bool:
        """For a host that was not found: whether look-ups fail for all, which says nothing of that one."""
        check_descriptors()
        _, answer = self._answers.get(host, (0, None))
        if answer is None or await asyncio.shield(answer) is not None:
            return False
        # A domain whose own name servers are broken gets no answer either, but then other names do.
        return not (self._last_public_host and await _ask(self._last_public_host))


def _ask(host: str) -> asyncio.Future[Sequence[str] | None]:
    return asyncio.get_running_loop().run_in_executor(_THREADS, _ask_system, host)


def _ask_system(host: str) -> Sequence[str] | None:
    """None where no answer came, not even that there is no such name."""
    if host.lower().rstrip(".").endswith(".invalid"):  # RFC 6761, 6.4
        return []
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError:  # an empty or overlong label
        return []
    except OSError as error:
        return [] if error.errno in (socket.EAI_NONAME, socket.EAI_NODATA) else None
    return list(dict.fromkeys(str(address[0]) for *_, address in found))
