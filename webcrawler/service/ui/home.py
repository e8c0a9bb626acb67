"""The first screen: start, watch and stop a crawl, and choose a stored one."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from webcrawler.service.job import Phase
from webcrawler.service.plans import Plan, scope_of
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.service.repeats import arguments_of, resuming
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form, form_of, options_from, without_password
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import render
from webcrawler.service.ui.shown import Shown, ShownCrawl

router = APIRouter(prefix="/ui")


@router.get("")
def home(service: Service, at: Position = 0) -> HTMLResponse:
    return _home(service, at, form={})


def _home(
    service: Service, at: int, form: Form, refusal: BadRequest | Conflict | None = None
) -> HTMLResponse:
    job = service.queue.current
    phase = job and job.phase  # before the list is read, so that a crawl shown as ended is in it
    crawls = [ShownCrawl(service.library, history[-1]) for history in service.library.histories()]
    crawls.sort(key=lambda crawl: crawl.stored.started_at, reverse=True)
    job_crawl = next((crawl for crawl in crawls if job and crawl.stored.folder == job.folder), None)
    is_running = phase in (Phase.RUNNING, Phase.DRAINING, Phase.INTERRUPTING)
    return render(
        "home.html",
        refusal.status_code if refusal else 200,
        job=job,
        phase=phase,
        job_crawl=job_crawl,
        job_name=job and service.library.name_of(job.folder),
        crawls=Part([crawl for crawl in crawls if not (is_running and crawl is job_crawl)], at),
        is_running=is_running,
        form=without_password(form or (form_of(job.plan.options) if job and job.error else {})),
        problem=refusal and refusal.detail,
    )


@router.get("/progress")
async def progress(service: Service, phase: str) -> Response:
    """The running crawl's figures. 205 tells a screen that was drawn in another `phase` to load again."""
    job = service.queue.current
    return render("progress.html", job=job) if job and job.phase == phase else Response(status_code=205)


@router.post("/start")
def start(service: Service, form: Form) -> Response:
    try:
        options = options_from(form)
        service.queue.start_alone(options, service.library.folder_for(options))
    except (BadRequest, Conflict) as refusal:
        return _home(service, 0, form, refusal)
    return _to_home()


@router.post("/stop")
def stop(service: Service, now: bool = False) -> Response:
    if job := service.queue.current:
        (job.interrupt if now else job.drain)()
    return _to_home()


@router.post("/dismiss")
def dismiss(service: Service) -> Response:
    service.queue.reset()
    return _to_home()


@router.post("/retry")
def retry(service: Service) -> Response:
    """Run the last order again, which resumes it if it was interrupted."""
    if job := service.queue.current:
        service.queue.start_alone(resuming(job.plan), job.folder)
    return _to_home()


@router.post("/repeat")
def repeat(service: Service, crawl: Shown) -> Response:
    """Resume a stored crawl, or run a finished one again."""
    if not crawl.can_repeat:
        raise BadRequest("This crawl used files, code or settings. Run its command again.")
    plan, job = Plan.parse(arguments_of(crawl.stored.options, crawl.stored.folder)), service.queue.current
    if job and scope_of(job.plan.public) == scope_of(plan.public):
        plan = job.plan  # with the URL's password, which is never stored
    service.queue.start_alone(resuming(plan), crawl.stored.folder)
    return _to_home()


def _to_home() -> Response:
    return RedirectResponse("/ui", 303)
