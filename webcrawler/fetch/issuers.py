"""Fetches the intermediate certificates that a server left out and its own names (RFC 5280, 4.2.2.1)."""

import ssl
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import crypto

_MOST_DOWNLOADS = 6
_READERS: Sequence[Callable[[bytes], list[x509.Certificate]]] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
)


async def complete_chain(sent: Sequence[bytes], download: Callable[[str], Awaitable[bytes]]) -> bytes | None:
    """The issuers of `sent[0]` in PEM, or None unless they lead to a root that this machine trusts.

    libcurl trusts whatever it is given as an authority, so it must see nothing that was not verified here.
    """
    roots, (file, folder, *_) = crypto.X509Store(), ssl.get_default_verify_paths()
    known = [certificate for each in sent for certificate in _read(each)]
    if not known or not (file or folder):
        return None
    roots.load_locations(file, folder)
    asked: set[str] = set()
    while True:
        leaf, *others = map(crypto.X509.from_cryptography, known)
        with suppress(crypto.X509StoreContextError):
            chain = crypto.X509StoreContext(roots, leaf, others).get_verified_chain()
            return b"".join(crypto.dump_certificate(crypto.FILETYPE_PEM, each) for each in chain[1:])
        url = next((url for each in known for url in _issuer_urls(each) if url not in asked), None)
        if not url or len(asked) == _MOST_DOWNLOADS:
            return None
        asked.add(url)
        known += _read(await download(url))


def _read(data: bytes) -> list[x509.Certificate]:
    for read in _READERS:
        with suppress(Exception):  # a stranger's bytes, which cryptography refuses with many classes
            return read(data)
    return []


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    """Plain http only, as in a browser: an https one could need a certificate in its turn."""
    with suppress(Exception):
        places = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        issuers = AuthorityInformationAccessOID.CA_ISSUERS
        urls = [str(place.access_location.value) for place in places if place.access_method == issuers]
        return [url for url in urls if url.lower().startswith("http://")]
    return []
