"""The manual against the product."""

import re
import shutil
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from examples.demo import example_site
from tests.cli import ENVIRONMENT, SCRIPTS
from tests.sites import Answer
from webcrawler import Crawler
from webcrawler.items import Page
from webcrawler.options.arguments import Options
from webcrawler.store.records import Reason

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def table(page, heading):
    """The cells of each row of the table whose first column has this heading."""
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", (PROJECT / page).read_text(), re.MULTILINE)[1]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows.splitlines()]


def names(rows):
    return [name for first, *_ in rows for name in re.findall(r"`(.+?)`", first)]


def code_blocks(page, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
    assert blocks
    return blocks


@pytest.fixture(scope="module")
def shop():
    with example_site() as url:
        yield url.removesuffix("/")


def test_the_arguments_and_their_defaults_are_the_models():
    rows = table("docs/crawling.md", "`-a`")
    assert names(rows) == list(Options.model_fields)
    for name, (*_, default) in zip(Options.model_fields, rows, strict=True):
        if (value := Options.model_fields[name].default) not in (None, (), {}):
            assert default == f"`{str(value).lower()}`"


def test_the_skip_reasons_and_feed_fields_are_the_codes():
    assert names(table("docs/crawling.md", "reason")) == list(Reason)
    assert names(table("docs/outputs.md", "field")) == [field.name for field in fields(Page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or f"#-{anchor}\n" in target.read_text().lower().replace(" ", "-"), anchor


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_help_names_every_command_and_every_argument(cli):
    overview = cli.run("--help").stdout
    for command in "crawl", "search", "audit", "diff", "export", "serve":
        assert f"webcrawler {command}" in overview
    arguments = cli.run("crawl", "--help").stdout
    assert all(f"\n  {name} " in arguments for name in Options.model_fields)


def test_the_recipes_do_what_they_say(cli, shop):
    def follow(recipe, code=0):
        script = recipe.replace("https://example.com", shop).replace(
            "crawl site", "crawl site -a render=never"
        )
        script = script.replace("linkcheck ", "linkcheck -a render=never ")
        path = f"{SCRIPTS}:{ENVIRONMENT['PATH']}"
        return cli.spawn("sh", "-ec", script, env={"PATH": path}).wait(code)

    links, watch, login, prices, markdown, chunks, search = code_blocks("docs/recipes.md", "sh")
    assert "/history/clippers/" in follow(links, code=1).stdout
    assert (cli.folder / "report.html").exists()
    follow(watch, code=3)  # there is nothing to compare the first crawl with
    follow(watch)
    follow(login)
    assert cli.json("crawls/members/result.json")["fin"]
    follow(prices)
    assert f"{shop}/products/,Assam,£6.50" in (cli.folder / "prices.csv").read_text().splitlines()
    follow(markdown)
    assert "golden tips" in (cli.folder / "md/products/assam/index.md").read_text()
    assert f"]({shop}/products/assam/)" in (cli.folder / "llms.txt").read_text()
    assert "golden tips" in (cli.folder / "llms-full.txt").read_text()
    follow(chunks)
    assert "golden tips" in (cli.folder / "changes.jsonl").read_text()
    shown = follow(search).stdout
    assert f"{shop}/products/assam/" in shown
    assert "No changes." in shown


def test_the_first_extractor_runs_as_written(cli, shop):
    [script] = code_blocks("docs/extractors.md", "python")
    printed = cli.spawn(sys.executable, "-c", script.replace("https://example.com", shop)).wait().stdout
    assert f"{shop}/products/assam/ Assam\n" in printed


def test_the_contributors_examples_register_a_check_and_an_export(cli, serve):
    _, check, export = code_blocks("CONTRIBUTING.md", "python")
    shutil.copytree(PROJECT / "webcrawler", cli.folder / "webcrawler")
    (cli.folder / "webcrawler/reports/audit/checks/frames.py").write_text(check)
    (cli.folder / "webcrawler/reports/exports/urls.py").write_text(export)
    site = serve({"/": Answer("<frameset></frameset>")})
    Crawler(root_url=site.url(), output=cli.folder / "out").run()
    copy = {"env": {"PYTHONPATH": str(cli.folder)}}
    assert cli.run("export", "out", "urls", **copy).stdout == f"{site.url()}\n"
    assert "Pages with frames" in cli.run("audit", "out", "--checks", "frameset", code=None, **copy).stdout
