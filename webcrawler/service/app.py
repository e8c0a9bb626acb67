"""The service as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from webcrawler.errors import CrawlError
from webcrawler.service import api
from webcrawler.service.access import Access
from webcrawler.service.job_queue import JobQueue
from webcrawler.service.library import Library
from webcrawler.service.middleware import AccessMiddleware, error_answer
from webcrawler.service.schedules import Timetable
from webcrawler.service.state import ServiceState
from webcrawler.service.ui import (
    audit,
    changes,
    downloads,
    fields,
    home,
    jobs,
    link_graph,
    overview,
    page,
    pages,
    reading,
    reference,
    search,
    settings,
    sign_in,
    tree,
)
from webcrawler.service.ui.rendering import HOME, STATIC, render
from webcrawler.service.webhooks import tell_webhook

_SCREENS = (
    *(home, jobs, sign_in, reference),
    *(overview, pages, page, reading, search, audit, changes, tree, link_graph, fields, downloads, settings),
)


def create_app(data: Path, access: Access, at_once: int) -> FastAPI:
    library, queue = Library(data), JobQueue(at_once, on_end=tell_webhook)
    state = ServiceState(library, queue, Timetable(library, queue), access)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(queue), state.timetable.running():
            yield

    app = FastAPI(
        title="webcrawler",
        summary="Start a crawl, watch it, and read the pages that have your keywords.",
        version=version("webcrawler"),
        docs_url=None,  # both of FastAPI's viewers load from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    app.state.service = state
    app.add_middleware(AccessMiddleware, access=access)
    for kind in HTTPException, RequestValidationError, CrawlError, OSError:
        app.add_exception_handler(kind, _explain)
    app.include_router(api.router)
    for screens in _SCREENS:
        app.include_router(screens.router, include_in_schema=False)
    app.mount(STATIC, StaticFiles(packages=[("webcrawler.service.ui", "static")]))
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, _first_problem(error)
    elif isinstance(error, OSError):
        status, message = 500, f"The service cannot use its disk: {error.strerror or error}."
    else:  # a folder that cannot answer, or cannot be written to
        status, message = 404 if request.method == "GET" else 500, str(error)
    if request.scope["path"].startswith(HOME):
        return render("error.html", status, status_code=status, message=message)
    return error_answer(status, message)


def _first_problem(error: RequestValidationError) -> str:
    problem = error.errors()[0]
    names = [part for part in problem["loc"][1:] if isinstance(part, str)]
    if not names:
        return "Send a JSON object, with the header Content-Type: application/json."
    text = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "too_short":
        text = "name at least one"
    return f"Bad {names[0]}: {text[0].lower()}{text[1:]}."
