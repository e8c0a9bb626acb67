"""Fetching a host's robots.txt, and what each outcome means (RFC 9309, section 2.3.1)."""

from typing import Any

from webcrawler import meta
from webcrawler.errors import ErrorCode
from webcrawler.frontier.errands import Errands, TooManyRedirectsError
from webcrawler.frontier.queues import Host, RobotsVerdict
from webcrawler.handlers.errors import fetch_error
from webcrawler.web.robots import MAX_ROBOTS_BYTES, RobotsRules

# One byte more than is read shows that the last line was cut.
_REQUEST_META: dict[str, Any] = {
    "body_prefix": MAX_ROBOTS_BYTES + 1,
    "download_maxsize": 2 * MAX_ROBOTS_BYTES,
    meta.IMPATIENT: True,
}


async def learn_robots(errands: Errands, host: Host, user_agent: str) -> RobotsVerdict:
    """The verdict on a host that is to be obeyed, which from now on keeps its `Crawl-delay`."""
    if not host.robots:
        host.robots = await fetch_robots(errands, host.origin, user_agent)
        if host.robots.rules and host.robots.rules.crawl_delay:
            host.pace.floor = max(host.pace.floor, host.robots.rules.crawl_delay)
    return host.robots


async def fetch_robots(errands: Errands, origin: str, user_agent: str) -> RobotsVerdict:
    try:
        response = await errands.follow(f"{origin}/robots.txt", **_REQUEST_META)
    except TooManyRedirectsError:
        return RobotsVerdict()
    except Exception as error:
        if fetch_error(error).code is ErrorCode.PRIVATE:
            return RobotsVerdict(is_private=True)
        return RobotsVerdict(problem=f"{fetch_error(error)}, when asked for robots.txt")
    if response.status == 429 or response.status >= 500:
        return RobotsVerdict(problem=f"robots.txt answered {response.status}, which forbids the whole site")
    if response.status >= 300:
        return RobotsVerdict()
    return RobotsVerdict(RobotsRules(response.body, user_agent, response.url))
