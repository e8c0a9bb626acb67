"""Looking after a site's crawls: its name, its schedule and webhook, its history, and deleting."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from webcrawler.errors import CrawlError
from webcrawler.service import deleting, webhooks
from webcrawler.service.folder_settings import Schedule, editing_settings
from webcrawler.service.plans import scope_of
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.service.repeats import secrets_of
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form, FormData
from webcrawler.service.ui.jobs import plan_to_repeat, remembered_plan, require_repeatable
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import go_to, render
from webcrawler.service.ui.shown import Shown, ShownCrawl
from webcrawler.service.ui.start_form import described, has_secrets, secret_fields

router = APIRouter(prefix="/ui")

INTERVALS = {1: "Every hour", 6: "Every 6 hours", 24: "Every day", 168: "Every week", 720: "Every 30 days"}
_LONGEST_TITLE = 100


@router.get("/settings")
def settings(service: Service, crawl: Shown, at: Position = 0, saved: str = "") -> HTMLResponse:
    return _screen(service, crawl, at=at, saved=saved)


def _screen(
    service: Service, crawl: ShownCrawl, refusal: BadRequest | None = None, at: int = 0, saved: str = ""
) -> HTMLResponse:
    return render(
        "settings.html",
        400 if refusal else 200,
        crawl=crawl,
        history=Part(crawl.history, at, size=20),
        describe=lambda options: described(scope_of(options)),
        intervals=INTERVALS,
        secret_fields=secret_fields(secrets_of(crawl.options)),
        remembers_secrets=remembered_plan(service, crawl) or _scheduled_plan_fits(service, crawl),
        lacks_secrets=service.timetable.lacks_secrets,
        refusal=refusal,
        saved=saved,
    )


@router.post("/rename")
def rename(crawl: Shown, form: Form) -> Response:
    """Only the name that is shown changes, so that commands which name the folder keep working."""
    with editing_settings(crawl.stored.folder) as settings:
        settings.title = " ".join(form.get("title", "").split())[:_LONGEST_TITLE]
    return go_to("settings", crawl=crawl.key, saved="name")


@router.post("/schedule")
def schedule(service: Service, crawl: Shown, form: Form) -> Response:
    folder = crawl.stored.folder
    try:
        schedule = _schedule_from(crawl, form)
        if schedule and (secrets := secrets_of(schedule.options)):
            if has_secrets(form, secrets) or not _scheduled_plan_fits(service, crawl):
                service.timetable.signed_in[folder] = plan_to_repeat(service, crawl, form)
        else:
            service.timetable.signed_in.pop(folder, None)
    except BadRequest as refusal:
        return _screen(service, crawl, refusal)
    with editing_settings(folder) as settings:
        settings.schedule, settings.last_run = schedule, None
    return go_to("settings", crawl=crawl.key, saved="schedule")


def _scheduled_plan_fits(service: Service, crawl: ShownCrawl) -> bool:
    plan = service.timetable.signed_in.get(crawl.stored.folder)
    return plan is not None and scope_of(plan.public) == scope_of(crawl.stored.options)


def _schedule_from(crawl: ShownCrawl, form: FormData) -> Schedule | None:
    if "hours" not in form:
        return None
    require_repeatable(crawl)
    try:
        hours = int(form["hours"])
        if hours not in INTERVALS:
            raise ValueError
        next_at = datetime.now(UTC) + timedelta(hours=hours)
        if "next_at" in form:  # in the browser's time zone, whose minutes behind UTC the script sends along
            typed = datetime.fromisoformat(form["next_at"]).replace(tzinfo=UTC)
            next_at = typed + timedelta(minutes=int(form.get("minutes_behind", 0)))
    except (ValueError, OverflowError):
        raise BadRequest("Bad schedule: choose how often, and a date and time or none.", "hours") from None
    return Schedule(hours=hours, next_at=next_at, options=crawl.options)


@router.post("/webhook")
def webhook(service: Service, crawl: Shown, form: Form) -> Response:
    try:
        url = webhooks.parse_webhook(form["webhook"]) if "webhook" in form else ""
    except BadRequest as refusal:
        return _screen(service, crawl, refusal)
    with editing_settings(crawl.stored.folder) as settings:
        settings.webhook, settings.last_delivery = url, None
    if "test" in form:
        webhooks.send_test(crawl.stored.folder, crawl.url)
    return go_to("settings", crawl=crawl.key, saved="webhook")


@router.post("/delete-crawl")
def delete_crawl(service: Service, crawl: Shown) -> Response:
    if len(crawl.history) == 1:
        return delete_folder(service, crawl.name)
    _require_idle(service, crawl.stored.folder)
    try:
        deleting.delete_crawl(crawl.stored.folder, crawl.stored.id)
    except CrawlError as error:
        raise Conflict(str(error)) from None
    if job := service.queue.job_of(crawl.stored):
        job.is_dismissed = True
    return go_to("settings", crawl=crawl.name)


@router.post("/delete-folder")
def delete_folder(service: Service, name: str) -> Response:
    folder = service.library.folder_named(name)
    _require_idle(service, folder)
    try:
        deleting.delete_folder(folder)
    except CrawlError as error:
        raise Conflict(str(error)) from None
    service.timetable.signed_in.pop(folder, None)
    for job in service.queue.jobs:
        job.is_dismissed |= job.folder == folder and not job.is_active
    return go_to()


def _require_idle(service: Service, folder: Path) -> None:
    if any(job.is_active and job.folder == folder for job in service.queue.jobs):
        raise Conflict("This site is being crawled. Pause or end that crawl first.")
