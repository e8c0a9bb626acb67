"""The service as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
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
from webcrawler.service.middleware import STATIC, AccessMiddleware, error_answer
from webcrawler.service.state import ServiceState
from webcrawler.service.ui import downloads, home, reading, reference, reports, sign_in, tree
from webcrawler.service.ui.rendering import render


def create_app(data: Path, access: Access) -> FastAPI:
    state = ServiceState(Library(data), JobQueue(), access)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        state.queue.close()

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
    for kind in HTTPException, RequestValidationError, CrawlError:
        app.add_exception_handler(kind, _explain)
    app.include_router(api.router)
    for screens in home, reading, reports, tree, downloads, reference, sign_in:
        app.include_router(screens.router, include_in_schema=False)
    app.mount(STATIC, StaticFiles(packages=[("webcrawler.service.ui", "static")]))
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, message = 400, _first_problem(error)
    else:  # a folder that cannot answer
        status, message = 404, str(error)
    if request.scope["path"].startswith("/ui"):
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
