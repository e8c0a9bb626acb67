"""Every name under `.localhost` is a host of its own, on the same server."""

import threading
from collections import Counter

from tests.sites import Raw, html
from webcrawler import Crawler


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
    settings = {"CONCURRENT_REQUESTS": 2, "ROBOTSTXT_OBEY": False}

    result = Crawler(settings=settings, urls=starts, follow=False, output=tmp_path / "out").run()

    assert (result.pages, result.failures) == (28, 0)
    assert waiting == {"silent0": 2, "silent1": 2}
