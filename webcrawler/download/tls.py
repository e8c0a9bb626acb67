"""The TLS context that Scrapy's settings ask for."""

import ssl

from scrapy.settings import BaseSettings

# Browsers talk to servers that lack RFC 5746, and OpenSSL 3 does not. `ssl` names this from Python 3.12.
_OP_LEGACY_SERVER_CONNECT = 0x4


def tls_context(settings: BaseSettings) -> ssl.SSLContext:
    """Slow, as it reads the system's authorities and SSL_CERT_FILE."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["http/1.1"])
    if settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
        context.load_default_certs()
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if ciphers := settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]:
        context.set_ciphers(ciphers)
    if oldest := settings["DOWNLOAD_TLS_MIN_VERSION"]:
        context.minimum_version = _version(oldest)
    if newest := settings["DOWNLOAD_TLS_MAX_VERSION"]:
        context.maximum_version = _version(newest)
    return context


def _version(name: str) -> ssl.TLSVersion:
    return ssl.TLSVersion[name.removesuffix(".0").replace(".", "_")]
