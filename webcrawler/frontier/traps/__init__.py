"""Ends the parts of a site that make up URLs without end, and loses no real page in doing so.

While the crawl runs, `Traps` reads a sample of the pages, and cuts URLs like those that keep showing nothing
new. That is only a suspicion. Each time the queue runs dry, `Review` puts it to the site: does this series
have an end, and does this parameter change anything? URLs that are cleared go back into the queue.
"""

from webcrawler.frontier.traps.detector import Traps
from webcrawler.frontier.traps.probes import Cut, Probe, ProbeResult
from webcrawler.frontier.traps.review import Review

__all__ = ["Cut", "Probe", "ProbeResult", "Review", "Traps"]
