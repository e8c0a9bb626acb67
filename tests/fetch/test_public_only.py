from tests.sites import html


def test_a_crawl_told_to_keep_to_public_addresses_sends_nothing_to_a_private_start(cli, serve):
    site = serve({"/": html()})
    assert "private address" in cli.start_crawl(site.url(), PUBLIC_ADDRESSES_ONLY=True).failure()
    assert site.log == []
