"""The idle step that finds the pages among the links skipped as files, such as `/wiki/Node.js`.

An extension means the same throughout a folder, so a HEAD or two for each folder and extension tells.
"""

import asyncio
from collections import defaultdict

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.probing import probe
from webcrawler.store.records import Reason, Ticket
from webcrawler.store.writer import Writer
from webcrawler.web import media, static
from webcrawler.web.heads import content_type

# Some sites have a folder for each picture. After this many in one section, the rest are taken for files.
_MOST_FOLDERS_OF_FILES = 20
_NO_HEAD = (400, 403, 405, 501)  # how servers and firewalls refuse the method


class FileLinks:
    def __init__(self, frontier: Frontier, store: Writer) -> None:
        self._frontier, self._store, self._progress = frontier, store, store.progress
        self._file_folders: set[str] = set()
        self._is_page: dict[str, bool | None] = {}  # by URL; None where the answer did not tell

    async def review(self) -> None:
        if not (self._frontier.takes_new_links and self._frontier.options.follow):
            return
        self._store.commit()
        sections: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for ticket in filter(self._is_wanted, self._store.frontier.skipped_for(Reason.STATIC)):
            sections[static.section(ticket.url)][static.folder(ticket.url)].append(ticket.url)
        await asyncio.gather(*map(self._review_section, sections.values()))
        self._frontier.check_for_outage()
        if any(self._is_page.values()) or self._progress.page_folders:
            self._frontier.offer_again(Reason.STATIC, self._is_cleared)

    def _is_wanted(self, ticket: Ticket) -> bool:
        """Whether the crawl would follow it, were it a page."""
        return ticket.rule is not None

    def _is_cleared(self, ticket: Ticket) -> bool:
        is_page = self._is_page.get(ticket.url) or static.folder(ticket.url) in self._progress.page_folders
        return is_page and self._is_wanted(ticket)

    async def _review_section(self, folders: dict[str, list[str]]) -> None:
        """In sorted order, so that the verdicts do not depend on the order in which links were found."""
        progress, folders_of_files = self._progress, 0
        for folder in sorted(folders):
            if folder in progress.page_folders:
                continue
            if folders_of_files >= _MOST_FOLDERS_OF_FILES:
                return
            if folder in self._file_folders:
                folders_of_files += 1
                continue
            links = sorted(folders[folder])
            verdicts = {await self._ask(url) for url in (links[0], links[-1])} - {None}
            if verdicts == {True}:
                progress.page_folders.append(folder)
            elif verdicts == {True, False}:
                for url in links:
                    await self._ask(url)
            else:
                self._file_folders.add(folder)
                folders_of_files += 1

    async def _ask(self, url: str) -> bool | None:
        if url not in self._is_page:
            fetched = await probe(self._frontier, url, "HEAD")
            if fetched and fetched.status in _NO_HEAD:
                fetched = await probe(self._frontier, url, whole=False)
            # A missing file may redirect to the home page, or a private one to a sign-in page.
            if (
                fetched
                and fetched.status == 200
                and (static.is_static(fetched.url) or fetched.url == f"{url}/")
            ):
                self._is_page[url] = media.media_type(content_type(fetched.headers), b"") in media.HTML_TYPES
        return self._is_page.setdefault(url, None)
