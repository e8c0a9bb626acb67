import sys
from urllib.parse import urlsplit
from urllib.request import urlopen

from examples import demo
from tests.sites import until


def read(url):
    with urlopen(url) as answer:
        return answer.read().decode()


def test_another_port_stands_in_for_a_busy_one_and_the_site_names_it():
    with demo.example_site() as first, demo.example_site(urlsplit(first).port) as second:
        assert second != first
        assert f"Sitemap: {second}sitemap.xml" in read(second + "robots.txt")
        assert f"<loc>{second}winter-box/</loc>" in read(second + "sitemap.xml")


def test_serve_only_serves(cli):
    server = cli.spawn(sys.executable, demo.__file__, "--serve")
    until(lambda: server.stdout.endswith("\n"))

    assert "Second Steep" in read(server.stdout.split()[-1])
    assert not (cli.folder / "crawls").exists()


def test_the_demo_crawls_the_site_with_a_keyword(cli):
    cli.spawn(sys.executable, demo.__file__).wait()

    pages = cli.json("crawls/example/result.json")["pages"]
    codes = {urlsplit(page["url"]).path: page["code"] for page in pages}
    assert (codes["/teaware"], codes["/history/clippers/"], codes["/winter-box/"]) == (301, 404, 200)
    assert "/basket/" not in codes
    hits = cli.json("crawls/example/keywords.json")["keywords"]["oolong"]
    assert "/products/high-mountain-oolong/" in [urlsplit(url).path for url in hits]
