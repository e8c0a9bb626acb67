"""What a crawl says as it begins and as it ends."""

import shlex
from collections import Counter
from collections.abc import Iterator
from time import monotonic

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from webcrawler import signals
from webcrawler.console import Console
from webcrawler.extract.extraction import Extraction
from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.traps.parameters import without
from webcrawler.parts import Component, part
from webcrawler.reports.early_end import why_it_ended_early
from webcrawler.store.checks import count_checks
from webcrawler.store.data import count_pages_by_field
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason
from webcrawler.store.responses import count_files, count_unread_documents, has_assets
from webcrawler.store.writer import Writer
from webcrawler.web.url_shapes import pattern
from webcrawler.wording import counted, listed

_MOST_LINES = 10


class Summary(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._store, self._say = part(crawler, Writer), part(crawler, Console).say
        self._began, self._pages_before = monotonic(), self._store.progress.pages
        crawler.signals.connect(self.spider_opened, scrapy_signals.spider_opened)
        crawler.signals.connect(self.crawl_finished, signals.crawl_finished)

    def spider_opened(self) -> None:
        store, say = self._store, self._say
        if store.is_resumed:
            done, queued = (
                counted(store.progress.pages, "page"),
                part(self.crawler, Frontier).queues.page_count,
            )
            say(f"Resuming the interrupted crawl in {store.folder}: {done} stored, {queued:,} queued.")
        elif store.not_resumed:
            say(f"Starting a new crawl in {store.folder}, beside an interrupted one: {store.not_resumed}.")

    def crawl_finished(self, crawl: StoredCrawl) -> None:
        seconds = monotonic() - self._began
        speed = (crawl.progress.pages - self._pages_before) / seconds
        since = " since resuming" * self._store.is_resumed
        notes = list(self._notes(crawl))
        for _, theirs in self.crawler.signals.send_catch_log(signals.summary_notes):
            notes += theirs if isinstance(theirs, list) else []
        folder = shlex.quote(str(crawl.folder))
        notes += [("Folder", str(crawl.folder)), ("Next", f"webcrawler audit {folder}")]
        notes.append(("", f"webcrawler search {folder} WORDS"))
        if crawl.options.get("select") or any(
            each["pushed"] for each in crawl.progress.extractor_tallies.values()
        ):
            notes.append(("", f"webcrawler export {folder} data -o data.csv"))
        if has_assets(crawl):
            notes.append(("", f"webcrawler export {folder} mirror -o FOLDER"))
        if self._store.has_earlier_crawls:
            notes.append(("", f"webcrawler diff {folder}"))
        self._say(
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
        if unsafe := dict(skips).get(Reason.UNSAFE):
            yield (
                "",
                f"{counted(unsafe, 'link')} would change something. -a unsafe_links=true follows such links.",
            )
        if has_assets(crawl):
            kept, failed, skipped = count_files(crawl)
            more = f", {failed:,} failed" * bool(failed) + f", {skipped:,} skipped" * bool(skipped)
            yield "Files", f"{kept:,} kept{more}"
        if documents := count_unread_documents(crawl):
            were = "was" if documents == 1 else "were"
            yield (
                "Documents",
                f"{counted(documents, 'document')} {were} not read. -a files=documents reads them.",
            )
        for number, (origin, cause) in enumerate((dead := crawl.dead_hosts())[:_MOST_LINES]):
            yield "" if number else "Dead hosts", f"{origin}: {cause}"
        if len(dead) > _MOST_LINES:
            yield "", f"and {len(dead) - _MOST_LINES:,} more, which audit lists"
        for number, sentence in enumerate(why_it_ended_early(crawl)):
            yield "" if number else "Why so few", sentence
        if crawl.options["check"]:
            tested, failed, waiting = count_checks(crawl.db, crawl.id)
            left = f"; stopped with {waiting:,} to go" if waiting else ""
            yield "Checked", f"{counted(tested, 'URL')}, of which {failed:,} failed{left}"
        if keywords := crawl.options["keywords"]:
            pages = Counter(dict.fromkeys(keywords, 0) | crawl.progress.keyword_pages)
            yield (
                "Keywords",
                listed([f"“{word}” on {counted(n, 'page')}" for word, n in pages.most_common()], most=5),
            )
        if fields := crawl.options.get("select"):
            filled = count_pages_by_field(crawl)
            emptiest_first = sorted(fields, key=filled.__getitem__)
            yield (
                "Fields",
                listed([f"{name} on {counted(filled[name], 'page')}" for name in emptiest_first], most=5),
            )
        for number, note in enumerate(part(self.crawler, Extraction).notes()):
            yield "" if number else "Extractors", note
        yield from _trap_notes(crawl)


def _trap_notes(crawl: StoredCrawl) -> Iterator[tuple[str, str]]:
    names = crawl.progress.redundant_parameters
    cut = [url for url, _ in crawl.skipped(Reason.TRAP)]
    others = [url for url in cut if without(url, names) == url]
    lines = []
    if names:
        does = (
            "parameter only reorders or changes" if len(names) == 1 else "parameters only reorder or change"
        )
        count, argument = counted(len(cut) - len(others), "URL"), f"ignore_params={','.join(names)}"
        lines.append(f"{listed(names, most=_MOST_LINES)} ({count} cut): the {does} nothing.")
        lines.append(f"If that holds for the whole site, -a {shlex.quote(argument)} is quicker.")
    patterns = Counter(map(pattern, others))
    lines += [f"{shape} ({counted(count, 'URL')} cut)" for shape, count in patterns.most_common(_MOST_LINES)]
    if len(patterns) > _MOST_LINES:
        lines.append(f"and {len(patterns) - _MOST_LINES:,} more, which audit lists")
    if patterns:
        lines.append("If these are no traps, crawl again with -s TRAPS_ENABLED=False.")
    for number, line in enumerate(lines):
        yield "" if number else "Traps", line
