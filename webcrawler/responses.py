"""Between Scrapy's responses and the core's `Fetched`."""

import re
from functools import lru_cache
from ipaddress import ip_address

from scrapy import http
from scrapy.responsetypes import responsetypes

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
        None if url or not response.ip_address else str(response.ip_address),  # no page's is wanted
        content_encoding=response.meta.get("content_encoding"),
    )


def to_response(fetched: Fetched, body_file: str | None = None) -> http.Response:
    url, status, fields, body, protocol, flags, address, *_ = fetched
    if body_file:
        response: http.Response = http.BodyFileResponse(url, status, body_file=body_file)
    else:
        response = _response_class(media.media_type(content_type(fields), body) or "")(url, status, body=body)
    response.protocol, response.flags, response.certificate = protocol, list(flags), fetched.certificate
    response.ip_address = _ip_address(address) if address else None
    dict.update(response.headers, fields)  # they are in the form that Headers keeps, and its `update` is slow
    return response


@lru_cache(maxsize=256)
def _response_class(media_type: str) -> type[http.Response]:
    general = re.sub(r".*\+(?=(xml|json)$)", "application/", media_type)
    return responsetypes.from_mimetype(media_type if media_type in responsetypes.classes else general)
