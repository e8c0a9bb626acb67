"""Why a crawl ended at its first page or two, and what would take it further."""

from collections import Counter
from shlex import quote

from webcrawler.store.contents import stored_page
from webcrawler.store.lookup import find_page
from webcrawler.store.reader import StoredCrawl
from webcrawler.store.records import Reason
from webcrawler.web import urls
from webcrawler.web.sign_in_words import may_prompt
from webcrawler.wording import counted

_FEW = 2
_MOST_AROUND_A_FORM = 200
_IF_YOURS = "If the site is yours, add -s ROBOTSTXT_OBEY=False."
_REMEDIES = {
    Reason.NOFOLLOW: f"The site marks {{links}} nofollow. {_IF_YOURS}",
    Reason.ROBOTS: f"robots.txt forbids {{links}}. {_IF_YOURS}",
    Reason.DENIED: "{links} did not pass allow, deny or the spider's rules.",
    Reason.STATIC: "Files were not fetched ({links}). To read and keep them, add -a files=all.",
    Reason.TOO_LONG: "URLLENGTH_LIMIT rules out {links}.",
}


def why_it_ended_early(crawl: StoredCrawl) -> list[str]:
    """Sentences. There are none for a larger crawl, or for one that was told to be small."""
    options = crawl.options
    # A sign-in page has links too: to its help, and to more pages that show the form.
    if crawl.progress.pages <= _MOST_AROUND_A_FORM and (form := _sign_in_page(crawl)):
        return [f"The site asks for a sign-in. To sign in, add -a login={quote(form)} -a login_user=NAME."]
    if crawl.progress.pages > 10 * _FEW or not (crawl.fin and options["follow"]):
        return []
    pages = [page for page in crawl.pages() if not (page.redirect or page.failed)]
    if not 0 < len(pages) <= _FEW:
        return []
    reasons = [
        _REMEDIES[Reason(reason)].format(links=counted(count, "link"))
        for reason, count in crawl.skip_counts()
        if reason in _REMEDIES
    ]
    if elsewhere := Counter(urls.origin(url) for url, _ in crawl.skipped(Reason.OFFSITE)):
        if options["within"] != "/" and elsewhere.pop(urls.origin(pages[0].url), 0):
            reasons.append(f"Links lead out of {options['within']}. To follow them, widen -a within.")
        for origin, count in elsewhere.most_common(1):
            hosts = ",".join(each.partition("://")[2] for each in (urls.origin(pages[0].url), origin))
            reasons.append(f"{origin} has {counted(count, 'link')}. To crawl it too, add -a hosts={hosts}.")
    if any(page.links for page in pages):
        return reasons or ["The site's links lead to nothing more."]
    if "html" not in (content_type := pages[0].content_type or "html"):
        return [f"The page is {content_type}, which has no links to follow. Start at an HTML page."]
    may_render = not pages[0].rendered and options["render"] != "always"
    return ["The page has no links." + " If a script makes them, add -a render=always." * may_render]


def _sign_in_page(crawl: StoredCrawl) -> str | None:
    """Where to sign in, if the first page of an anonymous crawl asks for that in place of content."""
    first = next((page for page in crawl.pages() if not page.redirect), None)
    if not first or crawl.options.get("signed_in") or not (found := find_page(crawl, first.url)):
        return None
    if not (stored := stored_page(crawl.db, found[1])) or not may_prompt(stored.body):
        return None
    from webcrawler.web.document import Document  # most crawls end without loading the parser here
    from webcrawler.web.sign_in import password_field, prompt, sign_in_link

    if prompt(page := Document(*stored)) != "instead":
        return None
    return sign_in_link(page) if password_field(page) is None else first.url
