"""The JSON that the API takes and gives."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from webcrawler.options.arguments import Items, Render
from webcrawler.service.job import Job
from webcrawler.service.plans import Plan
from webcrawler.web import urls

NEVER = -1
_LABELS = {"root_url": "url", "hosts": "searchOnlyHostnames"} | {
    name: to_camel(name) for name in ("login_user", "login_password", "login_fields")
}


class Order(BaseModel):
    """A crawl to start."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", allow_inf_nan=False)

    url: str = Field(description="where to start", examples=["https://example.com/"])
    keywords: Items = Field(min_length=1, description="words or phrases to find", examples=[["tea"]])
    stop_after_n_seconds: float = Field(
        NEVER, ge=NEVER, strict=True, description="seconds after which no new link is queued; -1 is never"
    )
    search_only_hostnames: Items = Field((), description="a.com, a.com:8080 or *.a.com; none means any host")
    limit: int | None = Field(None, strict=True, description="the most pages to fetch")
    render: Render = Field("auto", description="when to use a browser")
    whole_words: bool = Field(False, description="true stops cat from matching category")
    login: str | None = Field(None, description="the URL of a sign-in form to fill in")
    login_user: str | None = Field(None, description="the name to sign in with")
    login_password: str | None = Field(None, repr=False, description="the password itself")
    login_fields: dict[str, str] = Field({}, repr=False, description="more fields for that form")
    cookies: str | None = Field(None, repr=False, description="the text of a cookies.txt or a JSON export")

    def plan(self) -> Plan:
        arguments = self.model_dump(exclude={"url", "search_only_hostnames", "stop_after_n_seconds"}) | {
            "root_url": self.url,
            "hosts": self.search_only_hostnames or "*",
            "stop_after": self.stop_after_n_seconds if self.stop_after_n_seconds >= 0 else None,
        }
        return Plan.parse(arguments, _LABELS)


class Status(BaseModel):
    """The crawl that is running, or else the last one."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    in_progress: bool = False
    start_time: int | None = Field(default=None, description="milliseconds since 1970")
    url: str | None = Field(default=None, description="the start URL, without its password")
    keywords: list[str] = []
    stop_after_n_seconds: int | float = NEVER
    search_only_hostnames: list[str] = []
    pages: int = Field(default=0, description="pages fetched")
    queued: int = Field(default=0, description="pages waiting")
    error: str | None = Field(default=None, description="why the crawl failed")

    @classmethod
    def of(cls, job: Job | None) -> Self:
        if not job:
            return cls()
        options = job.plan.options
        url = urls.without_userinfo(options.root_url or job.plan.start_url)
        seconds = NEVER if options.stop_after is None else options.stop_after
        hosts = options.hosts or [urls.origin(url).partition("//")[2]]
        return cls(
            in_progress=job.is_active,
            start_time=int(job.start_time * 1000),
            url=url,
            keywords=list(options.keywords),
            stop_after_n_seconds=int(seconds) if seconds == int(seconds) else seconds,
            search_only_hostnames=[] if "*" in hosts else list(hosts),
            pages=job.progress.pages,
            queued=job.progress.queued,
            error=job.error,
        )


class Storage(BaseModel):
    keywords: dict[str, list[str]] = Field(description="for each keyword, the URLs of the pages that have it")


class Error(BaseModel):
    err: str = Field(description="what is wrong, in one line")
