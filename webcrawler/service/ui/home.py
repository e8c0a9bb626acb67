"""The first screen: start a crawl, watch those under way, and choose a stored one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from webcrawler.errors import CrawlError
from webcrawler.service.job import Job, Phase
from webcrawler.service.plans import Plan, scope_of
from webcrawler.service.refusals import BadRequest, NotFound
from webcrawler.service.repeats import arguments_of, secrets_of
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form
from webcrawler.service.ui.overview import early_end, left_out
from webcrawler.service.ui.paging import Part, Position
from webcrawler.service.ui.rendering import go_to, render
from webcrawler.service.ui.shown import Shown, ShownCrawl, crawl_key, open_named
from webcrawler.service.ui.start_form import (
    GROUPS,
    described,
    form_of,
    plan_from,
    secret_fields,
    without_secrets,
)
from webcrawler.store.history import open_history
from webcrawler.store.lock import is_being_crawled

router = APIRouter(prefix="/ui")

_MOST_ENDED = 4
_MOST_OF_A_FOLDER = 4


class Card(NamedTuple):
    """A job, as it was when the screen was begun."""

    job: Job
    phase: Phase
    key: str | None  # of its crawl, once that has a page
    waits_for: str | None

    @property
    def stage(self) -> str:
        """While this stays the same, only the card's figures change."""
        return f"{self.phase} {bool(self.key)} {self.waits_for}"


class CrawlSummary(NamedTuple):
    crawl: ShownCrawl
    left: list[tuple[str, int]]
    early_end: list[str]


class Unreadable(NamedTuple):
    name: str
    cause: str


@router.get("")
@router.get("/")
def home(service: Service, at: Position = 0) -> HTMLResponse:
    cards = _cards(service)  # before the list is read, so that a crawl shown as ended is in it
    crawls: list[ShownCrawl] = []
    unreadable: list[Unreadable] = []
    for folder in service.library.folders():
        try:
            crawls += _listed(service, folder)
        except CrawlError as error:
            if not _is_starting(folder):
                unreadable.append(Unreadable(service.library.name_of(folder), str(error)))
    under_way = {card.key for card in cards if card.job.is_active}
    crawls = [crawl for crawl in crawls if crawl.key not in under_way]
    crawls.sort(key=lambda crawl: crawl.stored.started_at, reverse=True)
    return render(
        "home.html",
        cards=cards,
        outcomes={
            card.key: _outcome(service, card.key) for card in cards if card.key and not card.job.is_active
        },
        crawls=Part(crawls, at),
        unreadable=unreadable,
        describe=lambda crawl: described(scope_of(crawl.stored.options)),
        lacks_secrets=service.timetable.lacks_secrets,
        groups=GROUPS,
    )


@router.get("/progress")
async def progress(service: Service) -> HTMLResponse:
    """Each card's stage and figures, for the script to keep the first screen current."""
    return render("progress.html", cards=_cards(service))


@router.get("/new")
def change_options(service: Service, job: str) -> HTMLResponse:
    """The start form, filled in as for a job that failed."""
    if not (found := service.queue.find(job)):
        raise NotFound("The service no longer knows that crawl. Start a new one.")
    plan = found.plan
    arguments = scope_of(plan.public) | {"urls": plan.uploads.get("urls"), "keep": plan.options.keep}
    return start_screen(form_of(arguments) | {"replaces": job}, plan.secrets)


@router.get("/like")
def start_like(crawl: Shown, check: bool = False) -> HTMLResponse:
    """The start form, filled in as for a stored crawl. With `check`, it tests every link."""
    stored = crawl.stored
    form = form_of(arguments_of(stored.options, stored.folder)) | {"after": crawl.key}
    return start_screen(form | ({"check": "assets,external"} if check else {}), secrets_of(crawl.options))


@router.post("/start")
def start(service: Service, form: Form) -> Response:
    try:
        plan = plan_from(form)
        service.queue.submit(plan, _folder_for(service, plan, form.get("after")))
    except BadRequest as refusal:
        return start_screen(without_secrets(form), [], refusal)
    if (replaced := service.queue.find(form.get("replaces", ""))) and not replaced.is_active:
        replaced.is_dismissed = True
    return go_to()


def _folder_for(service: Service, plan: Plan, after: str | None) -> Path:
    """A crawl that was made from the stored one `after` joins its history, if it starts at the same URL."""
    with suppress(CrawlError, NotFound), open_named(service.library, after or "") as earlier:
        if after and earlier.url == plan.start_url:
            return earlier.stored.folder
    return service.library.folder_for(plan)


def start_screen(
    form: Mapping[str, str], secrets: list[str], refusal: BadRequest | None = None
) -> HTMLResponse:
    """The start form by itself. `secrets` name the arguments that must be entered again."""
    again = {field.name for field in secret_fields(secrets)}
    return render("new.html", 400 if refusal else 200, groups=GROUPS, form=form, again=again, refusal=refusal)


def _cards(service: Service) -> list[Card]:
    """The jobs under way, oldest first, and then the last few that have ended."""
    cards = [_card(service, job) for job in service.queue.jobs if not job.is_dismissed]
    ended = [card for card in cards if card.phase.has_ended]
    return [card for card in cards if not card.phase.has_ended] + ended[::-1][:_MOST_ENDED]


def _card(service: Service, job: Job) -> Card:
    phase = job.phase
    key = job.crawl_started_at and crawl_key(service.library.name_of(job.folder), job.crawl_started_at)
    return Card(job, phase, key, service.queue.waits_for(job) if phase == Phase.WAITING else None)


def _outcome(service: Service, key: str) -> CrawlSummary | None:
    try:
        with open_named(service.library, key) as crawl:
            return CrawlSummary(crawl, left_out(crawl.stored), early_end(crawl.stored))
    except (CrawlError, NotFound):  # it has been deleted since
        return None


def _listed(service: Service, folder: Path) -> Iterator[ShownCrawl]:
    """A folder's newest crawl of each kind, so that a trial does not take the place of a whole crawl."""
    with open_history(folder) as history:
        kinds = {repr(scope_of(crawl.options)): crawl for crawl in history}
        for crawl in sorted(kinds.values(), key=lambda crawl: -crawl.id)[:_MOST_OF_A_FOLDER]:
            yield ShownCrawl(service.library, crawl, history)


def _is_starting(folder: Path) -> bool:
    try:
        return is_being_crawled(folder)
    except OSError:
        return False
