"""The crawl's own JSON files, made again from the store."""

from collections.abc import Iterator

from webcrawler.errors import CrawlError
from webcrawler.reports import results
from webcrawler.reports.exports.format import JSON, Export, Format


def _keywords(export: Export) -> Iterator[bytes]:
    if not export.crawl.options["keywords"]:
        raise CrawlError(
            "This crawl looked for no keywords. Crawl with -a keywords=WORDS, "
            f"or try: webcrawler search {export.crawl.folder} WORDS"
        )
    return results.keywords(export.graph)


FORMATS = [
    Format(
        name="result",
        title="Result",
        help="The crawl's result.json: numbered pages and the links between them",
        position=200,
        file_name="result.json",
        media_type=JSON,
        write=lambda export: results.result(export.graph),
    ),
    Format(
        name="site-map",
        title="Site tree",
        help="The crawl's site-map.json: the pages nested by links and by address",
        position=201,
        file_name="site-map.json",
        media_type=JSON,
        write=lambda export: results.trees(export.graph),
    ),
    Format(
        name="keywords",
        title="Keywords",
        help="The crawl's keywords.json: the pages that have each keyword",
        position=202,
        file_name="keywords.json",
        media_type=JSON,
        write=_keywords,
        suits=lambda crawl: bool(crawl.options["keywords"]),
    ),
]
