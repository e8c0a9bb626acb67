"""Reading one response: its head, links, keywords and stored body, from a single parse."""

from collections.abc import Sequence
from itertools import chain, count
from operator import itemgetter

import can_ada
from turbohtml import Element

from webcrawler.parse.links import Link, LinkResolver, with_own_route
from webcrawler.parse.messages import Brief, Job, Reading
from webcrawler.store import bodies
from webcrawler.web import directives, media, novelty, urls
from webcrawler.web.document import Document, has_rel, link_labels
from webcrawler.web.keywords import KeywordMatcher
from webcrawler.web.shells import is_shell
from webcrawler.web.signout import is_signout_label
from webcrawler.web.text import page_text, visible_text

# A slower refresh is for reading the page first, so it is an ordinary link.
_REDIRECT_SECONDS = 1


class PageReader:
    def __init__(self, brief: Brief) -> None:
        self._brief = brief
        self._resolver = LinkResolver(brief.ignore_params)
        self._packer = bodies.Packer()
        self._matcher = (
            KeywordMatcher(brief.keywords, whole_words=brief.whole_words) if brief.keywords else None
        )

    def read_page(self, job: Job) -> Reading:
        content_type = ", ".join(job.headers.get("content-type", ()))
        media_type = media.media_type(content_type, job.body)
        if 300 <= job.status < 400 and any(job.headers.get("location", ())):
            return self._read_redirect(job, media_type)

        document = Document(job.url, job.body, content_type) if media_type in media.HTML_TYPES else None
        metas = document.named_metas if document else []
        robots = self._robots_directives(job, metas)
        reading = Reading(
            content_type=media_type,
            title=document.title if document else None,
            description=next(
                (" ".join(text.split()) or None for name, text in metas if name == "description"), None
            ),
            canonical=self._canonical(job, document),
            noindex="noindex" in robots,
        )
        # An error page's relative links lead to more error pages, without end.
        if job.status >= 400 or media_type not in media.READABLE_TYPES | {None}:
            return reading
        reading = self._with_links(reading, job, document, follow="nofollow" not in robots)
        if job.status >= 300 or media_type is None:
            return reading

        if job.may_be_shell and document and not reading.redirect and self._is_shell(job, document):
            reading = reading._replace(is_shell=True)
        keywords, fingerprint = {}, None
        if self._matcher or job.wants_fingerprint:
            pictures = document.pictures() if document and job.wants_fingerprint else []
            text = visible_text(document.tree) if document else page_text(job.url, job.body, content_type)
            keywords = self._matcher.count(text) if self._matcher else {}
            if job.wants_fingerprint:
                fingerprint = novelty.fingerprint(job.url, f"{reading.title or ''}\n{text}", pictures)
        digest = bodies.digest(job.body)
        packed_body = None if digest == job.stored_digest else self._packer.pack(job.body)
        return reading._replace(
            keywords=keywords, fingerprint=fingerprint, digest=digest, packed_body=packed_body
        )

    def _is_shell(self, job: Job, document: Document) -> bool:
        """The server never sees a route, so what it sends for one is a shell, whatever is in it."""
        return ("#" in job.url and not job.rendered) or is_shell(document.tree)

    def _read_redirect(self, job: Job, media_type: str | None) -> Reading:
        location = next(filter(None, job.headers["location"]))
        url = urls.resolve(location, can_ada.parse(job.url))
        if not (link := self._resolver.link(url)):
            problem = "an invalid URL" if url is None else "a URL that is not http or https"
            return Reading(content_type=media_type, error=f"redirects to {problem}")
        if "#" not in location:  # a browser carries the fragment over
            link = link._replace(identity=link.identity + urls.route(job.url))
        return self._listing(Reading(content_type=media_type, redirect=link.identity), [link])

    def _robots_directives(self, job: Job, metas: list[tuple[str, str]]) -> set[str]:
        agent = self._brief.user_agent
        values = [content for name, content in metas if directives.is_addressed(name, agent)]
        return directives.robots_directives([*job.headers.get("x-robots-tag", ()), *values], agent)

    def _canonical(self, job: Job, document: Document | None) -> str | None:
        if document and (href := document.canonical) is not None:
            link = self._resolver.link(document.resolve(href))
        elif (href := directives.canonical_in_link_header(job.headers.get("link", ()))) is not None:
            link = self._resolver.link(urls.resolve(href, can_ada.parse(job.url)))
        else:
            return None
        return link.identity if link else None

    def _with_links(self, reading: Reading, job: Job, document: Document | None, *, follow: bool) -> Reading:
        refresh, is_redirect = self._refresh(job, document)
        if refresh and is_redirect:
            return self._listing(reading._replace(redirect=refresh.identity), [refresh])

        anchors = document.links() if document else []
        resolved = self._resolver.resolve(document, [href for _, href in anchors]) if document else []
        if job.rendered:
            resolved = [link and with_own_route(link, job.url, job.route_anchors) for link in resolved]
        reading = self._listing(reading, list(filter(None, [refresh, *resolved])))

        def labelled() -> list[tuple[Element, str]]:
            return [
                (element, link.identity) for (element, _), link in zip(anchors, resolved, strict=True) if link
            ]

        if self._brief.obey_nofollow and not follow:
            reading = reading._replace(nofollow=set(reading.links))
        elif self._brief.obey_nofollow and document and document.has_nofollow_links:
            followed = {identity for element, identity in labelled() if not has_rel(element, "nofollow")}
            reading = reading._replace(nofollow={identity for _, identity in labelled()} - followed)
        if self._brief.find_signouts:
            signouts = {
                url for element, url in labelled() if any(map(is_signout_label, link_labels(element)))
            }
            reading = reading._replace(signouts=signouts)
        return reading

    def _refresh(self, job: Job, document: Document | None) -> tuple[Link | None, bool]:
        """The other page that this one refreshes to, and whether that is soon enough to be a redirect."""
        values = chain(job.headers.get("refresh", ()), document.refreshes if document else ())
        refresh = next(filter(None, map(directives.parse_refresh, values)), None)
        if not refresh or not refresh.href:
            return None, False
        url = (
            document.resolve(refresh.href) if document else urls.resolve(refresh.href, can_ada.parse(job.url))
        )
        link = self._resolver.link(url)
        if not link or link.identity == job.url.partition("#")[0]:
            return None, False
        return link, refresh.seconds <= _REDIRECT_SECONDS

    def _listing(self, reading: Reading, links: Sequence[Link]) -> Reading:
        identities = list(map(itemgetter(1), links))
        positions = dict(zip(dict.fromkeys(identities), count()))
        order = list(map(positions.__getitem__, identities))
        found = "\n".join(map(itemgetter(0), links)) if self._brief.list_found else ""
        return reading._replace(links=list(positions), link_order=order, found=found)
