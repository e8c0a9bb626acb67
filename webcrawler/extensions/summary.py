"""What a crawl says as it begins and as it ends."""

import shlex
from collections import Counter
from collections.abc import Iterator
from time import monotonic

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler import signals
from webcrawler.extensions.base import CrawlExtension
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason
from webcrawler.web.kinds import pattern
from webcrawler.wording import counted, listed

_MOST_TRAPS = 10


class Summary(CrawlExtension):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._began, self._pages_before = monotonic(), self.context.progress.pages
        crawler.signals.connect(self.spider_opened, scrapy_signals.spider_opened)
        crawler.signals.connect(self.crawl_finished, signals.crawl_finished)

    def spider_opened(self) -> None:
        store, say = self.context.store, self.context.console.say
        if store.is_resumed:
            done, queued = counted(store.progress.pages, "page"), self.context.queues.ticket_count
            say(f"Resuming the interrupted crawl in {store.folder}: {done} stored, {queued:,} queued.")
        elif store.not_resumed:
            say(f"Starting a new crawl in {store.folder}, beside an interrupted one: {store.not_resumed}.")

    def crawl_finished(self, crawl: StoredCrawl) -> None:
        seconds = monotonic() - self._began
        speed = (crawl.progress.pages - self._pages_before) / seconds
        since = " since resuming" * self.context.store.is_resumed
        notes = list(self._notes(crawl))
        for _, theirs in self.crawler.signals.send_catch_log(signals.summary_notes):
            notes += theirs if isinstance(theirs, list) else []
        folder = shlex.quote(str(crawl.folder))
        notes += [("Folder", str(crawl.folder)), ("Next", f"webcrawler audit {folder}")]
        notes.append(("", f"webcrawler search {folder} WORDS"))
        if self.context.store.has_earlier_crawls:
            notes.append(("", f"webcrawler diff {folder}"))
        self.context.console.say(
            f"Crawled {counted(crawl.progress.pages, 'page')} "
            f"({seconds:,.1f} s{since}, {speed:,.{int(speed < 10)}f} a second)"
            + ("." if crawl.fin else ", which is not the whole site."),
            *(f"  {heading:<10} {line}" for heading, line in notes),
        )

    def _notes(self, crawl: StoredCrawl) -> Iterator[tuple[str, str]]:
        if crawl.progress.failures:
            kinds = [
                f"{count:,} answered {cause}" if isinstance(cause, int) else f"{count:,} with “{cause}”"
                for cause, count in crawl.failure_counts()
            ]
            yield "Failed", listed(kinds, most=4)
        if skips := crawl.skip_counts():
            yield "Skipped", ", ".join(f"{count:,} {reason}" for reason, count in skips)
        if keywords := self.context.options.keywords:
            pages = Counter(dict.fromkeys(keywords, 0) | crawl.progress.keyword_pages)
            yield (
                "Keywords",
                listed([f"“{word}” on {counted(n, 'page')}" for word, n in pages.most_common()], most=5),
            )
        for number, note in enumerate(self.context.extraction.notes()):
            yield "" if number else "Extractors", note
        if traps := Counter(pattern(url) for url, _ in crawl.skipped(Reason.TRAP)):
            for number, (shape, count) in enumerate(traps.most_common(_MOST_TRAPS)):
                yield "" if number else "Traps", f"{shape} ({counted(count, 'URL')} cut)"
            if len(traps) > _MOST_TRAPS:
                yield "", f"and {len(traps) - _MOST_TRAPS:,} more, which audit lists"
            yield "", "If these are no traps, crawl again with -s TRAPS_ENABLED=False."
