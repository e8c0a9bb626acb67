"""Every name under `.localhost` is a host of its own, on the same server."""

import threading
from collections import Counter

import pytest
from scrapy.settings import Settings

from tests.sites import Raw, html
from webcrawler import Crawler
from webcrawler.extensions.slow_hosts import most_extra_slots


def test_silent_hosts_hold_up_no_other_and_keep_their_own_limit(serve, tmp_path):
    """The silent ones come first in the list, and answer only once all the others have been crawled."""
    others_are_done, waiting, served = threading.Event(), Counter(), []

    def late(host):
        waiting[host] += not others_are_done.is_set()
        others_are_done.wait(20)
        others_are_done.set()
        yield b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<p>late"

    def answer(asked):
        if (host := asked.headers["Host"].partition(".")[0]).startswith("silent"):
            return Raw(late(host))
        served.append(host)
        if len(served) == 20:
            others_are_done.set()
        return html()

    site = serve({...: answer})
    silent = [f"http://silent{host}.localhost:{site.port}/{page}" for host in range(2) for page in range(4)]
    others = [f"http://other{host}.localhost:{site.port}/" for host in range(20)]
    (starts := tmp_path / "urls.txt").write_text("\n".join(silent + others))
    settings = {"CONCURRENT_REQUESTS": 2, "SLOW_HOST_REQUESTS": 10, "ROBOTSTXT_OBEY": False}

    result = Crawler(settings=settings, urls=starts, follow=False, output=tmp_path / "out").run()

    assert (result.pages, result.failures) == (28, 0)
    assert waiting.keys() == {"silent0", "silent1"} and set(waiting.values()) <= {1, 2}


def test_the_users_limit_holds_for_slow_hosts_too(serve, tmp_path):
    site = serve({...: lambda asked: html(delay=1.4 * asked.headers["Host"].startswith("slow"))})
    hosts = [*(f"slow{number}" for number in range(4)), *(f"other{number}" for number in range(8))]
    (starts := tmp_path / "urls.txt").write_text(
        "\n".join(f"http://{host}.localhost:{site.port}/" for host in hosts)
    )
    settings = {"CONCURRENT_REQUESTS": 4, "ROBOTSTXT_OBEY": False}

    result = Crawler(settings=settings, urls=starts, follow=False, output=tmp_path / "out").run()

    assert (result.pages, site.most_in_flight) == (12, 4)


@pytest.mark.parametrize(
    ("project", "value", "priority", "extra"),
    [
        ("webcrawler.settings", 10, "project", 240),
        ("webcrawler.settings", "10", "project", 0),
        ("webcrawler.settings", 10, "spider", 0),
        ("teashop.settings", 10, "command", 240),
        ("teashop.settings", 10, "project", 0),
    ],
)
def test_only_the_default_limit_is_exceeded(monkeypatch, project, value, priority, extra):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", project)
    assert most_extra_slots(Settings({"CONCURRENT_REQUESTS": value}, priority)) == extra
