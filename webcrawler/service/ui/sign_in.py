"""Trading the token for a cookie, so that it never stands in an address or a page."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from webcrawler.service import TOKEN_VARIABLE
from webcrawler.service.access import COOKIE
from webcrawler.service.middleware import SIGN_IN
from webcrawler.service.state import Service
from webcrawler.service.ui.forms import Form
from webcrawler.service.ui.rendering import render

router = APIRouter()


@router.get(SIGN_IN)
def ask_for_token(request: Request, service: Service) -> Response:
    if service.access.is_authorised(request):
        return RedirectResponse("/ui", 303)
    return render("sign_in.html", variable=TOKEN_VARIABLE, is_wrong=False)


@router.post(SIGN_IN)
def sign_in(request: Request, service: Service, form: Form) -> Response:
    if not service.access.is_token(form.get("token", "").strip()):
        return render("sign_in.html", 403, variable=TOKEN_VARIABLE, is_wrong=True)
    response = RedirectResponse("/ui", 303)
    is_https = request.url.scheme == "https"
    response.set_cookie(COOKIE, service.access.session, httponly=True, samesite="strict", secure=is_https)
    return response
