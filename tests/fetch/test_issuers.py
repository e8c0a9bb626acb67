"""Servers that leave out their intermediate certificates."""

import asyncio
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7

from tests.fetch.fetching import fetch, request, with_handler
from tests.sites import Answer, html, moved
from webcrawler.errors import FetchError
from webcrawler.fetch.guard import AddressGuard

FORMS = {
    "DER": lambda certificate: certificate.public_bytes(Encoding.DER),
    "PEM": lambda certificate: certificate.public_bytes(Encoding.PEM),
    "PKCS 7": lambda certificate: pkcs7.serialize_certificates([certificate], Encoding.DER),
}


class Holder(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey


def issue(name, issuer=None, issuer_url=None, is_authority=True):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(1),
        now + timedelta(1),
    ).add_extension(x509.BasicConstraints(is_authority, None), critical=True)
    if name[0].isdigit():
        builder = builder.add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address(name))]), False
        )
    if issuer_url:
        method = x509.AuthorityInformationAccessOID.CA_ISSUERS
        place = x509.AccessDescription(method, x509.UniformResourceIdentifier(issuer_url))
        builder = builder.add_extension(x509.AuthorityInformationAccess([place]), critical=False)
    return Holder(builder.sign(issuer.key if issuer else key, hashes.SHA256()), key)


def published(holder, form="DER"):
    return Answer(FORMS[form](holder.certificate), content_type="application/pkix-cert")


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = issue("root")
    (tmp_path / "root.pem").write_bytes(FORMS["PEM"](root.certificate))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    return root


@pytest.fixture
def authority(serve):
    return serve({}, "127.0.0.2")


@pytest.fixture
def site_of(serve, tmp_path, authority):
    """A site that sends its own certificate alone, which says that its issuer's is at /issuer."""

    def start(issuer, name="127.0.0.1"):
        certificate, key = issue(name, issuer, authority.url("/issuer"), is_authority=False)
        secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "site.pem").write_bytes(secret + FORMS["PEM"](certificate))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "site.pem")
        return serve({...: html()}, tls=context)

    return start


def is_refused(site, **options):
    with pytest.raises(FetchError, match=r"^certificate not trusted"):
        fetch(site.url(), **options)
    return site.log == []


@pytest.mark.parametrize("form", FORMS)
def test_a_missing_issuer_is_fetched_once_and_without_credentials(root, authority, site_of, form):
    site = site_of(middle := issue("middle", root))
    authority.routes["/issuer"] = published(middle, form)
    headers = {"Authorization": "s3cret", "Cookie": "s3cret", "User-Agent": "tester"}

    async def use(handler):
        requests = [request(site.url(f"/{n}"), headers=headers) for n in range(6)]
        return await asyncio.gather(*map(handler.download_request, requests))

    responses = with_handler(use, CONCURRENT_CONNECTIONS_PER_HANDLER=2)
    assert ([response.status for response in responses], len(site.log)) == ([200] * 6, 6)
    (asked,) = authority.log
    assert (asked.headers["User-Agent"], "s3cret" in str(asked.headers)) == ("tester", False)


def test_two_missing_issuers_are_found_through_a_redirect_and_a_failure(root, authority, site_of):
    upper = issue("upper", root)
    lower = issue("lower", upper, authority.url("/upper"))
    answers = iter([Answer(status=503), published(upper)])
    authority.routes |= {
        "/issuer": moved("/lower"),
        "/lower": published(lower),
        "/upper": lambda _: next(answers),
    }
    assert fetch(site_of(lower).url()).status == 200


@pytest.mark.parametrize("fault", ["its own root", "a stranger's root", "a forged root", "no authority"])
def test_an_issuer_that_leads_to_no_trusted_root_is_not_trusted(root, authority, site_of, fault):
    stranger = issue("root" if fault == "a forged root" else "stranger")
    middle = {"its own root": stranger, "no authority": issue("middle", root, is_authority=False)}.get(fault)
    middle = middle or issue("middle", stranger, authority.url("/root"))
    authority.routes |= {"/issuer": published(middle), "/root": published(stranger)}
    assert is_refused(site_of(middle))


@pytest.mark.parametrize("answer", [html(), Answer(status=404), moved("/issuer")])
def test_an_issuer_that_cannot_be_had_leaves_the_certificate_untrusted(root, authority, site_of, answer):
    authority.routes["/issuer"] = answer
    assert is_refused(site_of(issue("middle", root)))


def test_a_whole_chain_does_not_excuse_the_wrong_name(root, authority, site_of):
    authority.routes["/issuer"] = published(middle := issue("middle", root))
    assert is_refused(site_of(middle, "127.0.0.7"))


def test_the_guard_holds_for_an_issuer(root, authority, site_of):
    authority.routes["/issuer"] = published(middle := issue("middle", root))
    # A start host that does not resolve counts as public, so only the other start host may be private.
    assert is_refused(site_of(middle), guard=AddressGuard(["127.0.0.1", "gone.invalid"]))
    assert authority.log == []
