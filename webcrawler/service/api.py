"""The HTTP API. Docstrings here are its OpenAPI description."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from webcrawler.errors import BadArgumentError
from webcrawler.options.arguments import Options
from webcrawler.service.hits import KeywordIndex
from webcrawler.service.messages import Error, Order, Status, Storage
from webcrawler.service.middleware import wants_page
from webcrawler.service.plans import labelled
from webcrawler.service.refusals import BadRequest, NotFound
from webcrawler.service.state import Service
from webcrawler.service.viewer import Sought, view_of
from webcrawler.store.reader import open_crawl
from webcrawler.web import urls
from webcrawler.web.scope import HostPattern

_MEANINGS = {400: "A bad value", 403: "Not allowed", 404: "No such page", 409: "A crawl is running"}


def _errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Error, "description": _MEANINGS[status]} for status in statuses}


# With "4XX" described, FastAPI leaves out its 422, which this service never answers.
router = APIRouter(responses=_errors(403) | {"4XX": {"model": Error, "description": "Any other refusal"}})


@router.get("/", response_model=Status)
async def status(request: Request, service: Service) -> Status | Response:
    """The crawl that is running, or else the last one. A browser is sent to the web interface."""
    return RedirectResponse("/ui", 303) if wants_page(request) else Status.of(service.queue.current)


@router.post("/crawler", responses=_errors(400, 409))
def start_crawl(order: Order, service: Service) -> Status:
    """Start a crawl. The same order resumes one that was interrupted."""
    plan = order.plan()
    return Status.of(service.queue.start_alone(plan, service.library.folder_for(plan)))


@router.get("/stop", responses=_errors(400))
async def stop(
    service: Service, now: Annotated[bool, Query(description="interrupt it, resumably")] = False
) -> Status:
    """Queue no new link. The crawl ends when its queue is drained."""
    if (job := service.queue.current) and now:
        job.interrupt()
    elif job:
        job.drain()
    return Status.of(job)


@router.get("/resetstatus", responses=_errors(409))
def reset_status(service: Service) -> Status:
    """Clear the status. The stored crawls stay."""
    service.queue.reset()
    return Status()


@router.get("/storage")
def storage(service: Service) -> Storage:
    """The pages that have each keyword, over all stored crawls."""
    index = KeywordIndex(service.library)
    return Storage(keywords={keyword: list(pages) for keyword, pages in index.pages.items()})


@router.get(
    "/view", response_class=Response, responses=_errors(400, 404) | {200: {"content": {"text/html": {}}}}
)
def view(
    service: Service,
    keywords: Annotated[str, Query(description="comma-separated, or a JSON array")],
    hostname: Annotated[str, Query(description="only pages on this host")] = "",
    order: Annotated[int, Query(ge=0, lt=2**31, description="which of the pages, from 0")] = 0,
) -> HTMLResponse:
    """A stored page that has all the keywords, with each hit in `<mark>` and none of its scripts."""
    try:
        wanted = Options.parse({"keywords": keywords, "hosts": hostname})
    except BadArgumentError as error:
        raise labelled(error.argument, error.problem, {"hosts": "hostname"}) from None
    if not wanted.keywords:
        raise BadRequest("Bad keywords: name at least one.")
    hosts = [HostPattern.parse(host) for host in wanted.hosts or ["*"]]
    found = (
        (page, terms)
        for page, terms in KeywordIndex(service.library).with_all(wanted.keywords)
        if any(host.matches(urls.origin(page.url)) for host in hosts)
    )
    for page, terms in islice(found, order, None):
        with open_crawl(page.folder) as crawl:
            return view_of(crawl, page.content_id, Sought(terms=terms), "bare").answer()
    raise NotFound(f"There is no page number {order} among those with all these keywords.")
