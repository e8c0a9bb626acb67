"""Every name under `.localhost` is a host of its own, on the same server."""

import threading
from collections import Counter, defaultdict

from tests.sites import Answer, html, text
from webcrawler import Crawler
from webcrawler.frontier import hosts, queues


def test_a_host_comes_back_from_disk_with_its_robots_txt(serve, tmp_path, monkeypatch):
    """Each host is left for all the others between its start page, the pages below and its sitemap."""
    monkeypatch.setattr(hosts, "_NEWEST_KEPT", 2)
    monkeypatch.setattr(queues, "_LONG_LINE", 2)
    asked, in_memory, shelve = Counter(), [], hosts.Hosts.shelve
    monkeypatch.setattr(
        hosts.Hosts, "shelve", lambda self, test: (shelve(self, test), in_memory.append(len(self.in_memory)))
    )

    def answer(request):
        asked[request.headers["Host"], request.target] += 1
        if request.target == "/robots.txt":
            return text("User-agent: *\nDisallow: /secret")
        return html("/open", "/secret") if request.target != "/sitemap.xml" else Answer(status=404)

    site = serve({...: answer, "/robots.txt": answer, "/sitemap.xml": answer})
    (starts := tmp_path / "urls.txt").write_text(
        "\n".join(f"http://h{number}.localhost:{site.port}/" for number in range(150))
    )

    result = Crawler(settings={"CONCURRENT_REQUESTS": 4}, urls=starts, output=tmp_path / "out").run()

    assert (result.pages, result.failures, set(asked.values())) == (300, 0, {1})
    assert {path for _, path in asked} == {"/", "/open", "/robots.txt", "/sitemap.xml"}
    assert min(in_memory) < 75


def test_while_other_hosts_wait_a_hosts_pages_share_one_connection(serve, tmp_path):
    """The server has a thread for each connection. The last hosts have the slots to themselves."""
    threads = defaultdict(set)

    def answer(request):
        threads[request.headers["Host"].partition(".")[0]].add(threading.current_thread())
        return html(delay=0.02)

    site = serve({...: answer})
    listed = [f"http://h{host}.localhost:{site.port}/{page}" for host in range(16) for page in range(4)]
    (starts := tmp_path / "urls.txt").write_text("\n".join(listed))
    settings = {"CONCURRENT_REQUESTS": 4, "ROBOTSTXT_OBEY": False}

    result = Crawler(settings=settings, urls=starts, follow=False, output=tmp_path / "out").run()

    assert (result.pages, site.most_in_flight) == (64, 4)
    assert [len(threads[f"h{host}"]) for host in range(8)] == [1] * 8
