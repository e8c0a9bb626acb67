"""The Scrapy components that make up a crawl.

The spider installs them, rather than `settings.py`, so that a subclass works in any project, and users' own
`ITEM_PIPELINES` and the like add to them.
"""

import logging
from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name, without_none_values

from webcrawler import settings as project_settings
from webcrawler.errors import CrawlError

logger = logging.getLogger(__name__)

_REPLACED = {
    "DOWNLOADER": "webcrawler.downloader.DirectDownloader",
    "DUPEFILTER_CLASS": "webcrawler.dupefilter.IdentityDupeFilter",
    "LOG_FORMATTER": "webcrawler.log_formatter.QuietLogFormatter",
    "SCHEDULER": "webcrawler.scheduler.FrontierScheduler",
}

_ADDED: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS": {
        "http": "webcrawler.handlers.http.HttpHandler",
        "https": "webcrawler.handlers.http.HttpHandler",
        **dict.fromkeys(["file", "ftp", "ftps", "s3"]),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "webcrawler.middlewares.admission.AdmissionMiddleware": 100,
        "webcrawler.middlewares.extractors.ExtractorsMiddleware": 200,
        "webcrawler.middlewares.credentials.CredentialsMiddleware": 310,
        "webcrawler.middlewares.retry.RetryMiddleware": 550,
        "webcrawler.middlewares.redirect.RedirectMiddleware": 600,
        "webcrawler.middlewares.cookies.CookiesMiddleware": 700,
        "webcrawler.middlewares.proxies.ProxyRotationMiddleware": 740,
        "webcrawler.middlewares.revalidate.RevalidateMiddleware": 800,
        "webcrawler.middlewares.attempts.AttemptsMiddleware": 850,
        "webcrawler.middlewares.cache.CacheMiddleware": 910,
        "webcrawler.middlewares.playwright.PlaywrightMiddleware": 950,
        "webcrawler.middlewares.guard.AddressGuardMiddleware": 10_000,
    },
    "SPIDER_MIDDLEWARES": {
        "webcrawler.middlewares.answers.AnswersMiddleware": -10,
        "webcrawler.middlewares.start.StartMiddleware": 25,
    },
    # Ahead of users' pipelines, so that a page which they drop from the feed is still stored.
    "ITEM_PIPELINES": {
        "webcrawler.feeds.resume.FeedResume": -30,
        "webcrawler.pipelines.keywords.KeywordsPipeline": -20,
        "webcrawler.pipelines.graph.GraphPipeline": -10,
    },
    "EXTENSIONS": {
        "webcrawler.feeds.check.FeedCheck": 50,
        "webcrawler.extensions.checkpoints.Checkpoints": 100,
        "webcrawler.extensions.out_of_memory.OutOfMemory": 150,
        "webcrawler.extensions.session.SignIn": 150,
        "webcrawler.extensions.phases.Phases": 200,
        "webcrawler.extensions.slow_hosts.SlowHosts": 250,
        "webcrawler.extensions.visit_log.VisitorLog": 300,
        "webcrawler.extensions.visit_log.RequestLog": 300,
        "webcrawler.extensions.progress.ProgressLine": 400,
        "webcrawler.extensions.outcome.Outcome": 500,
        "webcrawler.extensions.summary.Summary": 600,
        "scrapy.extensions.remote_control.RemoteControl": None,
        "scrapy.extensions.telnet.TelnetConsole": None,
    },
    "FEED_EXPORTERS": {
        "csv": "webcrawler.feeds.exporters.SafeCsvExporter",
        "xml": "webcrawler.feeds.exporters.SafeXmlExporter",
        **dict.fromkeys(["jl", "jsonl", "jsonlines"], "webcrawler.feeds.exporters.FastJsonLinesExporter"),
    },
    "FEED_STORAGES": {
        "": "webcrawler.feeds.storages.WatchedFileStorage",
        "file": "webcrawler.feeds.storages.WatchedFileStorage",
        "stdout": "webcrawler.feeds.storages.WatchedStdoutStorage",
    },
}

# Scrapy's middlewares whose work is done elsewhere, each with the setting that still governs that work.
_STOOD_IN_FOR = {
    "DOWNLOADER_MIDDLEWARES": {
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": "COOKIES_ENABLED",
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": "allowed_domains",
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": "REDIRECT_ENABLED",
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": "REDIRECT_ENABLED",
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": "RETRY_ENABLED",
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": "ROBOTSTXT_OBEY",
    },
    "SPIDER_MIDDLEWARES": {
        "scrapy.spidermiddlewares.depth.DepthMiddleware": "DEPTH_LIMIT",
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": "HTTPERROR_ALLOW_ALL",
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": "nothing",
        "scrapy.spidermiddlewares.referer.RefererMiddleware": "REFERER_ENABLED",
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": "nothing",
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": "URLLENGTH_LIMIT",
    },
}
_WITHOUT_EFFECT = """METAREFRESH_ENABLED METAREFRESH_IGNORE_TAGS METAREFRESH_MAXDELAY METAREFRESH_SCRIPTING
    REDIRECT_HTTP_CODES REDIRECT_MAX_TIMES REDIRECT_PRIORITY_ADJUST RETRY_GIVE_UP_LOG_LEVEL
    RETRY_PRIORITY_ADJUST ROBOTSTXT_PARSER SCHEDULER_DEBUG SCHEDULER_DISK_QUEUE SCHEDULER_MEMORY_QUEUE
    SCHEDULER_PRIORITY_QUEUE SCHEDULER_START_DISK_QUEUE SCHEDULER_START_MEMORY_QUEUE"""
_FOR_OTHER_HANDLERS = """COMPRESSION_MAX_ENCODINGS DNSCACHE_ENABLED DNSCACHE_SIZE DNS_RESOLVER DNS_TIMEOUT
    DOWNLOADER_CLIENTCONTEXTFACTORY DOWNLOADER_CLIENT_TLS_METHOD DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING
    HTTP2_MAX_FRAME_SIZE TWISTED_DNS_RESOLVER UPLOAD_TIMEOUT"""
_NAMED_HANDLERS = {"webcrawler-playwright": "webcrawler.middlewares.playwright.LazyPlaywrightHandler"}
_REDIRECTS = "scrapy.downloadermiddlewares.redirect"
_STOCK_PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"

_OPTIONAL = {
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
}
# The process has used these before it makes a spider, so they are the project's to set.
_TOO_LATE = ("ASYNCIO_EVENT_LOOP", "BOT_NAME", "COMMANDS_MODULE", "SPIDER_MODULES")


def set_defaults(settings: BaseSettings) -> None:
    """Fill in whatever the user has not set."""
    for name, value in vars(project_settings).items():
        if name.isupper() and not settings.getpriority(name) and name not in _TOO_LATE:
            settings.set(name, value, "command")  # below an add-on's


def install(settings: BaseSettings) -> None:
    """Add our components to the user's. Raises CrawlError for a scheduler that cannot work."""
    for name, value in _REPLACED.items():
        if not settings.getpriority(name):
            settings.set(name, value, "project")
    _check_scheduler(settings["SCHEDULER"])
    unread = _WITHOUT_EFFECT.split() + _FOR_OTHER_HANDLERS.split() * (not settings["DOWNLOAD_HANDLERS"])
    for name in filter(settings.getpriority, unread):
        logger.warning("%s has no effect on webcrawler's pages.", name)
    for name, stock in _STOOD_IN_FOR.items():
        own = settings.getdict(name)
        for key in list(own):
            if (path := key if isinstance(key, str) else global_object_name(key)) in stock:
                if not any(path in _lineage(other)[1:] for other in settings.getdict(name)):  # its stand-in
                    logger.warning("webcrawler does the work of %s itself, as %s says.", path, stock[path])
                del own[key]
            elif own[key] is not None and f"{_REDIRECTS}.BaseRedirectMiddleware" in _lineage(key):
                if f"{_REDIRECTS}.RedirectMiddleware" in _lineage(key):
                    own["webcrawler.middlewares.redirect.RedirectMiddleware"] = None
                own[load_object("webcrawler.middlewares.redirect.fitted")(load_object(key))] = own.pop(key)
            elif own[key] is not None and (parent := next(filter(stock.get, _lineage(key)), None)):
                logger.warning("%s runs beside what webcrawler has in place of %s.", path, parent)
        settings.set(name, own, settings.getpriority(name) or "project")
    if (
        not settings.getpriority("CONCURRENT_REQUESTS_PER_DOMAIN")
        and str(settings["CONCURRENT_REQUESTS"]) != "0"
    ):
        settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", settings["CONCURRENT_REQUESTS"], "project")
    for name, parts in _ADDED.items():
        # Into the base, which leaves the setting itself to users, and spares importing what is turned off.
        ours = {key: value for key, value in parts.items() if not settings.getbool(_OPTIONAL.get(key, ""))}
        ours |= dict.fromkeys(_STOOD_IN_FOR.get(name, ()))
        base = settings.getdict(f"{name}_BASE") | ours
        # Without a reactor, Scrapy would fill in handlers that are missing or have a lower priority.
        settings.set(f"{name}_BASE", base if "HANDLERS" in name else without_none_values(base), "spider")
    name = "DOWNLOAD_HANDLERS_BY_NAME"  # it has no base
    settings.set(name, _NAMED_HANDLERS | settings.getdict(name), settings.getpriority(name) or "project")
    # The stock handler's browser has no guard. `PlaywrightMiddleware` renders what ours has downloaded.
    for name in ("DOWNLOAD_HANDLERS", "DOWNLOAD_HANDLERS_BY_NAME"):
        handlers = settings.getdict(name)
        for key, handler in handlers.items():
            if _STOCK_PLAYWRIGHT in (handler, isinstance(handler, type) and global_object_name(handler)):
                handlers[key] = _ADDED["DOWNLOAD_HANDLERS"]["https"]
                settings.set(name, handlers, settings.getpriority(name) or "project")


def _lineage(component: Any) -> list[str]:
    """The names of a class and its bases. There are none for what cannot be loaded."""
    try:
        return list(map(global_object_name, load_object(component).__mro__))
    except (AttributeError, ImportError, NameError, TypeError, ValueError):
        return []


def _check_scheduler(scheduler: Any) -> None:
    if _REPLACED["SCHEDULER"] not in _lineage(scheduler):
        raise CrawlError(
            f"Bad SCHEDULER: the queue is in crawl.db, so it must subclass {_REPLACED['SCHEDULER']}."
        )
