"""nginx on loopback. Its access log, not a crawler's own report, says what was fetched."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import trustme

from benchmarks import BenchmarkError
from benchmarks.machine import require_program
from benchmarks.process import Process, scratch_folder

ECHO_MODULE = Path("/usr/lib/nginx/modules/ngx_http_echo_module.so")
TEMPORARY_PATHS = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
CONFIGURATION = r"""
{modules}
daemon off;
master_process off;
user root root;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    {temporary_paths}
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    log_format hits '$msec\t$request_time\t$status\t$bytes_sent\t$sent_http_content_type\t$host$uri';
    access_log access.log hits;
    log_not_found off;
    sendfile on;
    keepalive_requests 1000000;
    server {{
        root "{root}";
        location = /robots.txt {{ return 404; }}  # so that every crawler may fetch the same pages
        {directives}
    }}
}}
"""
TLS_AND_GZIP = "ssl_certificate site.pem; ssl_certificate_key site.pem; gzip on;"
DELAY = "location / {{ echo_sleep {seconds}; echo_exec @file; }} location @file {{ }}"


@dataclass(frozen=True)
class Site:
    title: str
    root: Path
    start: str = "/index.html"
    directives: str = ""  # for nginx's server block
    links_to_internet: bool = False


class Hit(NamedTuple):
    """A line of the access log."""

    asked: float
    answered: float
    size: int
    page: str | None  # host and path, where the answer was an HTML page

    @classmethod
    def parse(cls, line: str) -> Self:
        answered, seconds, status, size, content_type, address = line.split("\t")
        is_page = status == "304" or (status == "200" and content_type.startswith("text/html"))
        return cls(float(answered) - float(seconds), float(answered), int(size), address if is_page else None)


@dataclass
class Server:
    site: Site
    urls: list[str]  # the start page on each host
    log: Path
    environment: dict[str, str] = field(default_factory=dict)  # what a client needs to trust it

    @property
    def url(self) -> str:
        return self.urls[0]

    def take_hits(self) -> list[Hit]:
        """The requests answered since the last call."""
        with self.log.open("r+", errors="replace") as log:
            hits = [Hit.parse(line.rstrip("\n")) for line in log]
            log.truncate(0)
        return hits


@contextmanager
def serve(
    site: Site, *, hosts: int = 1, https: bool = False, http2: bool = False, latency: float = 0
) -> Iterator[Server]:
    nginx = require_program("nginx", package="nginx-light")
    addresses = [f"127.0.0.{number + 1}" for number in range(hosts)]
    port = free_port()
    directives = [f"listen {address}:{port}{' ssl' * https}{' http2' * http2};" for address in addresses]
    with scratch_folder() as folder:
        urls = [f"{'https' if https else 'http'}://{address}:{port}{site.start}" for address in addresses]
        server = Server(site, urls, folder / "access.log")
        if https:
            directives.append(TLS_AND_GZIP)
            server.environment["SSL_CERT_FILE"] = str(_issue_certificate(addresses, folder))
        if latency:
            directives.append(DELAY.format(seconds=latency))
        configuration = CONFIGURATION.format(
            modules=f"load_module {ECHO_MODULE};" if latency else "",
            temporary_paths=" ".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY_PATHS),
            root=site.root,
            directives="\n".join([*directives, site.directives]),
        )
        (folder / "nginx.conf").write_text(configuration)
        with Process([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder) as process:
            wait_for_port(port, process)
            process.stop_sampling()
            yield server


def _issue_certificate(addresses: list[str], folder: Path) -> Path:
    """Write the site's key and certificate, and return the file of the authority that signed them."""
    authority = trustme.CA()
    authority.issue_cert(*addresses).private_key_and_cert_chain_pem.write_to_path(folder / "site.pem")
    authority.cert_pem.write_to_path(folder / "authority.pem")
    return folder / "authority.pem"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for_port(port: int, listener: Process) -> None:
    while listener.is_running():
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    raise BenchmarkError(f"The server did not start: {listener.last_words()}")
