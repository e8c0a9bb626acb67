"""The buttons that act on a crawl. Each names its crawl, so a tab that is out of date can touch no other."""

from typing import Literal

from fastapi import APIRouter, Response

from webcrawler.service.job import Job, Phase
from webcrawler.service.plans import Plan, scope_of
from webcrawler.service.refusals import BadRequest, Conflict
from webcrawler.service.repeats import arguments_of, resuming, secrets_of
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form, FormData
from webcrawler.service.ui.home import start_screen
from webcrawler.service.ui.rendering import go_to, link, render
from webcrawler.service.ui.shown import Shown, ShownCrawl
from webcrawler.service.ui.start_form import LABELS, form_of, has_secrets, secret_fields, with_secrets

router = APIRouter(prefix="/ui")

_COMMANDS = {"finish": Job.drain, "end": Job.end, "pause": Job.interrupt}


@router.post("/stop")
def stop(service: Service, job: str, how: Literal["finish", "end", "pause"]) -> Response:
    """A job that has ended meanwhile is left alone, and the first screen tells how it ended."""
    if (found := service.queue.find(job)) and found.is_active:
        _COMMANDS[how](found)
    return go_to()


@router.post("/dismiss")
def dismiss(service: Service, job: str) -> Response:
    if (found := service.queue.find(job)) and not found.is_active:
        found.is_dismissed = True
    return go_to()


@router.post("/retry")
def retry(service: Service, job: str, form: Form) -> Response:
    """Run again a job that failed before its first page, at the address as the user has now spelled it."""
    if not (failed := service.queue.find(job)) or failed.is_active:
        raise Conflict("The service has restarted since that crawl failed. Start a new one.")
    plan, shown = failed.plan, failed.plan.public["root_url"] or ""
    typed = form.get("url", "").strip()
    filled = form_of(scope_of(plan.public) | {"urls": plan.uploads.get("urls"), "root_url": typed})
    try:
        if typed != shown:
            if plan.secrets:  # they were given for the other address
                return start_screen(filled | {"replaces": job}, plan.secrets)
            plan = Plan.parse(plan.arguments | plan.uploads | {"root_url": typed}, LABELS)
        service.queue.submit(plan, failed.folder if typed == shown else service.library.folder_for(plan))
    except BadRequest as refusal:
        return start_screen(filled | {"replaces": job}, plan.secrets, refusal)
    failed.is_dismissed = True
    return go_to()


@router.post("/repeat")
def repeat(service: Service, crawl: Shown, form: Form, resume: bool = False) -> Response:
    """Resume a stored crawl or run it again, first asking for any password that it had."""
    if resume and crawl.state == "running":
        return go_to()
    if resume and crawl.state != "paused":
        ending = (
            "A newer crawl has taken its place" if crawl.state == "abandoned" else "It has finished since"
        )
        raise Conflict(f"That crawl cannot be resumed. {ending}.")
    require_repeatable(crawl)
    try:
        plan = plan_to_repeat(service, crawl, form)
    except BadRequest as refusal:
        if not (secrets := secrets_of(crawl.options)):
            raise
        return render(
            "secrets.html",
            400 if form else 200,
            crawl=crawl,
            fields=secret_fields(secrets),
            action=link("repeat", crawl=crawl.key, resume=resume),
            resume=resume,
            refusal=refusal if form else None,
        )
    service.queue.submit(resuming(plan, crawl.stored) if resume else plan, crawl.stored.folder)
    return go_to()


def require_repeatable(crawl: ShownCrawl) -> None:
    if not crawl.can_repeat:
        raise BadRequest("This crawl used the server's files, code or settings. Run its command again.")


def plan_to_repeat(service: Service, crawl: ShownCrawl, form: FormData) -> Plan:
    """Its secrets come from the form, or else from memory. Raises BadRequest where neither has them."""
    stored = crawl.stored
    arguments, secrets = arguments_of(stored.options, stored.folder), secrets_of(crawl.options)
    if not has_secrets(form, secrets) and (remembered := remembered_plan(service, crawl)):
        given = remembered.arguments | remembered.uploads
        return Plan.parse(arguments | {name: given[name] for name in remembered.secrets}, LABELS)
    return with_secrets(arguments, secrets, form)


def remembered_plan(service: Service, crawl: ShownCrawl) -> Plan | None:
    """Not after a failure, which a session that has run out may have caused."""
    job = service.queue.job_of(crawl.stored)
    return job.plan if job and job.plan.secrets and job.phase != Phase.FAILED else None
