"""Scrapy settings. `components.py` has the parts that the `site` spider is made of."""

import os

BOT_NAME = "webcrawler"
SPIDER_MODULES = ["webcrawler.spiders.site"]
COMMANDS_MODULE = "webcrawler.commands"
USER_AGENT = "webcrawler/1.0"

# Ours.
CHECK_OTHER_SITES = True
CLUSTER = ""  # a Dask scheduler's address, or "local"
CLUSTER_TIMEOUT = 15
PROXIES: list[str] = []
PUBLIC_ADDRESSES_ONLY = False
TRAPS_ENABLED = True
VISIT_LOG = "visitor"
WORKERS = 0  # as many as the work needs and the machine has cores for

usual_concurrency = 10  # in lower case, or Scrapy would take it for a setting
CONCURRENT_REQUESTS = os.environ.get("CONCURRENT", "").strip() or usual_concurrency
DOWNLOAD_MAXSIZE = 32 * 1024 * 1024
DOWNLOAD_TIMEOUT = 30
ROBOTSTXT_OBEY = True
URLLENGTH_LIMIT = 8000

# Safe by default. Both listeners run Python that is sent to them.
DOWNLOAD_VERIFY_CERTIFICATES = True
REMOTE_CONTROL_ENABLED = False
TELNETCONSOLE_ENABLED = False

FEED_EXPORT_ENCODING = "utf-8"
FEED_MODE = "append"

LOG_FORMAT = "%(levelname)s: %(message)s"
LOG_LEVEL = "WARNING"

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True
# The scheduler bounds the responses in hand by their number; Scrapy's 5 MB would stall on a few large pages.
RESPONSE_MAX_ACTIVE_SIZE = 16 * 1024 * 1024
WARN_ON_GENERATOR_RETURN_VALUE = False
