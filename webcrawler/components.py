"""The Scrapy components that make up a crawl.

The spider installs them, rather than `settings.py`, so that a subclass works in any project, and users' own
`ITEM_PIPELINES` and the like add to them. None turns one of Scrapy's off.
"""

from typing import Any

from scrapy.settings import BaseSettings
from scrapy.utils.python import global_object_name, without_none_values

from webcrawler import settings as project_settings

_REPLACED = {
    "DOWNLOADER": "webcrawler.download.downloader.DirectDownloader",
    "DUPEFILTER_CLASS": "webcrawler.frontier.dupefilter.IdentityDupeFilter",
    "LOG_FORMATTER": "webcrawler.log_formatter.QuietLogFormatter",
    "SCHEDULER": "webcrawler.frontier.scheduler.HostScheduler",
}

_ADDED: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS": {
        "http": "webcrawler.handlers.http.HttpHandler",
        "https": "webcrawler.handlers.http.HttpHandler",
        **dict.fromkeys(["data", "file", "ftp", "ftps", "s3"]),
    },
    "DOWNLOADER_MIDDLEWARES": {
        "webcrawler.download.extractors.ExtractorsMiddleware": 200,
        "webcrawler.download.signin.SignInMiddleware": 300,
        "webcrawler.download.retry.RetryMiddleware": 550,
        "webcrawler.download.cookies.CookiesMiddleware": 700,
        "webcrawler.middlewares.proxies.ProxyRotationMiddleware": 740,
        "webcrawler.download.revalidate.RevalidateMiddleware": 800,
        "webcrawler.download.attempts.AttemptsMiddleware": 850,
        "webcrawler.middlewares.playwright.PlaywrightMiddleware": 950,
        "webcrawler.middlewares.guard.AddressGuardMiddleware": 10_000,
        # The gate does the work of these.
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        # And the middlewares above and the summary, of these.
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.stats.DownloaderStats": None,
        "scrapy.downloadermiddlewares.uriuserinfo.UriUserInfoMiddleware": None,
    },
    # The first three drop requests without a trace, and each of them costs time on every page.
    "SPIDER_MIDDLEWARES": {
        "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
        "scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": None,
        "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        "scrapy.spidermiddlewares.metacopy.MetaCopyDetectionMiddleware": None,
        "scrapy.spidermiddlewares.referer.RefererMiddleware": None,
        "scrapy.spidermiddlewares.start.StartSpiderMiddleware": None,
    },
    # Ahead of users' pipelines, so that a page which they drop from the feed is still stored.
    "ITEM_PIPELINES": {
        "webcrawler.pipelines.keywords.KeywordsPipeline": -20,
        "webcrawler.pipelines.graph.GraphPipeline": -10,
    },
    "EXTENSIONS": {
        "webcrawler.feeds.check.FeedCheck": 50,
        "webcrawler.extensions.checkpoints.Checkpoints": 100,
        "webcrawler.extensions.phases.Phases": 200,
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

_NAMED_HANDLERS = {
    "browser": "webcrawler.browser.handler.CallHandler",
    "webcrawler-playwright": "webcrawler.middlewares.playwright.LazyPlaywrightHandler",
}
_STOCK_PLAYWRIGHT = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"

_OPTIONAL = {
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
}
# The process has used these before it makes a spider, so they are the project's to set.
_TOO_LATE = ("ASYNCIO_EVENT_LOOP", "BOT_NAME", "COMMANDS_MODULE", "SPIDER_MODULES")


def install(settings: BaseSettings) -> None:
    """Fill in whatever the user has not set."""
    defaults = {name: value for name, value in vars(project_settings).items() if name.isupper()}
    for name, value in (defaults | _REPLACED).items():
        if not settings.getpriority(name) and name not in _TOO_LATE:
            settings.set(name, value, "project")
    if (
        not settings.getpriority("CONCURRENT_REQUESTS_PER_DOMAIN")
        and str(settings["CONCURRENT_REQUESTS"]) != "0"
    ):
        settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", settings["CONCURRENT_REQUESTS"], "project")
    for name, parts in _ADDED.items():
        # Into the base, which leaves the setting itself to users, and spares importing what is turned off.
        ours = {key: value for key, value in parts.items() if not settings.getbool(_OPTIONAL.get(key, ""))}
        settings.set(f"{name}_BASE", without_none_values(settings.getdict(f"{name}_BASE") | ours), "project")
    name = "DOWNLOAD_HANDLERS_BY_NAME"  # it has no base
    settings.set(name, _NAMED_HANDLERS | settings.getdict(name), settings.getpriority(name) or "project")
    # The stock handler's browser has no guard. `PlaywrightMiddleware` renders what ours has downloaded.
    for name in ("DOWNLOAD_HANDLERS", "DOWNLOAD_HANDLERS_BY_NAME"):
        handlers = settings.getdict(name)
        for key, handler in handlers.items():
            if _STOCK_PLAYWRIGHT in (handler, isinstance(handler, type) and global_object_name(handler)):
                handlers[key] = _ADDED["DOWNLOAD_HANDLERS"]["https"]
                settings.set(name, handlers, settings.getpriority(name) or "project")
