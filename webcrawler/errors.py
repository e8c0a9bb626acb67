"""What can go wrong: with the whole crawl, and with one URL."""

from enum import StrEnum


class CrawlError(Exception):
    """Something that the user can put right. Its message is one line that names the cause."""


class ErrorCode(StrEnum):
    """Why a URL has no usable answer. Logic reads the code; the text beside it is for people."""

    DNS = "dns"
    CONNECTION_REFUSED = "connection_refused"
    CONNECTION = "connection"  # reset, closed without an answer, or no route
    TIMEOUT = "timeout"
    TLS = "tls"
    CERTIFICATE = "certificate"
    PROXY = "proxy"
    NOT_HTTP = "not_http"
    TRUNCATED = "truncated"
    DECODING = "decoding"
    TOO_LARGE = "too_large"
    UNSENDABLE = "unsendable"  # the request's own URL, headers or proxy are malformed
    SHORTAGE = "shortage"  # of descriptors, memory or a network on this machine
    PRIVATE = "private"  # the address guard kept it from being sent
    SKIPPED = "skipped"  # the crawl's rules, or a user's middleware, kept it from being sent
    GIVEN_UP = "given_up"  # it kept answering 429 or 503
    INVALID_REDIRECT = "invalid_redirect"
    NON_WEB_REDIRECT = "non_web_redirect"  # such as to an app's own scheme
    TOO_MANY_REDIRECTS = "too_many_redirects"
    UNREADABLE = "unreadable"  # its body defeats the parser
    ENCRYPTED = "encrypted"  # a document that asks for a password
    NO_TEXT = "no_text"  # a document of pictures, such as a scan
    NEEDS_BROWSER = "needs_browser"
    OTHER = "other"


class FetchError(Exception):
    """One URL's failure. Its message is one short line without credentials: a page's `error`."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


class BadArgumentError(CrawlError):
    """One argument is at fault. The service calls it by another name, so the two parts stay apart."""

    def __init__(self, argument: str, problem: str) -> None:
        super().__init__(argument, problem)
        self.argument, self.problem = argument, problem

    def __str__(self) -> str:
        return f"Bad {self.argument}: {self.problem}"


class CrawlClosingError(Exception):
    """The crawl is stopping, so the page stays in the queue rather than be stored half done."""


class ResumableError(CrawlError):
    """What interrupted a crawl that can go on once it has passed."""

    def __str__(self) -> str:
        return f"{self.args[0]} The same command resumes the crawl."
