"""Turns the HTTP client's exceptions into those that Scrapy's RETRY_EXCEPTIONS knows, in plain words."""

import errno
import os
import ssl

import aiohttp
from aiohttp.http import HttpProcessingError
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
)

from webcrawler.download.errors import UnsendableRequestError, UntrustedCertificateError
from webcrawler.download.lenient import HungUpError
from webcrawler.web.heads import BadHeadError

BODY_FAILURES = (aiohttp.ClientError, HttpProcessingError, OSError)
CLIENT_FAILURES = (aiohttp.ClientError, HungUpError, OSError, ValueError)


def request_failure(error: Exception, *, proxied: bool) -> Exception:
    """For one of CLIENT_FAILURES, met before the body."""
    match error:
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            return UntrustedCertificateError(f"certificate not trusted: {_certificate_fault(cause)}")
        case aiohttp.ClientConnectorSSLError(os_error=cause):
            return DownloadFailedError(f"TLS handshake failed: {_reason(cause)}")
        case aiohttp.ClientHttpProxyError(status=status):
            return DownloadFailedError(f"the proxy refused the tunnel with status {status}")
        case aiohttp.ClientConnectorError() if proxied:
            # Not one of the classes below, which would call the site dead.
            return DownloadFailedError(f"no connection through the proxy: {_connect_failure(error)}")
        case aiohttp.ClientConnectorError():
            return _connect_failure(error)
        case HungUpError() | aiohttp.ServerDisconnectedError():
            return DownloadFailedError("connection closed without an answer")
        case BadHeadError():
            return DownloadFailedError(str(error))
        case ValueError():
            # Its message may quote a header or a proxy's URL.
            return UnsendableRequestError("the request's URL, proxy or one of its headers is malformed")
        case OSError():
            return DownloadFailedError(_reason(error))
    return DownloadFailedError("the answer is not HTTP")


def _connect_failure(error: aiohttp.ClientConnectorError) -> Exception:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return CannotResolveHostError("host name not found")
    # Where a host's addresses fail in different ways, only the message lists them.
    if error.errno == errno.ECONNREFUSED or f"[Errno {errno.ECONNREFUSED}]" in str(error.os_error):
        return DownloadConnectionRefusedError("connection refused")
    return DownloadFailedError(_reason(error.os_error))


def _certificate_fault(error: Exception) -> str:
    return error.verify_message if isinstance(error, ssl.SSLCertVerificationError) else str(error)


def _reason(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return (error.reason or "protocol error").lower().replace("_", " ")
    return os.strerror(error.errno).lower() if error.errno else "connection failed"
