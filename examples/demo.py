"""Serve the example site on loopback and crawl it into crawls/example.

The site has one of everything for a crawl to find:

    /teaware                redirects to /teaware/
    /history/clippers/      is a broken link, on /history/
    /brewing/#cold-brew     is a broken anchor, on /kinds/
    /products/              has headings and prices; its two senchas share a title
    /basket/                is forbidden by robots.txt
    /winter-box/            is in the sitemap and linked from nowhere
    /harvest/               is built by a script, and alone links to /harvest/first-flush/
    /notes/                 has a "load more" button
    /api/teas/1.json        is the first of three pages of JSON
"""

import argparse
import mimetypes
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITE = Path(__file__).with_name("site")
HOST = "127.0.0.1"
USUAL_PORT = 8765  # the same URLs on every run, so that two crawls can be compared


class SiteHandler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path in ("/robots.txt", "/sitemap.xml"):
            self.send_with_own_port()
        else:
            super().do_GET()

    def send_with_own_port(self) -> None:
        """Send a file whose URLs have to be absolute, and so name the port."""
        file = SITE / self.path.lstrip("/")
        port = self.connection.getsockname()[1]
        body = file.read_text().replace(f":{USUAL_PORT}/", f":{port}/").encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", mimetypes.types_map[file.suffix])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Leave the terminal to the crawl's own log."""


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64  # beyond the default of 5, a connection waits a second to be retried


@contextmanager
def example_site(port: int = 0) -> Iterator[str]:
    """Serve the site and yield its URL, which ends in `/`. Any free port stands in for 0 or a busy one."""
    handler = partial(SiteHandler, directory=SITE)
    try:
        server = SiteServer((HOST, port), handler)
    except OSError:
        server = SiteServer((HOST, 0), handler)
    with server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_port}/"
        finally:
            server.shutdown()


def crawl(url: str) -> int:
    webcrawler = Path(sys.executable).with_name("webcrawler")
    arguments = ["-a", f"root_url={url}", "-a", "keywords=oolong", "-a", "output=crawls/example"]
    return subprocess.call([webcrawler, "crawl", "site", *arguments])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--serve", action="store_true", help="only serve the site, until Ctrl-C")
    serve_only = parser.parse_args().serve
    with example_site(USUAL_PORT) as url, suppress(KeyboardInterrupt):
        print(f"Serving the example site at {url}", flush=True)
        if serve_only:
            threading.Event().wait()
        return crawl(url)
    return 130  # the shell's code for Ctrl-C


if __name__ == "__main__":
    sys.exit(main())
