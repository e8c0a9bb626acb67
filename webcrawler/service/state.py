"""What the routes share, as FastAPI dependencies."""

from dataclasses import dataclass
from typing import Annotated, cast

from fastapi import Depends, Request

from webcrawler.service.access import Access
from webcrawler.service.job_queue import JobQueue
from webcrawler.service.library import Library
from webcrawler.service.schedules import Timetable


@dataclass(frozen=True)
class ServiceState:
    library: Library
    queue: JobQueue
    timetable: Timetable
    access: Access


async def _state_of(request: Request) -> ServiceState:
    """Async, so that the status never waits for a thread that reports have taken."""
    return cast("ServiceState", request.app.state.service)


Service = Annotated[ServiceState, Depends(_state_of)]
