import json
import shutil
import sys
from pathlib import Path

import pytest

from examples.demo import example_site
from tests.cli import SCRIPTS

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def shop():
    with example_site() as url:
        yield url


def test_prices_runs_as_a_script(cli, shop):
    lines = cli.spawn(sys.executable, EXAMPLES / "prices.py", shop).wait().stdout.splitlines()
    assert sorted(lines) == [
        "Assam £6.50",
        "High mountain oolong £14.00",
        "Sencha refill £7.00",
        "Sencha £8.50",
    ]


def test_prices_runs_from_the_command_line(cli, shop):
    pages = cli.crawl(shop, extractors=EXAMPLES / "prices.py", render="never").pages
    assert pages[f"{shop}products/assam/"]["data"] == {"product": [{"name": "Assam", "price": "£6.50"}]}


def test_stock_api_follows_every_page(cli, shop):
    pages = cli.crawl(f"{shop}api/teas/1.json", extractors=EXAMPLES / "stock_api.py", sitemaps=False).pages
    assert list(pages) == [f"{shop}api/teas/{number}.json" for number in (1, 2, 3)]
    assert all(page["data"]["tea"] for page in pages.values())


def test_a_project_of_ones_own_has_its_rules_pipeline_and_commands(cli, shop):
    shutil.copytree(EXAMPLES / "own_project", cli.folder, dirs_exist_ok=True)
    arguments = ["-a", f"root_url={shop}", "-a", "output=out", "-a", "sitemaps=false", "-O", "products.json"]
    cli.spawn(SCRIPTS / "scrapy", "crawl", "shop", *arguments).wait()
    products = cli.json("products.json")
    assert len(products) == 4
    assert {"name": "Assam", "price": "£6.50"} in products
    assert cli.json("out/result.json")["count"] == 6
    found = cli.spawn(SCRIPTS / "scrapy", "search", "out", "golden tips", "--json").wait().stdout
    assert [hit["url"] for hit in json.loads(found)] == [f"{shop}products/assam/"]
