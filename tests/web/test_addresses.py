import pytest

from webcrawler.web.addresses import is_localhost, is_private, literal


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "0.1.2.3", "10.0.0.1", "100.64.0.1", "127.9.9.9", "169.254.0.1", "172.31.255.255"),
        *("192.0.0.192", "192.168.1.1", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"),
        *("192.88.99.1", "::ffff:192.88.99.255", "3fff::1", "3fff:fff:ffff::1"),
        *("::", "::1", "fc00::1", "fd12::1", "fe80::1%eth0", "fec0::1", "ff02::1", "2001::1"),
        *(
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "::ffff:0:a00:1",
            "64:ff9b::a00:1",
            "64:ff9b:1::1",
            "2002:a00:1::",
        ),
    ],
)
def test_what_is_not_public_unicast_is_private(address):
    assert is_private(address)


@pytest.mark.parametrize(
    "address",
    [
        "8.8.8.8",
        "100.128.0.1",
        "172.32.0.1",
        "192.88.100.1",
        "2606:2800::1",
        "::ffff:8.8.8.8",
        "64:ff9b::808:808",
        "2002:808:808::",
    ],
)
def test_a_public_address_is_public_in_any_wrapping(address):
    assert not is_private(address)


@pytest.mark.parametrize(("host", "address"), [("[::1]", "::1"), ("10.0.0.1", "10.0.0.1"), ("10.a", None)])
def test_a_host_is_an_address_or_a_name(host, address):
    assert literal(host) == address


def test_localhost_covers_its_subdomains_only():
    assert all(map(is_localhost, ["localhost", "LOCALHOST.", "app.localhost"]))
    assert not any(map(is_localhost, ["localhost.test", "notlocalhost"]))
