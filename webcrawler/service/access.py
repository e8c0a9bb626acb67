"""Who may ask the service: no other site's page, no foreign host name, and beyond loopback, token holders."""

import hmac
import socket
from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection

from webcrawler.web import urls

# Over plain HTTP a browser does not say who made a GET, and adds the cookie for the host's other ports too.
_NEVER_BY_COOKIE = ("/stop", "/resetstatus")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def needs_token(host: str, names: Collection[str]) -> bool:
    """Another name means that something, such as a proxy, lets others in."""
    return bool(names) or not is_loopback(host)


class Access:
    """The rules for a service that listens on `host`, and that users may also call by `names`."""

    def __init__(self, host: str, token: str | None, names: Collection[str] = ()) -> None:
        self._is_local = is_loopback(host)
        if needs_token(host, names) and not token:
            raise ValueError("listening beyond loopback needs a token")
        self._token = token
        own_names = () if self._is_local else (host, socket.gethostname())
        self._names = {name.lower() for name in (*names, *own_names)}

    def objection(self, headers: Headers) -> str | None:
        """Why a request is refused whatever token it has, if it is."""
        host = headers.get("host", "").lower()
        if not self.is_own_host(headers):
            return "This service does not answer to that host name. To add one, start it with --name."
        senders = [headers[name].lower() for name in ("origin", "referer") if name in headers]
        is_own_page = all(f"{url}/".startswith((f"http://{host}/", f"https://{host}/")) for url in senders)
        if not is_own_page or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return "Requests from other sites' pages are refused. Type the service's address yourself."
        return None

    def is_own_host(self, headers: Headers) -> bool:
        if not (url := urls.parse_typed(f"http://{headers.get('host', '')}/")):
            return False
        name = urls.host_and_port(url)[0].strip("[]")
        # Only a name can be pointed at us by someone else; an address cannot.
        is_address = ":" in name or name.replace(".", "").isdigit()
        return is_loopback(name) or name in self._names or (is_address and not self._is_local)

    def is_token(self, text: str) -> bool:
        return self._token is not None and hmac.compare_digest(text.encode(), self._token.encode())

    def session_cookie(self, request: HTTPConnection) -> tuple[str, str]:
        """The cookie of a browser that has shown the token. The token cannot be worked out from it.

        A browser has one set of cookies for all of a host's ports, so its name and value depend on the port.
        """
        host = request.headers.get("host", "").lower()
        port = host.rpartition(":")[2]
        name = f"webcrawler_session_{port}" if port.isdigit() else "webcrawler_session"
        return name, hmac.new((self._token or "").encode(), f"session {host}".encode(), "sha256").hexdigest()

    def has_session(self, request: HTTPConnection) -> bool:
        name, value = self.session_cookie(request)
        return bool(self._token) and hmac.compare_digest(
            request.cookies.get(name, "").encode(), value.encode()
        )

    def is_authorised(self, request: HTTPConnection) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if not self._token or (scheme.lower() == "bearer" and self.is_token(offered.strip())):
            return True
        return self.has_session(request) and request.scope["path"].rstrip("/") not in _NEVER_BY_COOKIE
