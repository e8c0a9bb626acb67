"""What is typed into a sign-in form, and where the password may go."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, quote_plus

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.web import urls
from webcrawler.web.scope import site_of

_LONGEST_MESSAGE = 200


@dataclass(frozen=True)
class Login:
    url: str
    user: str
    password: str = field(repr=False)
    fields: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, options: Options) -> Self | None:
        """Raises CrawlError where there is no password."""
        if not options.login:
            return None
        if not (password := options.login_password or os.environ.get("LOGIN_PASSWORD")):
            raise CrawlError("No password for login: set LOGIN_PASSWORD, or give -a login_password=@FILE.")
        if password.encode(errors="replace").decode() != password:
            raise CrawlError("Bad LOGIN_PASSWORD: it holds bytes that are not UTF-8.")
        url = urls.without_userinfo(options.login)
        return cls(url, options.login_user or "", password, options.login_fields)

    def check_destination(self, url: str, form_url: str) -> None:
        """Raises CrawlError unless the password may go to `url`, from a form that `login` led to."""
        if url.startswith("http:") and "https" in (self.url[:5], form_url[:5]):
            raise self.failure(f"the password would go from https to {urls.origin(url)}, unencrypted")
        if site_of(urls.origin(url)) not in (site_of(urls.origin(each)) for each in (self.url, form_url)):
            raise self.failure(
                f"the password would go to another host, {urls.origin(url)}. "
                "If you trust it, sign in with webcrawler login, and give its file as cookies"
            )

    def is_in(self, text: str) -> bool:
        """Whether a URL or a request's body shows the password."""
        return self._spellings.search(text) is not None

    def failure(self, cause: str) -> CrawlError:
        return CrawlError(f"Cannot sign in at {self.url.partition('?')[0]}: {cause}.")

    def refusal(self, message: str, otherwise: str) -> CrawlError:
        return self.failure(f"the site says {self.quoted(message)}" if message else otherwise)

    def quoted(self, message: str) -> str:
        """A site may repeat what it was sent."""
        return f"“{self._spellings.sub('***', message)[:_LONGEST_MESSAGE]}”"

    @property
    def _spellings(self) -> re.Pattern[str]:
        plain = self.password
        spellings = [
            plain,
            " ".join(plain.split()),
            quote(plain, ""),
            quote_plus(plain),
            json.dumps(plain)[1:-1],
        ]
        either = "|".join(map(re.escape, filter(None, spellings)))
        return re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])")
