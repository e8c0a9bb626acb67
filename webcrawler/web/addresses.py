"""Which IP addresses lead into somebody's own network rather than to the public internet."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some releases of Python take these for global: protocol assignments, 6to4 relays and documentation.
_SPECIAL = [ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20")]


@lru_cache(maxsize=1024)
def literal(host: str) -> str | None:
    """The address that `host` spells, with or without brackets, or None where it is a name."""
    try:
        return str(ip_address(host.strip("[]")))
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def is_private(address: str) -> bool:
    """Whether `address` is anything but public unicast. IPv4 inside IPv6 is judged as IPv4."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = _carried_ipv4(ip)
        if carried is None and ip not in _GLOBAL_UNICAST:
            return True
        ip = ip if carried is None else carried
    return not ip.is_global or ip.is_multicast or any(ip in block for block in _SPECIAL)


def _carried_ipv4(ip: IPv6Address) -> IPv4Address | None:
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour


def is_localhost(host: str) -> bool:
    """Whether `host` is a name that means this machine, whatever DNS says (RFC 6761)."""
    return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def resolve_entry(host: str, port: int, addresses: Iterable[str]) -> str:
    """An entry of curl's RESOLVE option, which makes it dial only the `addresses` that were judged."""
    return f"{host}:{port}:" + ",".join(f"[{each}]" if ":" in each else each for each in addresses)
