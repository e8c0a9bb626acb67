import re

import pytest
from starlette.datastructures import Headers

from tests.service.client import Client
from tests.sites import until
from webcrawler.service.access import Access


def test_other_sites_pages_and_foreign_hosts_change_and_read_nothing(service, serve):
    site = serve({})
    foreign = [
        {"Origin": "http://site.test"},
        {"Origin": "null"},
        {"Origin": site.origin},
        {"Origin": service.origin + "0"},
        {"Referer": site.url()},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "site.test"},
        {"Host": f"127.0.0.1.site.test:{service.port}"},
        {"Host": f"0.0.0.0:{service.port}"},
        {"Host": ""},
    ]
    for headers in foreign:
        replies = [service.order(headers, url=site.url(), keywords=["tea"])]
        replies += [service.get(path, headers) for path in ("/", "/stop", "/resetstatus", "/storage", "/ui")]
        assert {(reply.status, *reply.json) for reply in replies} == {(403, "err")}, headers
    assert service.status["url"] is None

    own = {"Origin": service.origin, "Referer": f"{service.origin}/ui", "Sec-Fetch-Site": "same-origin"}
    for headers in own, {"Sec-Fetch-Site": "none"}, {"Host": "localhost:9"}, {"Host": "[::1]:9"}:
        assert service.get("/", headers).status == 200


def test_with_a_token_only_its_holders_are_answered(cli):
    service = Client(cli, env={"WEBCRAWLER_TOKEN": "sesame"})
    for headers in {}, {"Authorization": "Bearer wrong"}, {"Cookie": "webcrawler_session=sesame"}:
        assert service.get("/storage", headers).status == 403
    assert service.get("/storage", {"Authorization": "Bearer sesame"}).status == 200
    assert service.get("/", {"Accept": "text/html"}).headers["Location"] == "/ui/sign-in"
    assert service.submit("/ui/sign-in", token="wröng").status == 403

    cookie = service.submit("/ui/sign-in", token="sesame").headers["Set-Cookie"]
    assert "sesame" not in cookie + service.process.stdout
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    signed_in = {"Cookie": cookie.partition(";")[0]}
    assert [service.get(path, signed_in).status for path in ("/ui", "/stop", "/resetstatus")] == [
        200,
        403,
        403,
    ]


def test_a_service_with_another_name_makes_up_a_token(cli):
    service = Client(cli, "--name", "crawler.test")
    token = until(lambda: re.search(r"token is (\S+)", service.process.stdout))[1]
    assert service.get("/", {"Host": "crawler.test"}).status == 403
    assert service.get("/", {"Host": "crawler.test", "Authorization": f"Bearer {token}"}).status == 200


def test_beyond_loopback_there_is_no_access_without_a_token():
    with pytest.raises(ValueError, match="needs a token"):
        Access("0.0.0.0", None)


def test_beyond_loopback_addresses_and_given_names_are_the_only_hosts():
    access = Access("0.0.0.0", "sesame", ["Crawler.test"])
    hosts = ["192.0.2.7:8080", "[2001:db8::7]:8080", "crawler.test", "site.test"]
    assert [access.objection(Headers({"Host": host})) is None for host in hosts] == [True, True, True, False]
