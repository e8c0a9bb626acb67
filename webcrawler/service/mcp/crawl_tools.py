"""The tools that start and follow crawls. Their docstrings are what a model reads."""

import asyncio
from collections.abc import Iterator
from itertools import islice
from time import monotonic
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from webcrawler.errors import CrawlError, FetchError
from webcrawler.fetch.guard import AddressGuard
from webcrawler.service.job import Job, Phase
from webcrawler.service.job_queue import JobQueue
from webcrawler.service.library import Library
from webcrawler.service.mcp.folders import CrawlName, folder_named, without_links_out
from webcrawler.service.mcp.paging import Limit, Offset, ToolAnswer, paged
from webcrawler.service.plans import Plan
from webcrawler.store.lock import is_being_crawled
from webcrawler.store.reader import StoredCrawl, open_crawl

# Clients commonly give a tool a minute.
Wait = Annotated[float, Field(ge=0, le=50, description="the most seconds to wait for the crawl to end")]

_SECONDS_BETWEEN_LOOKS = 0.1
_MOST_KINDS_OF_FAILURE = 10


class CrawlTools:
    def __init__(self, library: Library, queue: JobQueue, *, allow_private: bool) -> None:
        self._library, self._queue, self._allow_private = library, queue, allow_private

    async def crawl(
        self,
        context: Context,
        url: Annotated[str, Field(description="where to start")],
        limit: Annotated[
            int | None, Field(ge=1, description="the most pages; set it for a large site")
        ] = None,
        within: Annotated[str | None, Field(description="a path to stay below, such as /docs/")] = None,
        follow: Annotated[bool, Field(description="false fetches only this page")] = True,
        depth: Annotated[int | None, Field(ge=1, le=10**6, description="the most clicks from url")] = None,
        hosts: Annotated[list[str] | None, Field(description="hosts to crawl, if not only url's")] = None,
        allow: Annotated[str | None, Field(description="a regular expression that URLs must contain")] = None,
        deny: Annotated[str | None, Field(description="one that they must not contain")] = None,
        render: Annotated[Literal["auto", "always", "never"], Field(description="use a browser")] = "auto",
        check: Annotated[
            Literal["assets", "external", "both"] | None,
            Field(description="also test those links, for audit"),
        ] = None,
        wait: Wait = 0,
    ) -> ToolAnswer:
        """Start crawling a site into the store, and return at once with the crawl's name. Follow it with
        `status`. The same call resumes a crawl that was interrupted, or crawls the site again, for `diff`."""
        arguments = {"root_url": url, "limit": limit, "within": within, "follow": follow, "hosts": hosts}
        arguments |= {"allow": allow, "deny": deny, "render": render, "check": check}
        settings = {"PUBLIC_ADDRESSES_ONLY": not self._allow_private} | (
            {"DEPTH_LIMIT": depth} if depth else {}
        )
        plan = Plan.parse(arguments, {"root_url": "url"}, settings)
        if not self._allow_private:
            await _refuse_private(plan.start_url)
        folder = without_links_out(self._library, self._library.folder_for(plan))
        job = self._queue.submit(plan, folder)
        await _follow(job, wait, context)
        if job.phase == Phase.FAILED:
            raise CrawlError(job.error)
        return await asyncio.to_thread(self._status_of_job, job)

    async def status(self, context: Context, crawl: CrawlName, wait: Wait = 0) -> ToolAnswer:
        """How far a crawl has come, or how it ended. `whole` is true once it has all of the site that it was
        asked for. The other tools answer from the pages so far."""
        if not (jobs := self._jobs_named(crawl)):
            return await asyncio.to_thread(self._status_of_stored, crawl)
        await _follow(jobs[-1], wait, context)
        return await asyncio.to_thread(self._status_of_job, jobs[-1])

    async def stop(self, context: Context, crawl: CrawlName) -> ToolAnswer:
        """Interrupt a crawl. Its pages stay, and the same `crawl` call resumes it."""
        for job in self._jobs_named(crawl):
            job.interrupt()
        return await self.status(context, crawl, wait=15)

    def list_crawls(self, offset: Offset = 0, limit: Limit = 50) -> ToolAnswer:
        """The crawls that are stored or under way, by name. Look here before crawling a site again."""
        folders = {*self._library.folders(), *(job.folder for job in self._queue.jobs if job.is_active)}

        def entries() -> Iterator[ToolAnswer]:
            for name in islice(sorted(map(self._library.name_of, folders)), offset, None):
                try:
                    jobs = self._jobs_named(name)
                    status = self._status_of_job(jobs[-1]) if jobs else self._status_of_stored(name)
                except CrawlError as error:
                    status = {"crawl": name, "state": "unreadable", "error": str(error)}
                yield {key: value for key, value in status.items() if key not in ("failures", "skipped")}

        return {"total": len(folders), **paged("crawls", entries(), offset, limit)}

    def _jobs_named(self, name: str) -> list[Job]:
        return [job for job in self._queue.jobs if self._library.name_of(job.folder) == name]

    def _status_of_job(self, job: Job) -> ToolAnswer:
        name = self._library.name_of(job.folder)
        if not job.is_active and job.crawl_id:
            return self._status_of_stored(name) | ({"error": job.error} if job.error else {})
        phase, progress = job.phase, job.progress
        status: ToolAnswer = {"crawl": name, "url": job.plan.start_url, "state": phase.value, "whole": False}
        status |= {"pages": progress.pages, "queued": progress.queued}
        if phase == Phase.WAITING:
            status["waits_for"] = self._queue.waits_for(job)
        return status | ({"error": job.error} if job.error else {})

    def _status_of_stored(self, name: str) -> ToolAnswer:
        with open_crawl(folder_named(self._library, name)) as crawl:
            failures = crawl.failure_counts()[:_MOST_KINDS_OF_FAILURE]
            return {
                "crawl": name,
                "url": next(map(crawl.url, crawl.start_ids()), None),
                "state": _phase_of(crawl).value,
                "whole": crawl.fin,
                "pages": crawl.progress.pages,
                "queued": crawl.progress.queued,
                "started_at": crawl.started_at,
                "finished_at": crawl.finished_at,
                "failures": {str(cause)[:200]: count for cause, count in failures},
                "skipped": dict(crawl.skip_counts()),
            }


def _phase_of(crawl: StoredCrawl) -> Phase:
    if crawl.finished_at:
        return Phase.FINISHED
    return Phase.RUNNING if is_being_crawled(crawl.folder) else Phase.INTERRUPTED


async def _refuse_private(url: str) -> None:
    """Only so as to say it at once. The crawl's own guard looks at every address that it connects to."""
    try:
        await AddressGuard((), public_only=True).check(url)
    except FetchError as error:
        raise CrawlError(f"{error}. Whoever runs this server can start it with --allow-private.") from None


async def _follow(job: Job, seconds: float, context: Context) -> None:
    """Wait for the job to end, for `seconds` at most, and tell the client of each step forward."""
    give_up, reported = monotonic() + seconds, 0
    while job.is_active and monotonic() < give_up:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        if (progress := job.progress).pages > reported:
            reported = progress.pages
            await context.report_progress(reported, reported + progress.queued, "pages fetched")
