"""Who may ask the service: no other site's page, no foreign host name, and beyond loopback, token holders."""

import hmac
import socket
from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection

from webcrawler.web import urls

COOKIE = "webcrawler_session"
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
        if not self._is_own(host):
            return "This service does not answer to that host name. To add one, start it with --name."
        senders = [headers[name].lower() for name in ("origin", "referer") if name in headers]
        is_own_page = all(f"{url}/".startswith((f"http://{host}/", f"https://{host}/")) for url in senders)
        if not is_own_page or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            return "Requests from other sites' pages are refused. Type the service's address yourself."
        return None

    def _is_own(self, host: str) -> bool:
        if not (url := urls.parse_typed(f"http://{host}/")):
            return False
        name = urls.host_and_port(url)[0].strip("[]")
        # Only a name can be pointed at us by someone else; an address cannot.
        is_address = ":" in name or name.replace(".", "").isdigit()
        return is_loopback(name) or name in self._names or (is_address and not self._is_local)

    def is_token(self, text: str) -> bool:
        return self._token is not None and hmac.compare_digest(text.encode(), self._token.encode())

    @property
    def session(self) -> str:
        """The cookie of a browser that has shown the token. The token cannot be worked out from it."""
        return hmac.new((self._token or "").encode(), b"session", "sha256").hexdigest()

    def is_authorised(self, request: HTTPConnection) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if not self._token or (scheme.lower() == "bearer" and self.is_token(offered.strip())):
            return True
        has_cookie = hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), self.session.encode())
        return has_cookie and request.scope["path"].rstrip("/") not in _NEVER_BY_COOKIE
