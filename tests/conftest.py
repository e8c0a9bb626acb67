import socket
import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import trustme
from hypothesis import settings

from tests.cli import Cli
from tests.sites import Server
from webcrawler.browser.chromium import find_chromium

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Start a Server for the test: `serve(routes, host="127.0.0.2")`."""
    servers = []

    def start(*args, **kwargs):
        servers.append(Server(*args, **kwargs))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def dead_url():
    """A URL that refuses connections. Its port stays bound, so no other test's server gets it."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.9", 0))
        yield f"http://127.0.0.9:{bound.getsockname()[1]}/"


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Make a server's TLS context, `certified("127.0.0.1")`, from an authority that SSL_CERT_FILE names."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def context_for(name, issuer=authority, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(name, **options).configure_cert(context)
        return context

    return context_for


@pytest.fixture
def cli(tmp_path):
    cli = Cli(tmp_path)
    yield cli
    for process in cli.started:
        if process.code is None:
            process.kill()


@pytest.fixture(scope="session")
def chromium():
    """The path of the Chromium that a crawl would use. The test is skipped where there is none."""
    ask_playwright = (
        "from playwright.sync_api import sync_playwright\n"
        "with sync_playwright() as playwright: print(playwright.chromium.executable_path)"
    )
    path = (
        find_chromium() or subprocess.check_output([sys.executable, "-c", ask_playwright], text=True).strip()
    )
    if not Path(path).is_file():
        pytest.skip("no Chromium on PATH, and none from `playwright install chromium`")
    return path
