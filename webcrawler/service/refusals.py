"""The ways in which the service says no. Each message is one line that tells what to put right."""

from starlette.exceptions import HTTPException


class BadRequest(HTTPException):
    def __init__(self, message: str, argument: str | None = None) -> None:
        super().__init__(400, message)
        #: The crawl's argument that is at fault, where one is.
        self.argument = argument


class NotFound(HTTPException):
    def __init__(self, message: str) -> None:
        super().__init__(404, message)


class Conflict(HTTPException):
    def __init__(self, message: str) -> None:
        super().__init__(409, message)
