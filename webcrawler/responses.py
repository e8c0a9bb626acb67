"""Between Scrapy's responses and the core's `Fetched`."""

from functools import lru_cache, partial
from ipaddress import ip_address
from typing import Any

from scrapy import http

from webcrawler.records import Fetched
from webcrawler.web import media
from webcrawler.web.heads import content_type

_ip_address = lru_cache(maxsize=1024)(ip_address)


def to_fetched(response: http.Response, url: str | None = None) -> Fetched:
    """What the middlewares have made of a download."""
    headers = {name.title(): values for name, values in dict.items(response.headers) if values}
    return Fetched(
        url or response.url,
        response.status,
        headers,
        response.body,
        response.protocol or "HTTP/1.1",
        tuple(response.flags),
        content_encoding=response.meta.get("content_encoding"),
    )


def to_response(fetched: Fetched, body_file: str | None = None) -> http.Response:
    if body_file:
        make: Any = partial(http.BodyFileResponse, body_file=body_file)
    else:
        kind = _response_class(media.media_type(content_type(fetched.headers), fetched.body))
        make = partial(kind, body=fetched.body)
    response: http.Response = make(
        fetched.url, status=fetched.status, flags=fetched.flags, protocol=fetched.protocol
    )
    response.ip_address = _ip_address(fetched.ip_address) if fetched.ip_address else None
    response.certificate = fetched.certificate
    # The fields are already in the form that Headers keeps, and its own `update` is slow.
    dict.update(response.headers, fetched.headers)
    return response


@lru_cache(maxsize=256)
def _response_class(media_type: str | None) -> type[http.Response]:
    media_type = media_type or ""
    if media_type in media.HTML_TYPES:
        return http.HtmlResponse
    if media_type.endswith(("/xml", "+xml")):
        return http.XmlResponse
    if media_type.endswith(("/json", "+json")):
        return http.JsonResponse
    is_text = media_type.startswith("text/") or media_type.endswith("javascript")
    return http.TextResponse if is_text else http.Response
