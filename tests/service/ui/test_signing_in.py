"""A service with a token, in a real browser: directly, and behind a TLS proxy."""

import socket
import ssl
import threading
from contextlib import suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
import trustme
from playwright.sync_api import expect

from tests.cli import Cli
from tests.service.client import Client
from tests.service.visiting import follow, press
from tests.sites import Answer, html


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    service = Client(Cli(tmp_path_factory.mktemp("locked")), env={"WEBCRAWLER_TOKEN": "sesame"})
    yield service
    service.process.kill()


@pytest.fixture
def proxy(locked):
    """The origin of a proxy that ends TLS, and passes all else on as it is."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) as front,
                socket.create_connection(("127.0.0.1", locked.port)) as back,
            ):
                while data := (ready := select([front, back], [], [])[0][0]).recv(1 << 16):
                    (back if ready is front else front).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def sign_in(page):
    page.get_by_label("Token").fill("sesame")
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_another_sites_link_leads_on_after_a_click_and_its_form_does_nothing(browse, locked, serve):
    target, other = serve({"/": html()}), serve({})
    other.routes["/"] = Answer(f"""<a href="{locked.origin}/ui/api?from=mail">Look</a>
        <form method=post action="{locked.origin}/ui/start">
        <input name=url value="{target.url()}"><button>Go</button>""")

    @browse
    def _(page):
        page.goto(other.url())
        follow(page, "Look")
        follow(page, "Continue")
        sign_in(page)
        expect(page).to_have_url(f"{locked.origin}/ui/api?from=mail")

        page.goto(other.url())
        press(page, "Go")
        expect(page.locator("body")).to_contain_text("refused")
        follow(page, "Continue")
        press(page, "Sign out")
        page.goto(locked.origin)
        expect(page.get_by_label("Token")).to_be_visible()

    assert target.log == []


def test_behind_a_tls_proxy_all_works_and_each_port_has_its_own_session(browse, locked, proxy, serve):
    site = serve({"/": html(text="tea")})

    @browse
    def _(page):
        page.goto(locked.origin)
        sign_in(page)
        page.goto(f"{proxy}/ui/")
        sign_in(page)
        assert sorted(cookie["secure"] for cookie in page.context.cookies()) == [False, True]
        page.get_by_label("Site address").fill(site.url())
        page.get_by_label("Keywords", exact=True).fill("tea")
        page.keyboard.press("Enter")
        follow(page, "Read the hits")
        expect(page.frame_locator("iframe").locator("mark")).to_have_text("tea")
        assert page.url.startswith(proxy)

        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()
        page.goto(locked.origin)
        expect(page.get_by_role("heading", name="Crawl a site")).to_be_visible()
