"""The access check that every request passes, and the headers that every answer gets."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webcrawler.service.access import Access
from webcrawler.service.ui.rendering import HOME, SIGN_IN, STATIC, can_sign_out, link, render, screen_or_home

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def error_answer(status: int, message: str) -> JSONResponse:
    return JSONResponse({"err": message}, status)


class AccessMiddleware:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith(f"{STATIC}/") and message["status"] == 200:
                    headers["Cache-Control"] = "max-age=86400"
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        can_sign_out.set(self._access.has_session(request))
        if objection := self._access.objection(request.headers):
            if not wants_page(request):
                return error_answer(403, objection)
            # A click on this page's own link is the user's wish, which another site's link is not.
            onward = self._access.is_own_host(request.headers) and _screen_asked_for(request)
            return render("refused.html", 403, objection=objection, onward=onward)
        path = request.scope["path"]
        if self._access.is_authorised(request) or path == SIGN_IN or path.startswith(f"{STATIC}/"):
            return None
        if wants_page(request) and (path == "/" or path.startswith(HOME)):
            wanted = _screen_asked_for(request)
            return RedirectResponse(link("sign-in", next=None if wanted == HOME else wanted), 303)
        return error_answer(403, "This service needs its token, in the header Authorization: Bearer TOKEN.")


def _screen_asked_for(request: Request) -> str:
    if request.method != "GET":
        return HOME
    query = request.scope["query_string"].decode(errors="replace")
    return screen_or_home(f"{request.scope['path']}?{query}".removesuffix("?"))
