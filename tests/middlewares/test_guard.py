"""DNS is a table here, and no handler runs."""

import socket
from ipaddress import ip_address

import pytest
from scrapy.exceptions import CannotResolveHostError, IgnoreRequest
from scrapy.http import Response
from scrapy.resolver import CachingThreadedResolver, dnscache

from tests.fetch.fetching import FakeCrawler, request, run
from webcrawler.errors import ErrorCode
from webcrawler.fetch.guard import AddressGuard
from webcrawler.handlers.errors import fetch_error
from webcrawler.middlewares.guard import AddressGuardMiddleware

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.5"
STOCK = "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"


@pytest.fixture(autouse=True)
def names(monkeypatch):
    table = {"public.test": [PUBLIC], "intranet.test": [PRIVATE], "mixed.test": [PUBLIC, PRIVATE]}
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: [((each,),) for each in table.get(host, [])]
    )
    yield
    dnscache.clear()


def guarded(handler, start="public.test"):
    return AddressGuardMiddleware(FakeCrawler(AddressGuard([start]), DOWNLOAD_HANDLERS={"http": handler}))


@pytest.mark.parametrize("handler", [STOCK, "own.Handler"])
@pytest.mark.parametrize("host", ["intranet.test", "mixed.test", "localhost", PRIVATE, "[::1]:81"])
def test_another_handler_is_not_given_a_private_address(handler, host):
    with pytest.raises(IgnoreRequest) as caught:
        run(guarded(handler).process_request(request(f"http://{host}/")))
    assert fetch_error(caught.value).code is ErrorCode.PRIVATE
    assert run(guarded(handler, "intranet.test").process_request(request(f"http://{host}/"))) is None


def test_our_handler_is_left_to_check_what_it_dials():
    assert (
        guarded("webcrawler.handlers.http.HttpHandler").process_request(request("http://10.0.0.5/")) is None
    )


def test_the_stock_resolver_answers_with_the_address_that_was_checked():
    resolver = CachingThreadedResolver(None, 10_000, 1)
    run(guarded(STOCK).process_request(request("http://public.test/")))
    assert resolver.getHostByName("public.test").result == PUBLIC


def test_so_does_scrapy_impersonates():
    asked = request("http://public.test:81/", {"impersonate": "chrome", "impersonate_curl_options": {"a": 1}})
    run(guarded("own.Handler").process_request(asked))
    assert asked.meta["impersonate_curl_options"] == {"a": 1, "resolve": [f"public.test:81:{PUBLIC}"]}


def test_an_unknown_name_is_left_only_to_a_handler_that_may_know_it():
    with pytest.raises(CannotResolveHostError):
        run(guarded(STOCK).process_request(request("http://gone.test/")))
    assert run(guarded("own.Handler").process_request(request("http://gone.test/"))) is None


def test_an_answer_from_a_private_address_is_thrown_away_unless_that_is_the_proxy():
    url = "http://public.test/"
    middleware, response = guarded("own.Handler"), Response(url, ip_address=ip_address(PRIVATE))
    with pytest.raises(IgnoreRequest):
        run(middleware.process_response(request(url), response))
    assert middleware.process_response(request(url, {"proxy": "http://10.0.0.5:1"}), response) is response
