"""Scrapy's responses and the user's objects, on their way to a worker."""

import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import cloudpickle
from scrapy import Request
from scrapy.http import Response
from scrapy.utils.response import response_from_dict

from webcrawler.cluster.records import Exchange
from webcrawler.meta import is_private

_PLAIN = (str, int, float, bytes, type(None))
_LIBRARIES = ("site-packages", "dist-packages")


def can_travel(response: Response) -> bool:
    """A class of the user's own is not known on the workers."""
    return type(response).__module__.startswith(("scrapy.", "webcrawler."))


def pack(response: Response) -> Exchange:
    request = response.request or Request(response.url)
    meta = {key: value for key, value in request.meta.items() if not is_private(key) and _is_plain(value)}
    headers = {name: values for name, values in dict.items(request.headers) if name != b"Proxy-Authorization"}
    asked = {"url": request.url, "method": request.method, "headers": headers}
    return Exchange(response.to_dict(), asked | {"meta": meta | {"verbatim_url": True}})


def unpack(exchange: Exchange) -> Response:
    response = response_from_dict(exchange.response)
    response.request = Request(**exchange.request)
    return response


def _is_plain(value: object) -> bool:
    if type(value) is dict:
        return all(map(_is_plain, value.items()))
    if isinstance(value, list | tuple | set) and type(value).__module__ == "builtins":
        return all(map(_is_plain, value))
    return type(value) in (*_PLAIN, bool)


def pickle_with_code(value: object) -> bytes:
    """Classes and functions from the user's own files go along whole, since the workers lack those files."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if _is_users(name, module) and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return bytes(cloudpickle.dumps(value))


def _is_users(name: str, module: object) -> bool:
    if not isinstance(module, ModuleType) or name.partition(".")[0] == "webcrawler":
        return False
    file = vars(module).get("__file__") or ""
    if vars(module).get("__name__") != name or not file.lower().endswith(".py"):
        return False
    return not (file.startswith(sysconfig.get_path("stdlib")) or set(Path(file).parts) & {*_LIBRARIES})
