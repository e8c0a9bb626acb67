import pytest
from scrapy.settings import Settings

from webcrawler.errors import CrawlError
from webcrawler.setting_checks import check_log_settings, check_settings


def check(**values):
    settings = Settings({"VISIT_LOG": "off", **values})
    check_log_settings(settings)
    check_settings(settings)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("CONCURRENT_REQUESTS", "4", "ten"),
        ("CONCURRENT_REQUESTS_PER_DOMAIN", "1", "0"),
        ("DEPTH_LIMIT", "0", "-1"),
        ("DOWNLOAD_MAXSIZE", "1000", "1MB"),
        ("DOWNLOAD_DELAY", "0.5", "0,5"),
        ("DOWNLOAD_DELAY", "0", "inf"),
        ("AUTOTHROTTLE_START_DELAY", "1", "1s"),
        ("ROBOTSTXT_OBEY", "false", "no"),
        ("RETRY_HTTP_CODES", "500, 502", "5xx"),
        ("FEED_EXPORT_ENCODING", "utf-8-sig", "ansi"),
        ("VISIT_LOG", "requests", "on"),
        ("LOG_LEVEL", "DEBUG", "debug"),
        ("LOG_FILE", "/dev/null", "/dev/null/log"),
    ],
)
def test_a_bad_setting_is_named(name, good, bad):
    check(**{name: good})
    with pytest.raises(CrawlError, match=name):
        check(**{name: bad})


def test_an_argument_given_as_a_setting_is_not_ignored():
    with pytest.raises(CrawlError, match="-a limit="):
        check(limit="5")
