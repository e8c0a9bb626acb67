"""Between our FetchError and the exceptions that Scrapy's components raise and expect."""

import re
import ssl
from typing import Any, cast

from scrapy import Request, exceptions
from twisted.internet import error as twisted
from twisted.python.failure import Failure

from webcrawler.errors import ErrorCode as Code
from webcrawler.errors import FetchError
from webcrawler.fetch.shortages import shortage

_MAX_LENGTH = 200
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_CREDENTIAL = re.compile(r"\b((?:authorization|cookie)['\"]?\s*[:=]).*", re.IGNORECASE | re.DOTALL)

# The first code of a class is the one that it stands for when another handler raises it.
_SCRAPY: dict[type[Exception], tuple[Code, ...]] = {
    exceptions.CannotResolveHostError: (Code.DNS,),
    exceptions.DecompressionError: (Code.DECODING,),
    exceptions.DownloadCancelledError: (Code.TOO_LARGE,),
    exceptions.DownloadConnectionRefusedError: (Code.CONNECTION_REFUSED,),
    exceptions.DownloadTimeoutError: (Code.TIMEOUT,),
    exceptions.IgnoreRequest: (Code.SKIPPED, Code.PRIVATE),
    exceptions.ResponseDataLossError: (Code.TRUNCATED,),
    exceptions.DownloadFailedError: (Code.CONNECTION, Code.TLS, Code.PROXY, Code.NOT_HTTP, Code.SHORTAGE),
}
_OTHERS: dict[tuple[type[Exception], ...], Code] = {
    (twisted.DNSLookupError,): Code.DNS,
    (twisted.ConnectionRefusedError, ConnectionRefusedError): Code.CONNECTION_REFUSED,
    (twisted.TimeoutError, twisted.TCPTimedOutError, TimeoutError): Code.TIMEOUT,
    (ssl.SSLCertVerificationError,): Code.CERTIFICATE,
    (ssl.SSLError,): Code.TLS,
    (twisted.ConnectError, twisted.ConnectionClosed, ConnectionError): Code.CONNECTION,
    (exceptions.NotSupported, exceptions.UnsupportedURLSchemeError): Code.UNSENDABLE,
}


def scrapy_error(error: FetchError) -> Exception:
    """`error` as the class that RETRY_EXCEPTIONS and errbacks know. One that has none stays as it is."""
    for kind, codes in _SCRAPY.items():
        if error.code in codes:
            exception = kind(str(error))
            exception.__cause__ = error
            return exception
    return error


def request_failure(error: Exception, request: Request) -> Any:
    """What the errback of `request` is called with."""
    failure = cast("Any", Failure)(error)
    failure.request = request
    return failure


def fetch_error(exception: BaseException) -> FetchError:
    """What any handler or middleware raised, as a code and one short line without credentials."""
    for each in (exception, exception.__cause__):
        if isinstance(each, FetchError):
            return FetchError(each.code, _line(str(each)))
        if each and (lack := shortage(each)):
            return lack
    name, message = type(exception).__name__, str(exception).strip()
    for kind, codes in _SCRAPY.items():
        if isinstance(exception, kind):  # its message is written for people
            return FetchError(codes[0], _line(message or name))
    code = next((code for kinds, code in _OTHERS.items() if isinstance(exception, kinds)), Code.OTHER)
    code = Code.PROXY if name == "TunnelError" else code  # importing it would load Twisted's HTTP client
    return FetchError(code, _line(f"{name}: {message}" if message else name))


def _line(message: str) -> str:
    message = _CREDENTIAL.sub(r"\1 ...", _USERINFO.sub("", message))
    printable = "".join(char if char.isprintable() else " " for char in message[: 5 * _MAX_LENGTH])
    line = " ".join(printable.split())
    return line if len(line) <= _MAX_LENGTH else line[: _MAX_LENGTH - 3] + "..."
