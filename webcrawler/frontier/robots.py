"""Fetching a host's robots.txt, and what each outcome means (RFC 9309, section 2.3.1)."""

from webcrawler.download.errors import PrivateAddressError, describe
from webcrawler.frontier.errands import Errands, TooManyRedirectsError
from webcrawler.frontier.queues import RobotsVerdict
from webcrawler.web.robots import MAX_ROBOTS_BYTES, RobotsRules


async def fetch_robots(errands: Errands, origin: str, user_agent: str) -> RobotsVerdict:
    try:
        response = await errands.follow(f"{origin}/robots.txt", body_prefix=MAX_ROBOTS_BYTES)
    except PrivateAddressError:
        return RobotsVerdict(is_private=True)
    except TooManyRedirectsError:
        return RobotsVerdict()
    except Exception as error:
        return RobotsVerdict(problem=f"{describe(error)}, when asked for robots.txt")
    if response.status == 429 or response.status >= 500:
        return RobotsVerdict(problem=f"robots.txt answered {response.status}, which forbids the whole site")
    if response.status >= 300:
        return RobotsVerdict()
    return RobotsVerdict(RobotsRules(response.body, user_agent, response.url))
