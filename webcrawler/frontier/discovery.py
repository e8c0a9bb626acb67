"""Sorting a page's links into those that are known, those to skip, and those for the spider's rules."""

from collections.abc import Iterable

from webcrawler.frontier.frontier import Frontier
from webcrawler.frontier.seen import TAKEN, UNSEEN
from webcrawler.records import Parsed
from webcrawler.store.records import Reason, Ticket, Visit, timestamp


def discover(frontier: Frontier, source: Ticket, parsed: Parsed) -> Visit:
    """Take note of a page's links. Those that the spider's rules may choose become its `new_links`."""
    page, seen = parsed.page, frontier.seen
    page.depth, page.parent, page.fetched_at = source.depth, source.parent, timestamp()
    source.link_referrer_policy = parsed.referrer_policy
    url_ids = seen.number_all(page.links)
    if parsed.signouts:
        _note_hazards(frontier, source, parsed.signouts, Reason.SIGNOUT)
    if parsed.unsafe and not frontier.options.unsafe_links:
        _note_hazards(frontier, source, parsed.unsafe, Reason.UNSAFE)
    for url in parsed.assets:
        frontier.want_file(url, source.id)
    new_links = source.new_links = {}
    for url, url_id in () if page.redirect else seen.unsettled(page.links, url_ids):
        ticket = frontier.ticket(url, source)
        if (
            url in parsed.unsafe_method
            and frontier.credentials.is_signed_in(url)
            and not frontier.options.unsafe_links
        ):
            if seen[url_id] == UNSEEN:  # until a plain link takes it
                frontier.skip(ticket, Reason.UNSAFE)
            continue
        if reason := frontier.admission.refusal(ticket):
            _skip_link(frontier, ticket, reason, is_nofollow=url in parsed.nofollow)
        elif frontier.options.follow and url not in parsed.nofollow:
            new_links[url] = ticket
        elif seen[url_id] == UNSEEN:  # until another link takes it
            frontier.skip(ticket, Reason.NOFOLLOW)
    if traps := frontier.admission.traps:
        if page.redirect:
            traps.observe_redirect(source.url, page.redirect)
        brought = [page.redirect] if page.redirect and seen[url_ids[0]] != TAKEN else list(new_links)
        source.link_mark = traps.observe(source.url, source.mark, parsed.fingerprint, brought)
    link_ids = list(map(url_ids.__getitem__, parsed.link_order))
    return Visit(source, link_ids, parsed.capture, parsed.error_code)


def _skip_link(frontier: Frontier, ticket: Ticket, reason: Reason, *, is_nofollow: bool) -> None:
    if (
        is_nofollow
        and reason in (Reason.STATIC, Reason.OFFSITE)
        and frontier.credentials.is_signed_in(ticket.url)
    ):
        frontier.skip(ticket, Reason.NOFOLLOW)  # signed in, not even a link check may follow it
    elif reason is not Reason.STATIC:
        frontier.skip(ticket, reason)
    elif not is_nofollow:
        ticket.rule = frontier.rule_for(ticket.url)  # in case it turns out to be a page
        frontier.skip(ticket, reason)
    elif frontier.options.keeps("all"):  # which fetches what is skipped as a file
        frontier.skip(ticket, Reason.NOFOLLOW)
    elif frontier.seen[ticket.id] == UNSEEN:
        frontier.skip(ticket, reason)
        frontier.seen.mark(ticket.id, Reason.NOFOLLOW)  # so that a link without nofollow still gets its rule


def _note_hazards(frontier: Frontier, source: Ticket, labelled: Iterable[str], reason: Reason) -> None:
    for url in filter(frontier.credentials.is_signed_in, labelled):
        ticket = frontier.ticket(url, source)
        if ticket.id not in frontier.admission.hazards:
            frontier.admission.hazards[ticket.id] = reason
            # One that a link without such a label has queued is turned back when its turn comes.
            if frontier.seen[ticket.id] != TAKEN:
                frontier.skip(ticket, frontier.admission.refusal(ticket) or reason)
