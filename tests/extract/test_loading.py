import pytest

from tests.sites import html
from webcrawler.errors import CrawlError
from webcrawler.extract.loading import load_extractors

SHOP = """
from webcrawler import Extractor
from helpers import TOPIC

class Base(Extractor):
    pass

class Title(Base):
    async def extract(self, response, bus, queue):
        await bus.push(TOPIC, response.css("p::text").get())

class Unrelated:
    pass
"""


@pytest.fixture
def files(cli):
    (cli.folder / "shop.py").write_text(SHOP)
    (cli.folder / "helpers.py").write_text("TOPIC = 'first'")
    (cli.folder / "broken.py").write_text("def (")


@pytest.mark.parametrize("name", ["shop.py", "shop.Title"])
def test_a_file_or_a_dotted_path_in_the_working_folder(cli, serve, files, name):
    site = serve({"/": html(text="Sencha")})
    assert cli.crawl(site.url(), extractors=name).pages[site.url()]["data"] == {"first": ["Sencha"]}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.py", "no such file"),
        ("helpers.py", "defines no Extractor"),
        ("broken.py", "SyntaxError"),
        ("shop.Absent", "Absent"),
        ("shop.Unrelated", "not a subclass"),
        ("Title", "dotted path"),
    ],
)
def test_a_bad_name_is_one_line_before_anything_is_fetched_or_written(cli, serve, files, name, cause):
    site = serve({"/": html()})
    line = cli.start_crawl(site.url(), extractors=name).failure()
    assert name in line
    assert cause in line
    assert site.log == []
    assert not (cli.folder / "out").exists()


def test_a_files_ending_may_be_in_capitals(cli, files):
    (cli.folder / "shop.py").rename(cli.folder / "Shop.PY")
    assert [type(each).__name__ for each in load_extractors([str(cli.folder / "Shop.PY")])] == ["Title"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("shop.PY", "there is no such file, but there is shop.py"),
        ("absent.PY", "there is no such file"),
        ("old/shop", "there is no such file"),
        ("shop.txt", "ends with .py"),
        ("./", "it is a folder"),
    ],
)
def test_what_is_meant_for_a_file_is_not_taken_for_a_module(cli, files, monkeypatch, name, cause):
    (cli.folder / "shop.txt").write_text(SHOP)
    monkeypatch.chdir(cli.folder)
    with pytest.raises(CrawlError, match=cause):
        load_extractors([name])
