from tests.sites import html


def test_the_summary_counts_pages_failures_skips_and_keywords(serve, cli):
    site = serve(
        {"/": html("/a", "/gone", "/b.png", "/c.png", "/unreached", text="tea"), "/a": html(text="Tea")}
    )
    run = cli.crawl(site.url(), keywords="tea,owl\x1b[2J", limit=3, output="my site", VISIT_LOG="off")
    first, *rest = (" ".join(line.split()) for line in run.stderr.splitlines())
    assert first.startswith("Crawled 3 pages (")
    assert first.endswith("which is not the whole site.")
    assert {
        "Failed 1 answered 404",
        "Skipped 2 static, 1 limit",
        "Keywords “tea” on 2 pages, “owl\ufffd[2J” on 0 pages",
        "Folder my site",
        "Next webcrawler audit 'my site'",
    } <= set(rest)
    assert run.stdout == ""
