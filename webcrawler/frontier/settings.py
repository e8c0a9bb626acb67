"""What the frontier takes from Scrapy's settings."""

from collections.abc import Collection
from dataclasses import dataclass

from webcrawler.web.urls import MAX_URL_LENGTH


@dataclass(frozen=True, slots=True)
class FrontierSettings:
    user_agent: str = ""
    obeys_robots: bool = True
    detects_traps: bool = True
    checks_other_sites: bool = True
    depth_limit: int = 0
    longest_url: int = MAX_URL_LENGTH
    concurrency: int = 10
    concurrency_per_host: int | None = None  # None where one host may have it all
    is_broad: bool = False  # it has so many hosts that some will be slow or dead
    delay: float = 0
    retry_times: int = 2
    retry_statuses: Collection[int] = (500, 502, 503, 504, 408, 429)
    counts_every_retry: bool = False  # also those that wait for a rate limit or an outage
    is_signed_in: bool = False  # the user gave credentials
