"""The tools that ask a stored crawl. Their docstrings are what a model reads."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from webcrawler.errors import CrawlError
from webcrawler.reports.audit import Group
from webcrawler.service.library import Library
from webcrawler.service.mcp import questions
from webcrawler.service.mcp.folders import CrawlName, folder_named
from webcrawler.service.mcp.paging import Limit, Offset, ToolAnswer
from webcrawler.workers.pool import WorkerDiedError, WorkerPool

Match = Annotated[str | None, Field(description="a regular expression: only pages whose URL contains it")]
FieldName = Annotated[str, Field(max_length=100)]

_CHECKS = f"with commas: all, default, kinds such as broken_link, or the groups {', '.join(Group)}"
_QUESTIONS_AT_ONCE = 3
_SECONDS_FOR_AN_ANSWER = 900


class ReportTools:
    """Each question runs in a worker process, which a client's cancelling ends, however busy it is."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._idle: list[WorkerPool[ToolAnswer]] = []
        self._turns = asyncio.Semaphore(_QUESTIONS_AT_ONCE)

    async def search(
        self,
        crawl: CrawlName,
        query: Annotated[str, Field(description='words, "a phrase", prefix*, a OR b, -word, title:a, url:a')],
        match: Match = None,
        all_pages: Annotated[bool, Field(description="also noindex pages and duplicates")] = False,
        offset: Offset = 0,
        limit: Limit = 10,
    ) -> ToolAnswer:
        """Find pages by their text, best first. A page must have every word, so use few. Each hit has a URL
        for `read_page`, a snippet, and the section that it is in."""
        return await self._ask(
            questions.search, crawl, query=query, match=match, all_pages=all_pages, offset=offset, limit=limit
        )

    async def read_page(
        self,
        crawl: CrawlName,
        url: Annotated[str | None, Field(description="a URL or a path; without it, the start page")] = None,
        format: Annotated[
            Literal["markdown", "html", "links"],
            Field(
                description="the main content, the source (to write selectors from), or every URL it links to"
            ),
        ] = "markdown",
        offset: Offset = 0,
        max_chars: Annotated[
            int, Field(ge=1, le=40_000, description="the most text in this answer")
        ] = 12_000,
    ) -> ToolAnswer:
        """Read a stored page. Markdown starts at the URL's #anchor, if it has one."""
        return await self._ask(
            questions.read_page, crawl, url=url, form=format, offset=offset, max_chars=max_chars
        )

    async def extract(
        self,
        crawl: CrawlName,
        select: Annotated[
            dict[FieldName, str],
            Field(max_length=40, description='such as {"price": ".price::text", "link": ".//a/@href"}'),
        ],
        each: Annotated[str | None, Field(description="a selector: a row for each such element")] = None,
        match: Match = None,
        offset: Offset = 0,
        limit: Limit = 50,
    ) -> ToolAnswer:
        """Get fields out of the stored pages by CSS or XPath, as Scrapy's selectors mean them. Each page with
        a match is a row, in which a field is the list of its matches.
        To list the pages, select {"title": "title::text"}."""
        return await self._ask(
            questions.extract, crawl, fields=select, each=each, match=match, offset=offset, limit=limit
        )

    async def audit(
        self,
        crawl: CrawlName,
        checks: Annotated[str, Field(description=_CHECKS)] = "default",
        ignore: Annotated[str | None, Field(description="a regular expression: leave out such URLs")] = None,
        offset: Offset = 0,
        limit: Limit = 25,
    ) -> ToolAnswer:
        """List a site's broken links and other faults, worst first, with the pages that lead to each."""
        return await self._ask(
            questions.audit, crawl, checks=checks, ignore=ignore, offset=offset, limit=limit
        )

    async def diff(
        self,
        crawl: CrawlName,
        kind: Annotated[questions.ChangeKind | None, Field(description="only such changes")] = None,
        url: Annotated[str | None, Field(description="a changed page, to get its changed lines")] = None,
        match: Match = None,
        all_pages: Annotated[bool, Field(description="also the changed text of noindex pages")] = False,
        offset: Offset = 0,
        limit: Limit = 100,
    ) -> ToolAnswer:
        """What changed on a site between its last two crawls: pages, their text and status, and links."""
        ask = partial(self._ask, all_pages=all_pages, offset=offset, limit=limit)
        if url:
            return await ask(questions.changed_lines, crawl, url=url)
        return await ask(questions.diff, crawl, kind=kind, match=match)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _ask(self, question: Callable[..., ToolAnswer], name: str, **arguments: Any) -> ToolAnswer:
        folder = await asyncio.to_thread(folder_named, self._library, name)
        async with self._turns:
            worker = self._idle.pop() if self._idle else WorkerPool(questions.ask, 1)
            answer = worker.submit(question, folder, arguments)
            try:
                return await asyncio.wait_for(answer, _SECONDS_FOR_AN_ANSWER)
            except TimeoutError:
                raise CrawlError(
                    f"No answer in {_SECONDS_FOR_AN_ANSWER // 60} minutes. Ask for less."
                ) from None
            except WorkerDiedError:
                raise CrawlError("The report's process ended before it had an answer.") from None
            finally:
                if answer.cancelled():
                    worker.close()
                else:
                    self._idle.append(worker)
