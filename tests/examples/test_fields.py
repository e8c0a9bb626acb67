"""docs/fields.md, followed on the example site."""

import csv
import json

from examples.demo import example_site
from tests.cli import ENVIRONMENT, SCRIPTS
from tests.test_manual import code_blocks


def test_the_examples_do_what_the_page_says(cli):
    afterwards, during, structured = code_blocks("docs/fields.md", "sh")
    [table] = code_blocks("docs/fields.md", "csv")
    with example_site() as url:

        def follow(script):
            script = script.replace("https://example.com/", url).replace("https://example.com", url)
            script = script.replace("crawl site", "crawl site -a render=never")
            path = f"{SCRIPTS}:{ENVIRONMENT['PATH']}"
            return cli.spawn("sh", "-ec", script, env={"PATH": path}).wait()

        assert follow(afterwards).stdout == table.replace("https://example.com/", url)
        # The site is unchanged, so this crawl reads the stored bodies.
        assert "origin on 4 pages, name on " in follow(during).stderr
        follow(structured)

    pages = {
        page["url"]: page for page in map(json.loads, (cli.folder / "pages.jsonl").read_text().splitlines())
    }
    assam = f"{url}products/assam/"
    assert pages[assam]["data"] == {"name": ["Assam"], "origin": ["Assam, India"]}
    rows = list(csv.DictReader((cli.folder / "shop.csv").read_text().splitlines()))
    assert {"url": assam, "name": "Assam", "origin": "Assam, India"} in rows
    [product] = map(json.loads, (cli.folder / "structured.jsonl").read_text().splitlines())
    assert (product["url"], product["json_ld"][0]["offers"]["price"]) == (assam, "6.50")
