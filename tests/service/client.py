"""`webcrawler serve` in a process of its own, and a plain HTTP client for it."""

import http.client
import json
import re
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from parsel import Selector

from tests.sites import until


class Reply(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def marks(self):
        return re.findall(r"<mark[^>]*>(.*?)</mark>", self.text)


class Client:
    def __init__(self, cli, *arguments, **options):
        self.process = cli.start("serve", "--port", 0, *arguments, **options)
        self.port = int(until(lambda: re.search(r":(\d+)/ui", self.process.stdout))[1])
        self.origin = f"http://127.0.0.1:{self.port}"

    def send(self, method, target, body=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(errors="replace"), response.headers)
        finally:
            connection.close()

    def get(self, path, headers=None, **query):
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path, headers=headers)

    def submit(self, target, **fields):
        return self.send(
            "POST", target, urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"}
        )

    def press(self, screen, label, **fields):
        """Send the screen's first form that has this button."""
        form = Selector(self.get(screen).text).xpath("//form[.//button=$label]", label=label)[0]
        return self.submit(form.attrib["action"], **fields)

    def order(self, headers=None, /, **body):
        return self.send(
            "POST", "/crawler", json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
        )

    @property
    def status(self):
        return self.get("/").json

    @property
    def storage(self):
        return self.get("/storage").json["keywords"]

    @property
    def children(self):
        return psutil.Process(self.process.popen.pid).children(recursive=True)

    def start(self, url, *keywords, **body):
        reply = self.order(url=url, keywords=keywords or ["tea"], **body)
        assert reply.status == 200, reply.text
        return reply.json

    def settle(self):
        """Wait for the crawl to end, and return the status."""
        until(lambda: not self.status["inProgress"], seconds=120)
        return self.status

    def crawl(self, url, *keywords, **body):
        self.start(url, *keywords, **body)
        status = self.settle()
        assert status["error"] is None
        return status
