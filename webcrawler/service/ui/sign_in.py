"""Trading the token for a cookie, so that it never stands in an address or a page."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from webcrawler.service import TOKEN_VARIABLE
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form
from webcrawler.service.ui.rendering import HOME, SIGN_IN, go_to, render, screen_or_home

router = APIRouter()


@router.get(SIGN_IN)
def ask_for_token(request: Request, service: Service, next: str = HOME) -> Response:
    if service.access.is_authorised(request):
        return RedirectResponse(screen_or_home(next), 303)
    return render("sign_in.html", variable=TOKEN_VARIABLE, is_wrong=False)


@router.post(SIGN_IN)
def sign_in(request: Request, service: Service, form: Form, next: str = HOME) -> Response:
    if not service.access.is_token(form.get("token", "").strip()):
        return render("sign_in.html", 403, variable=TOKEN_VARIABLE, is_wrong=True)
    response = RedirectResponse(screen_or_home(next), 303)
    # Behind a TLS proxy only the browser is sure to say which scheme it used.
    is_https = request.headers.get("origin", str(request.url)).startswith("https:")
    name, value = service.access.session_cookie(request)
    response.set_cookie(name, value, httponly=True, samesite="strict", secure=is_https)
    return response


@router.post(f"{HOME}/sign-out")
def sign_out(request: Request, service: Service) -> Response:
    response = go_to("sign-in")
    response.delete_cookie(service.access.session_cookie(request)[0])
    return response
