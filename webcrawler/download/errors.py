"""Why a download failed: the failures that Scrapy has no class for, and a line for people."""

import re

from scrapy import exceptions

from webcrawler.errors import FetchError

_MAX_LENGTH = 200
_USERINFO = re.compile(r"(?<=://)[^/\s]*@")
_CREDENTIAL = re.compile(r"\b((?:authorization|cookie)['\"]?\s*[:=]).*", re.IGNORECASE | re.DOTALL)


class PrivateAddressError(exceptions.IgnoreRequest):
    """A crawl of the public web was led to a loopback, private or link-local address."""


class UntrustedCertificateError(Exception):
    """The server's certificate did not verify, which no retry will change."""


class UnsendableRequestError(Exception):
    """The request's URL, headers or proxy cannot be put on the wire."""


# Their messages are written for people, so the class name would add nothing.
_SELF_EXPLAINING = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadCancelledError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.DownloadTimeoutError,
    exceptions.IgnoreRequest,
    exceptions.ResponseDataLossError,
    FetchError,
    UnsendableRequestError,
    UntrustedCertificateError,
)


def describe(exception: BaseException) -> str:
    """One short line for a page's `error`, without credentials or control characters."""
    name, message = type(exception).__name__, str(exception).strip()
    if not message:
        return name
    if not isinstance(exception, _SELF_EXPLAINING):
        message = f"{name}: {message}"
    message = _CREDENTIAL.sub(r"\1 ...", _USERINFO.sub("", message))
    printable = "".join(char if char.isprintable() else " " for char in message[: 5 * _MAX_LENGTH])
    line = " ".join(printable.split())
    return line if len(line) <= _MAX_LENGTH else line[: _MAX_LENGTH - 3] + "..."
