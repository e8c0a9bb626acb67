"""Listening for requests until the service is told to stop."""

import os
import secrets
import signal
import socket
import sys
from collections.abc import Collection
from pathlib import Path

import uvicorn

from webcrawler.errors import CrawlError
from webcrawler.service import TOKEN_VARIABLE
from webcrawler.service.access import Access, needs_token
from webcrawler.service.app import create_app


def serve(host: str, port: int, data: Path, names: Collection[str], jobs: int) -> None:
    """Raises CrawlError where it cannot start."""
    if data.exists() and not data.is_dir():
        raise CrawlError(f"Bad --data: {data} is not a folder.")
    if jobs < 1:
        raise CrawlError("Bad --jobs: expected 1 or more.")
    given_token = os.environ.get(TOKEN_VARIABLE)
    token = given_token or (secrets.token_urlsafe(24) if needs_token(host, names) else None)
    app = create_app(data, Access(host, token, names), jobs)
    with _listen(host, port) as listener:
        address = f"[{host}]" if ":" in host else host
        print(f"Open http://{address}:{listener.getsockname()[1]}/ui in a browser. Ctrl-C stops the service.")
        if token and not given_token:
            print(f"Its token is {token} (set {TOKEN_VARIABLE} to choose your own).")
        sys.stdout.flush()
        # Screens are made in threads, and Python's usual turns of 5 ms would hold up the status.
        sys.setswitchinterval(0.0005)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        # Once shut down, uvicorn raises the signal again. Let that end the process, busy threads and all.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0].rstrip(".")
        raise CrawlError(f"Cannot listen on {host}, port {port}: {cause}. See --host and --port.") from None
