"""Where a redirect leads (WHATWG Fetch, "HTTP-redirect fetch")."""

from collections.abc import Container, Mapping

import can_ada

from webcrawler.errors import ErrorCode, FetchError
from webcrawler.web import urls
from webcrawler.web.heads import Fields, header_texts


def redirect_target(url: str, status: int, headers: Fields) -> str | None:
    """The URL that an answer to `url` redirects to, if it does. Raises FetchError where that is no use."""
    if not 300 <= status < 400 or not (
        location := next(filter(None, header_texts(headers, b"Location")), "")
    ):
        return None
    if not (target := urls.resolve(location, can_ada.parse(url))):
        raise FetchError(ErrorCode.INVALID_REDIRECT, "redirects to an invalid URL")
    if not urls.is_web(target):
        raise FetchError(ErrorCode.NON_WEB_REDIRECT, "redirects to a URL that is not http or https")
    # A browser carries the fragment over.
    return urls.without_userinfo(target if "#" in location else target + urls.route(url))


def end_of_redirects(url: str, targets: Mapping[str, str], stops: Container[str] = ()) -> str:
    """Where `targets` lead from `url`, as far as a browser would go, or to the first of `stops`."""
    for _ in range(urls.MOST_REDIRECTS):
        if url in stops or url not in targets:
            break
        url = targets[url]
    return url
