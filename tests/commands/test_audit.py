import json

import pytest

from tests.auditing import titled
from tests.sites import branching


def test_the_exit_code_follows_fail_on_and_ignore(cli, serve):
    site = serve({"/": titled("Home", "/gone", "http://", "/file.pdf")})
    cli.crawl(site.url())

    answer = json.loads(cli.run("audit", "out", "--json", code=1).stdout)
    assert [list(finding.values()) for finding in answer["findings"]] == [
        ["broken_link", site.url("/gone"), [site.url()], "answered 404", "links", "error"],
        ["invalid_link", "http://", [site.url()], "not a valid URL", "links", "warning"],
    ]
    assert list(answer["findings"][0]) == ["kind", "url", "sources", "detail", "group", "severity"]
    assert (answer["unchecked"], list(answer["not_tested"])) == (1, ["soft_404"])
    cli.run("audit", "out", "--fail-on", "orphan, Broken_Anchor", code=0)
    cli.run("audit", "out", "--ignore", "gone", "--fail-on", "all", code=1)
    quiet = cli.run("audit", "out", "--json", "--ignore", "gone", "--ignore", r"\.pdf$|//$", code=0)
    assert json.loads(quiet.stdout).items() >= {"findings": [], "unchecked": 0}.items()


def test_a_crawl_that_was_cut_short_exits_with_2_and_says_so(cli, serve):
    cli.crawl(serve(branching(9)).url(), limit=2)
    assert "cut short (limit)" in cli.run("audit", "out", code=2).stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--fail-on", "broken"], "broken_link"),
        (["--fail-on", ""], "--fail-on"),
        (["--ignore", "("], "--ignore"),
        (["--ignore", ""], "--ignore"),
        (["--html", "no/folder.html"], "--html"),
        ([], "no folder nowhere"),
    ],
)
def test_a_bad_argument_ends_in_one_line(cli, arguments, named):
    [line] = cli.run("audit", "nowhere", *arguments, code=3).stderr.splitlines()
    assert named in line


def test_the_terminal_is_neither_flooded_nor_commanded(cli, serve):
    footer = [f"/gone/{n}" for n in range(30)]
    targets = [f"/{n}" for n in range(40)]
    title = "[bold]\x1b]0;owned\x07[/]"
    routes = {target: titled(title, *footer, text=target) for target in targets}
    site = serve({"/": titled("Home", *targets), **routes})
    cli.crawl(site.url(), TRAPS_ENABLED=False)
    output = cli.run("audit", "out", code=1).stdout

    assert len(output.splitlines()) < 40
    assert output.index("Broken links: 30") < output.index("Duplicate titles: 1")
    assert "and 39 other pages" in output
    assert "[bold]\ufffd]0;owned\ufffd[/]" in output
