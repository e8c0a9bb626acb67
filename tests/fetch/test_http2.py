import asyncio
import os
import shutil
import socket
import subprocess
from datetime import UTC, datetime

import pytest
import trustme
from scrapy.exceptions import DownloadTimeoutError

from tests.fetch.fetching import fetch, fetch_all, request, with_handler
from tests.sites import html, until, unused_port
from webcrawler.fetch import budget
from webcrawler.meta import PAGE_BODY_ONLY

END = datetime(2099, 5, 6, tzinfo=UTC)
CONFIG = """
    daemon off; master_process off; pid nginx.pid; events {}
    http {
        access_log off; client_body_temp_path .; proxy_temp_path .;
        fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
        server {
            listen 127.0.0.1:PORT ssl http2; ssl_certificate site.pem; ssl_certificate_key site.pem;
            merge_slashes off; default_type application/zip;
            location / { return 200 "$connection $request_uri"; }
            location /large { root .; }
        }
    }
"""


@pytest.fixture
def nginx(tmp_path, monkeypatch):
    """The origin of a real HTTP/2 server, which answers with the connection's number and the target."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("no nginx")
    authority, port = trustme.CA(), unused_port()
    authority.cert_pem.write_to_path(tmp_path / "root.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    certificate = authority.issue_cert("127.0.0.1", not_after=END)
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    (tmp_path / "large").write_bytes(bytes(3_000_000))
    (tmp_path / "nginx.conf").write_text(CONFIG.replace("PORT", str(port)))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(is_listening)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def test_requests_share_one_connection_and_each_learns_when_the_certificate_ends(nginx):
    targets = [f"//{n}/%7e?" for n in range(20)]
    requests = [request(nginx + target) for target in targets]

    async def use(handler):
        return await asyncio.gather(*map(handler.download_request, requests))

    responses = with_handler(use)
    connections, asked = zip(*(response.body.decode().split() for response in responses), strict=True)
    assert ({response.protocol for response in responses}, len(set(connections))) == ({"h2"}, 1)
    assert list(asked) == targets
    assert {each.meta["certificate_expires"] for each in requests} == {END.isoformat()}


def test_a_dropped_body_costs_only_its_own_stream(nginx):
    large = f"{nginx}/large"
    first, dropped, whole, last = fetch_all(nginx, request(large, {PAGE_BODY_ONLY: True}), large, nginx)
    assert (dropped.flags, len(whole.body), last.body) == (["body_dropped"], 3_000_000, first.body)


def test_many_long_streams_that_would_wait_go_on_without_http2(nginx, monkeypatch):
    monkeypatch.setattr(budget, "_BUDGET_BYTES", 1_000_000)

    async def use(handler):
        async def visit():
            response = await handler.download_request(request(f"{nginx}/large"))
            return response.protocol, len(response.body)

        return await asyncio.gather(*(visit() for _ in range(30)))

    assert set(with_handler(use)) == {("h2", 3_000_000), ("HTTP/1.1", 3_000_000)}


def test_a_server_that_agrees_to_http2_and_does_not_speak_it_is_read(serve, certified):
    context = certified("127.0.0.1")
    context.set_alpn_protocols(["h2", "http/1.1"])
    site = serve({...: html()}, tls=context)
    assert [(r.status, r.protocol) for r in fetch_all(*site.urls("/a", "/b"))] == [(200, "HTTP/1.1")] * 2


def test_a_server_that_hangs_in_http2_is_retried_without_it(certified):
    context = certified("127.0.0.1")
    context.set_alpn_protocols(["h2", "http/1.1"])

    async def answer(reader, writer):
        if (await reader.read(4096)).startswith(b"GET"):
            writer.write(b"HTTP/1.1 204 Fine\r\n\r\n")
        await reader.read()

    async def use(handler):
        server = await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context)
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        with pytest.raises(DownloadTimeoutError):
            await handler.download_request(request(url, {"download_timeout": 0.7}))
        return await handler.download_request(request(url))

    assert with_handler(use).status == 204


def test_a_post_is_answered_by_an_http2_server(nginx):
    assert fetch(request(f"{nginx}/form", method="POST", body="a=1")).body.endswith(b" /form")
