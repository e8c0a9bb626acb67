import ssl

import pytest
import trustme


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Make a server's TLS context, `certified("127.0.0.1")`, from an authority that SSL_CERT_FILE names."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def context_for(name, issuer=authority, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(name, **options).configure_cert(context)
        return context

    return context_for
