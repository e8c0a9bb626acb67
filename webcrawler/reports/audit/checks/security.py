"""Checks of how well a site protects its visitors."""

from collections.abc import Iterator
from datetime import datetime

from webcrawler.reports.audit.markup import Fault, Markup
from webcrawler.reports.audit.registry import Group, NotTested, Severity, check
from webcrawler.reports.audit.survey import Survey
from webcrawler.web import urls
from webcrawler.web.assets import assets
from webcrawler.web.document import Document
from webcrawler.wording import counted

# Certificates that renew themselves do so with 30 days left.
_FEWEST_DAYS = 21
_POLICY = b"Content-Security-Policy"


def _meta_policy(page: Markup) -> str:
    metas = page.tagged("meta")
    policies = (each for each in metas if (each.attr("http-equiv") or "").lower() == _POLICY.decode().lower())
    return " ".join(each.attr("content") or "" for each in policies).lower()


def _insecure_loads(page: Markup) -> list[tuple[str, str]]:
    """Each http URL that an https page loads, and a selector for an element that does."""
    if not page.url.startswith("https:"):
        return []
    frames = (page.identity(each.attr("src") or "") for each in page.tagged("iframe", "frame"))
    loaded = [url for url in (*page.assets, *frames) if url and _is_http(url)]
    elements = {page.identity(href): each for each, href in page.references()} if loaded else {}
    for frame in page.tagged("iframe"):
        if "http:" in (markup := frame.attr("srcdoc") or ""):
            inner = assets(Document(page.url, markup.encode(), "text/html; charset=utf-8"))
            loaded += (insecure := list(filter(_is_http, inner)))
            elements |= dict.fromkeys(insecure, frame)
    return [(url, elements[url].css_path() if url in elements else "") for url in loaded]


@check(
    Group.SECURITY,
    Severity.WARNING,
    "Mixed content",
    reads=[_insecure_loads, _meta_policy],
    finds="an https page that loads a picture, script, style or frame over http, "
    "with no `upgrade-insecure-requests`. With `-a check=assets`, also through a style sheet, module "
    "or redirect",
    why="Browsers block it, and on the way anyone can read or change it.",
    fix="Load it over https.",
)
def mixed_content(site: Survey) -> Iterator[Fault]:
    ways = {url_id: map(site.url, site.destinations.way(url_id)) for url_id in site.loaded}
    insecure = {url_id: url for url_id, way in ways.items() if (url := next(filter(_is_http, way), None))}
    named = site.readings(_insecure_loads)
    for url_id, page in site.pages.items() if named or insecure else ():
        if page.url.startswith("https:") and not _upgrades_requests(site, url_id):
            loads = dict.fromkeys(filter(None, map(insecure.get, site.loads.get(url_id, ()))), "")
            loads.update(named.get(url_id, ()))
            yield from (Fault(page.url, f"loads {url}", at) for url, at in loads.items())


def _is_http(url: str) -> bool:
    return url.startswith("http:")


def _upgrades_requests(site: Survey, page: int) -> bool:
    policy = site.readings(_meta_policy).get(page, "") + site.header(page, _POLICY)
    return "upgrade-insecure-requests" in policy


def _insecure_forms(page: Markup) -> list[Fault]:
    is_secure, faults = page.url.startswith("https:"), []
    for element in page.tagged("form", "button", "input"):
        action = element.attr("action" if element.tag == "form" else "formaction")
        if is_secure and action and _is_http(target := page.identity(action) or ""):
            faults.append(page.fault(f"a form is sent to {target}", element))
        elif not is_secure and (element.attr("type") or "").lower() == "password":
            faults.append(page.fault("asks for a password over http", element))
    return faults


@check(
    Group.SECURITY,
    Severity.WARNING,
    "Insecure forms",
    reads=[_insecure_forms, _meta_policy],
    finds="an https page with a form that is sent over http, or an http page that asks for a password",
    why="What visitors type can be read on the way, and browsers warn them of it.",
    fix="Serve the page, and send the form, over https.",
)
def insecure_form(site: Survey) -> Iterator[Fault]:
    for page, faults in site.readings(_insecure_forms).items():
        if page in site.pages and (_is_http(site.url(page)) or not _upgrades_requests(site, page)):
            yield from faults


@check(
    Group.SECURITY,
    Severity.NOTICE,
    "Missing security headers",
    reads=[_meta_policy],
    finds="once for each site: pages without `Content-Security-Policy`, `X-Content-Type-Options`, "
    "`X-Frame-Options` or `frame-ancestors`, or, over https, `Strict-Transport-Security`",
    why="They tell browsers to stop injected scripts, framing by other sites and downgrades to http.",
    fix="Set them in the server or CDN, for all pages.",
    about_site=True,
)
def missing_security_header(site: Survey) -> Iterator[Fault | NotTested]:
    if reason := site.why_no_server_facts:
        yield NotTested(reason)
        return
    for url_id, page in site.pages.items():
        policy = site.header(url_id, _POLICY)
        has = {
            "Content-Security-Policy": policy or url_id in site.readings(_meta_policy),
            "X-Content-Type-Options": "nosniff" in site.header(url_id, b"X-Content-Type-Options"),
            "X-Frame-Options": "frame-ancestors" in policy or site.header(url_id, b"X-Frame-Options"),
        }
        if page.url.startswith("https:"):
            has["Strict-Transport-Security"] = site.header(url_id, b"Strict-Transport-Security")
        yield from (Fault(page.url, f"no {name}") for name, is_there in has.items() if not is_there)


@check(
    Group.SECURITY,
    Severity.WARNING,
    "Expiring certificates",
    finds=f"a start host whose certificate ends within {_FEWEST_DAYS} days of the crawl",
    why="From then on, browsers show a warning in place of the site.",
    fix="Renew it, and see why that did not happen by itself.",
)
def expiring_certificate(site: Survey) -> Iterator[Fault | NotTested]:
    crawl = site.crawl
    origins = {urls.origin(site.url(site.destinations.end(url_id))) for url_id in site.starts}
    if unknown := [
        each for each in origins - crawl.progress.certificates.keys() if each.startswith("https:")
    ]:
        yield NotTested(site.why_no_server_facts or f"{counted(len(unknown), 'certificate')} went unseen")
    for origin, text in crawl.progress.certificates.items():
        end = datetime.fromisoformat(text)
        if (days := (end - datetime.fromisoformat(crawl.started_at)).days) < _FEWEST_DAYS:
            when = f"{counted(days, 'day')} after" if days >= 0 else "before"
            yield Fault(f"{origin}/", f"the certificate ends on {end:%Y-%m-%d}, {when} the crawl", sources=())
