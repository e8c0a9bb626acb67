from tests.sites import html
from webcrawler import Crawler
from webcrawler.service import deleting
from webcrawler.store.history import open_history


def test_a_paused_crawls_cookies_are_deleted_with_it(serve, tmp_path):
    site = serve({"/": html("/a", headers={"Set-Cookie": "id=1"}), "/a": html("/b"), "/b": html()})
    folder, pausing = tmp_path / "site", {"JOBDIR": str(tmp_path / "job"), "CLOSESPIDER_ITEMCOUNT": 1}
    for keyword in "tea", "coffee":
        Crawler(root_url=site.url(), output=folder, keywords=keyword, settings=pausing).run()
    _, later = sorted(folder.glob(".session-*.db"))
    with open_history(folder) as (earlier, _):
        deleting.delete_crawl(folder, earlier.id)
    assert list(folder.glob(".session-*")) == [later]
    deleting.delete_folder(folder)
    assert not folder.exists()
