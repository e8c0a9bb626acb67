"""Real HTTP servers on loopback that answer from a table and remember what they were asked."""

import socket
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

HOUSEKEEPING = ("/robots.txt", "/sitemap.xml")


@dataclass
class Answer:
    body: str | bytes = b""
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)  # a list of values repeats the header
    delay: float = 0


@dataclass
class Raw:
    """Bytes that go on the wire as they are, or an iterable of them. Then the connection closes."""

    chunks: object


@dataclass
class Asked:
    method: str
    target: str
    headers: Message
    at: float
    body: bytes = b""
    status: int | None = None


def html(*hrefs, text="", head="", **answer):
    anchors = " ".join(f'<a href="{href}">more</a>' for href in hrefs)
    return Answer(f"<!doctype html><head>{head}</head><body><p>{text}</p>{anchors}</body>", **answer)


def text(body, **answer):
    return Answer(body, content_type="text/plain; charset=utf-8", **answer)


def moved(location, status=302, **headers):
    extra = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer(status=status, headers={"Location": location, **extra})


def spelled(number):
    """A different word for each number, so that generated pages each have text of their own."""
    return "".join("tanemisolu"[int(digit)] + "r" for digit in str(number))


def branching(size, fan=4, delay=0):
    """Routes for `size` pages, in which each links to `fan` children and home."""
    targets = ["/", *(f"/n/{n}" for n in range(1, size))]
    return {
        target: html(*targets[n * fan + 1 : (n + 1) * fan + 1], "/", text=spelled(n), delay=delay)
        for n, target in enumerate(targets)
    }


def unused_port(host="127.0.0.1"):
    with socket.create_server((host, 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=30):
    """Wait for `condition()` to be true, and return its value."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise TimeoutError("the condition never came true")
        time.sleep(0.01)
    return value


class Server(ThreadingTCPServer):
    """`routes` maps a request target to an Answer, a Raw, or a function of the Asked that returns one.

    `...` is the route for any other target but robots.txt and sitemap.xml. The rest is a 404.
    """

    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, routes, host="127.0.0.1", tls=None, port=0):
        super().__init__((host, port), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.routes = routes
        self.log = []
        self.lock = threading.RLock()
        self.in_flight = self.most_in_flight = 0
        self.port = self.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def url(self, target="/"):
        return self.origin + target

    def urls(self, *targets):
        return [self.url(target) for target in targets]

    @property
    def requested(self):
        """The targets asked for, in order, without robots.txt and sitemap.xml."""
        return [asked.target for asked in self.log if asked.target not in HOUSEKEEPING]

    def answer(self, asked):
        with self.lock:
            self.log.append(asked)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            other = None if asked.target in HOUSEKEEPING else self.routes.get(...)
            answer = self.routes.get(asked.target, other) or Answer("Nothing here", 404)
            if callable(answer):
                answer = answer(asked)
        if isinstance(answer, Answer):
            asked.status = answer.status
            time.sleep(answer.delay)
        with self.lock:
            self.in_flight -= 1
        return answer

    def handle_error(self, request, client_address):
        """A crawler that hangs up, or is killed, is no error."""

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.requestline.split()[1]  # self.path has its leading slashes collapsed
        answer = self.server.answer(Asked(self.command, target, self.headers, time.monotonic(), sent))
        if isinstance(answer, Raw):
            self.close_connection = True
            for chunk in [answer.chunks] if isinstance(answer.chunks, bytes) else answer.chunks:
                self.wfile.write(chunk)
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        headers = {"Content-Type": answer.content_type, "Content-Length": len(body)} | answer.headers
        self.send_response_only(answer.status)
        for name, values in headers.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD" and answer.status != 304:
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *args):
        pass
