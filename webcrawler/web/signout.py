"""Recognising the links that would end a signed-in session."""

from webcrawler.web.hazards import Hazard, url_hazard


def is_signout_url(url: str) -> bool:
    return url_hazard(url) is Hazard.SIGNOUT
