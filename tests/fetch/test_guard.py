"""DNS is a table here, and connections are recorded instead of made."""

import asyncio
import errno
import socket
import threading

import pytest
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    IgnoreRequest,
)

from tests.fetch.fetching import fetch, is_retried, request, with_handler
from webcrawler.errors import ErrorCode, FetchError
from webcrawler.fetch import dns, transfers
from webcrawler.fetch.guard import AddressGuard
from webcrawler.handlers.errors import fetch_error

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"
REFUSED = "refused by the guard"


class Network:
    def __init__(self):
        self.names = {"public.test": [PUBLIC], "intranet.test": [PRIVATE], "wiki.test": ["10.0.0.6"]}
        self.errno = errno.ECONNREFUSED
        self.looked_up = []
        self.dialled = []
        self._system = socket.getaddrinfo

    def getaddrinfo(self, host, port, *args, **kwargs):
        self.looked_up.append(host)
        # Numeric only: the system reads odd spellings of an address, and asks no DNS server.
        return [
            found
            for address in self.names.get(host, [host])
            for found in self._system(address, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        ]

    def connect(self, family, address, kind=None):
        self.dialled.append(address)
        raise OSError(self.errno, "recorded")

    async def visit(self, handler, host, **meta):
        """The addresses that a request for `host` dials, or REFUSED."""
        self.dialled = []
        try:
            await handler.download_request(request(f"http://{host}/", meta))
        except (IgnoreRequest, FetchError) as error:
            assert not is_retried(error)
            assert self.dialled == []
            return REFUSED
        except (DownloadConnectionRefusedError, DownloadFailedError, CannotResolveHostError):
            return sorted(set(self.dialled))

    def crawl(self, starts, *hosts, public_only=False, **meta):
        async def use(handler):
            return [await self.visit(handler, host, **meta) for host in hosts]

        return with_handler(use, AddressGuard(starts, public_only=public_only))


@pytest.fixture
def network(monkeypatch):
    network = Network()
    monkeypatch.setattr(socket, "getaddrinfo", network.getaddrinfo)
    monkeypatch.setattr(transfers, "new_socket", network.connect)
    return network


@pytest.mark.parametrize("proxy", [None, "http://10.9.9.9:3128"])
@pytest.mark.parametrize(
    "host",
    [
        *("intranet.test", "localhost", "app.localhost.", "127.0.0.1:8080", "0.0.0.0", "100.64.0.1"),
        *("169.254.1.1", "2130706433", "0x7f.1", "0177.0.0.1", "127.1", "public.test@10.0.0.5"),
        *("[::1]", "[::]", "[::ffff:7f00:1]", "[64:ff9b::a00:5]", "[2002:a00:5::]", "[fe80::1]"),
    ],
)
def test_a_public_crawl_reaches_no_private_address(network, host, proxy):
    assert network.crawl(["public.test"], host, proxy=proxy) == [REFUSED]


def test_a_public_crawl_reaches_public_addresses(network):
    network.names["other.test"] = ["2606:2800::1"]
    assert network.crawl([PUBLIC], "other.test", "8.8.8.8") == [["2606:2800::1"], ["8.8.8.8"]]


def test_of_a_mixed_answer_only_the_public_part_is_dialled(network):
    network.names["mixed.test"] = [PRIVATE, PUBLIC, "::1"]
    assert network.crawl(["mixed.test"], "mixed.test", "wiki.test") == [[PUBLIC], REFUSED]


def test_a_crawl_whose_starts_are_all_private_is_not_guarded(network):
    reached = network.crawl(["intranet.test", "[::1]"], "wiki.test", "127.0.0.2", "public.test")
    assert reached == [["10.0.0.6"], ["127.0.0.2"], [PUBLIC]]


def test_among_mixed_starts_only_the_private_start_may_be_private(network):
    starts = ["public.test", "intranet.test", "[::1]"]
    reached = network.crawl(starts, "wiki.test", "intranet.test", "[::1]", PRIVATE)
    assert reached == [REFUSED, [PRIVATE], ["::1"], REFUSED]


@pytest.mark.parametrize("starts", [["gone.test"], ["gone.test", "intranet.test"], []])
def test_a_start_that_does_not_resolve_leaves_the_guard_on(network, starts):
    assert network.crawl(starts, "wiki.test") == [REFUSED]


@pytest.mark.parametrize("first", [[PUBLIC], []])
def test_a_start_host_cannot_turn_private_later(network, monkeypatch, first):
    monkeypatch.setattr(dns, "_SECONDS_CACHED", -1)

    async def use(handler):
        reached = []
        for answer in (first, [PRIVATE]):
            network.names["rebound.test"] = answer
            reached.append(await network.visit(handler, "rebound.test"))
        return reached

    assert with_handler(use, AddressGuard(["rebound.test"])) == [first, REFUSED]


def test_a_private_proxy_is_exempt_and_its_target_is_judged(network):
    network.names["mixed.test"] = [PUBLIC, PRIVATE]
    hosts = ("public.test", "gone.test", "mixed.test")
    reached = network.crawl(["public.test"], *hosts, proxy="http://10.9.9.9:3128")
    assert reached == [["10.9.9.9"], ["10.9.9.9"], REFUSED]


def test_a_long_list_of_starts_is_not_looked_up_to_refuse_a_link(network):
    starts = [f"site{n}.test" for n in range(100_000)]
    network.names |= dict.fromkeys(starts, (PUBLIC,))
    assert network.crawl(starts, "intranet.test") == [REFUSED]
    assert len(network.looked_up) < 50


def test_a_host_is_looked_up_once_and_a_failure_again(network):
    network.crawl([PUBLIC], "public.test", "public.test:8080", "gone.test", "gone.test")
    assert network.looked_up == ["public.test", "gone.test", "gone.test"]


def test_many_hosts_are_looked_up_at_once(monkeypatch):
    everyone_waiting = threading.Barrier(200, timeout=20)

    def getaddrinfo(*args, **kwargs):
        everyone_waiting.wait()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (PUBLIC, 0))]

    async def use(handler):
        guard = AddressGuard([PUBLIC])
        return await asyncio.gather(*(guard.addresses(f"site{n}.test") for n in range(200)))

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    assert with_handler(use) == [[PUBLIC]] * 200


def test_public_only_refuses_even_a_private_start(network):
    starts = ["intranet.test", PRIVATE]
    assert network.crawl(starts, *starts, "public.test", public_only=True) == [REFUSED, REFUSED, [PUBLIC]]


def failure(url):
    with pytest.raises(Exception) as caught:
        fetch(url, guard=AddressGuard([PUBLIC]))
    return fetch_error(caught.value).code


@pytest.mark.parametrize(
    ("number", "host", "code"),
    [
        (errno.EMFILE, "public.test", ErrorCode.SHORTAGE),
        (errno.ENOMEM, "public.test", ErrorCode.SHORTAGE),
        (errno.ENETUNREACH, "public.test", ErrorCode.SHORTAGE),
        (errno.ENETUNREACH, "[2606:2800::1]", ErrorCode.CONNECTION),
        (errno.EHOSTUNREACH, "public.test", ErrorCode.CONNECTION),
    ],
)
def test_a_shortage_on_this_machine_is_not_the_sites_failure(network, number, host, code):
    network.errno = number
    assert failure(f"http://{host}/") is code


def test_an_unanswered_look_up_is_the_hosts_failure_only_while_other_names_resolve(network, monkeypatch):
    def getaddrinfo(host, *args, **options):
        if host not in network.names:
            raise socket.gaierror(socket.EAI_AGAIN, "no answer")
        return network.getaddrinfo(host, None)

    async def code(handler, host):
        with pytest.raises(Exception) as caught:
            await handler.download_request(request(f"http://{host}/"))
        return fetch_error(caught.value).code

    async def use(handler):
        codes = [await code(handler, host) for host in ("lame.test", "a.invalid", "public.test", "lame.test")]
        network.names.clear()
        return [*codes, await code(handler, "lame.test")]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    codes = with_handler(use, AddressGuard([PUBLIC]))
    assert codes == ["shortage", "dns", "connection_refused", "dns", "shortage"]
