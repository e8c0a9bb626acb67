"""The OpenAPI description, for people."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from webcrawler.service.ui.rendering import render

router = APIRouter(prefix="/ui")


@router.get("/api")
def reference(request: Request) -> HTMLResponse:
    return render("reference.html", api=request.app.openapi())
