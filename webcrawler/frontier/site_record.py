"""What a signed-in crawl has seen of one origin: the pages that can be controls, and those set aside."""

from dataclasses import dataclass, field
from os.path import commonpath

from webcrawler.records import Parsed
from webcrawler.store.records import Ticket
from webcrawler.web import media
from webcrawler.web.sign_in import is_sign_in_url

MOST_CONTROLS = 300


@dataclass(slots=True, eq=False)
class SiteRecord:
    #: Pages that it served, oldest first, and whether each is known to have had no prompt as it was served.
    controls: dict[str, bool]
    served: int
    prompts: int = 0  # the pages among them with a prompt that meant nothing
    set_aside: list[Ticket] = field(default_factory=list)
    cause: str = ""  # what the first of them met
    needs_browser: bool = False  # only scripts showed that, so no control can
    served_since: bool = False  # a page that was asked for after the first of them
    checked_at: dict[str, float] = field(default_factory=dict)  # when each control last passed

    def note_served(self, ticket: Ticket, parsed: Parsed) -> None:
        page = parsed.page
        self.served += 1
        self.prompts += bool(parsed.sign_in_prompt)
        self.served_since |= bool(self.set_aside) and ticket.sent_at > self.set_aside[0].sent_at
        # The user's own request may have headers that a control would lack.
        if page.content_type in media.READABLE_TYPES and not (ticket.request or is_sign_in_url(ticket.url)):
            self.controls[ticket.url] = not (parsed.sign_in_prompt or page.rendered)
            if len(self.controls) > MOST_CONTROLS:
                del self.controls[next(iter(self.controls))]

    def controls_for(self, url: str) -> list[str]:
        """Some pages may be public, so there are three: the nearest, the latest and the earliest."""
        served = list(reversed(self.controls))
        nearest = max(served, key=lambda each: len(commonpath([each, url])), default="")
        return list(dict.fromkeys([nearest, served[0], served[-1]])) if served else []
