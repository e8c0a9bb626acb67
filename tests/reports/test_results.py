"""The result files, with the page ids and trees behind them, against a plain model of what they promise."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import given, settings

from tests.reports.written import SITE, page, sites, write_crawl
from webcrawler.reports.results import write_results
from webcrawler.store.reader import open_crawl


def files_of(folder):
    with open_crawl(folder) as crawl:
        write_results(crawl)
    return {path.name: path.read_bytes() for path in folder.glob("*.json")}


def results_of(pages, starts=("/",), **options):
    with TemporaryDirectory() as folder:
        return files_of(write_crawl(Path(folder), pages, starts, **options))


def parents_in(tree, parent=None):
    for url, children in tree.items():
        yield url, parent
        yield from parents_in(children, url)


def levels_of(tree):
    return max((1 + levels_of(children) for children in tree.values()), default=0)


class Model:
    def __init__(self, pages, starts):
        self.pages = {item.url: item for item, _ in pages}
        self.starts = [SITE + target for target in starts]
        self.reached = list(self.starts)
        for url in self.reached:
            self.reached += [link for link in dict.fromkeys(self.links(url)) if link not in self.reached]
        self.order = self.reached + sorted(self.pages.keys() - self.reached)
        self.ids = {url: number for number, url in enumerate(self.order, 1)}

    def links(self, url):
        return [link for link in self.pages[url].links if link in self.pages]

    def result(self):
        pairs = sorted((self.ids[url], self.ids[link]) for url in self.order for link in self.links(url))
        return {
            "pages": [{"id": n, "url": url, "code": self.pages[url].status} for url, n in self.ids.items()],
            "links": [{"from": source, "to": target} for source, target in pairs],
            "count": len(self.order),
            "fin": True,
        }

    def link_parents(self):
        parents = dict.fromkeys(self.order)

        def lineage(url):
            return [url, *lineage(parents[url])] if url else []

        for source in self.order:
            for url in self.links(source):
                if not parents[url] and url not in self.starts and url not in lineage(source):
                    parents[url] = source
        return parents

    def path_parents(self):
        def prefixes(url):
            return [url[:n] for n in range(1, len(url)) if url[n - 1] == "/" or url[n] in "/?"]

        return {url: max(self.pages.keys() & prefixes(url), key=len, default=None) for url in self.pages}

    def having(self, keyword):
        return [url for url in self.order if keyword in self.pages[url].keywords]


@settings(max_examples=150)
@given(sites())
def test_the_files_say_what_the_model_says(site):
    files = {name: json.loads(data) for name, data in results_of(*site, keywords="tea,milk,sugar").items()}
    model = Model(*site)
    assert files["result.json"] == model.result()
    trees = files["site-map.json"]
    assert sorted(parents_in(trees["by_link"])) == sorted(model.link_parents().items())
    assert sorted(parents_in(trees["by_path"])) == sorted(model.path_parents().items())
    assert files["keywords.json"] == {"keywords": {w: model.having(w) for w in ("tea", "milk", "sugar")}}


@settings(max_examples=30)
@given(sites())
def test_the_order_of_fetching_changes_no_byte(site):
    pages, starts = site
    assert results_of(pages, starts, keywords="tea,milk") == results_of(
        pages[::-1], starts, keywords="tea,milk"
    )


def test_pages_below_a_hundred_levels_are_listed_flat():
    targets = ["/" + "a/" * level for level in range(130)]
    pages = [page(target, *targets[n + 1 : n + 2]) for n, target in enumerate(targets)]
    for tree in json.loads(results_of(pages)["site-map.json"]).values():
        assert levels_of(tree) == 100
        assert [url for url, _ in parents_in(tree)] == [SITE + target for target in targets]


def test_a_keyword_on_thousands_of_pages_lists_them_all():
    targets = ["/", *(f"/{n:04}" for n in range(2500))]
    files = results_of([page(target, keywords={"tea": 1}) for target in targets], keywords="tea")
    assert json.loads(files["keywords.json"]) == {"keywords": {"tea": [SITE + each for each in targets]}}


def test_a_crawl_without_keywords_takes_away_an_earlier_keywords_file(tmp_path):
    assert "keywords.json" in files_of(write_crawl(tmp_path, [page("/")], keywords="tea"))
    assert files_of(write_crawl(tmp_path, [page("/")])).keys() == {"result.json", "site-map.json"}
