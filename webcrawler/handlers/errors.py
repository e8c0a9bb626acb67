"""Between our FetchError and the exceptions that Scrapy's components raise and expect."""

import re
import ssl

from scrapy import exceptions
from twisted.internet import error as twisted

from webcrawler.errors import ErrorCode, FetchError

_MAX_LENGTH = 200
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_CREDENTIAL = re.compile(r"\b((?:authorization|cookie)['\"]?\s*[:=]).*", re.IGNORECASE | re.DOTALL)

# The first code of a class is the one that it stands for when another handler raises it.
_SCRAPY: dict[type[Exception], tuple[ErrorCode, ...]] = {
    exceptions.CannotResolveHostError: (ErrorCode.DNS,),
    exceptions.DecompressionError: (ErrorCode.DECODING,),
    exceptions.DownloadCancelledError: (ErrorCode.TOO_LARGE,),
    exceptions.DownloadConnectionRefusedError: (ErrorCode.CONNECTION_REFUSED,),
    exceptions.DownloadTimeoutError: (ErrorCode.TIMEOUT,),
    exceptions.IgnoreRequest: (ErrorCode.SKIPPED, ErrorCode.PRIVATE),
    exceptions.ResponseDataLossError: (ErrorCode.TRUNCATED,),
    exceptions.DownloadFailedError: tuple(
        map(ErrorCode, ["connection", "tls", "proxy", "not_http", "shortage"])
    ),
}
_OTHERS: dict[tuple[type[Exception], ...], ErrorCode] = {
    (twisted.DNSLookupError,): ErrorCode.DNS,
    (twisted.ConnectionRefusedError, ConnectionRefusedError): ErrorCode.CONNECTION_REFUSED,
    (twisted.TimeoutError, twisted.TCPTimedOutError, TimeoutError): ErrorCode.TIMEOUT,
    (ssl.SSLCertVerificationError,): ErrorCode.CERTIFICATE,
    (ssl.SSLError,): ErrorCode.TLS,
    (twisted.ConnectError, twisted.ConnectionClosed, ConnectionError): ErrorCode.CONNECTION,
    (exceptions.NotSupported, exceptions.UnsupportedURLSchemeError): ErrorCode.UNSENDABLE,
}


def scrapy_error(error: FetchError) -> Exception:
    """`error` as the class that RETRY_EXCEPTIONS and errbacks know. One that has none stays as it is."""
    for kind, codes in _SCRAPY.items():
        if error.code in codes:
            exception = kind(str(error))
            exception.__cause__ = error
            return exception
    return error


def fetch_error(exception: BaseException) -> FetchError:
    """What any handler or middleware raised, as a code and one short line without credentials."""
    for each in (exception, exception.__cause__):
        if isinstance(each, FetchError):
            return FetchError(each.code, _line(str(each)))
    name, message = type(exception).__name__, str(exception).strip()
    for kind, codes in _SCRAPY.items():
        if isinstance(exception, kind):  # its message is written for people
            return FetchError(codes[0], _line(message or name))
    code = next((code for kinds, code in _OTHERS.items() if isinstance(exception, kinds)), ErrorCode.OTHER)
    return FetchError(code, _line(f"{name}: {message}" if message else name))


def _line(message: str) -> str:
    message = _CREDENTIAL.sub(r"\1 ...", _USERINFO.sub("", message))
    printable = "".join(char if char.isprintable() else " " for char in message[: 5 * _MAX_LENGTH])
    line = " ".join(printable.split())
    return line if len(line) <= _MAX_LENGTH else line[: _MAX_LENGTH - 3] + "..."
