"""A site behind a sign-in form, whose sessions end."""

from urllib.parse import parse_qsl

from tests.sites import Answer, branching, moved
from webcrawler import Crawler
from webcrawler.store.reader import open_crawl

USER, PASSWORD = "ann@example.com", "p&ss wörd77"
FORM = """<title>Sign in</title><form action=/find><input name=q></form><p class=error>{}</p>
<form method=post action=/session><input type=hidden name=token value=t0k><input type=email name=who>
<input type=password name=secret><button name=go value=1>Sign in</button></form>"""

#: How a site turns a stranger away.
WALLS = {
    "redirect": lambda asked: moved(f"/login?next={asked.target}"),
    "401": lambda asked: Answer("No", 401),
    "form in place": lambda asked: Answer(FORM.format("")),
    "form with a 403": lambda asked: Answer(FORM.format(""), 403),
    "notice": lambda asked: Answer("<title>Login required</title><a href=/login>Log in</a> to see it."),
    "a stranger's view": lambda asked: Answer(status=203, body="<h1>Teas</h1><a href=/login>Log in</a>"),
    "refresh": lambda asked: Answer('<meta http-equiv=refresh content="0; url=/login">'),
    "redirect to a form by another name": lambda asked: moved("/portal"),
}


class Members:
    """Each session lasts for `length` requests. `sid=s0` is open from the start."""

    def __init__(self, serve, size=20, length=1000, wall="redirect", public=None, **options):
        self.pages, self.length, self.wall = branching(size), length, WALLS[wall]
        self.left = {"s0": length}
        form = Answer(FORM.format(""))
        routes = {"/login": form, "/portal": form, "/session": self.sign_in, ...: self.inside}
        self.server = serve(routes | (public or {}), **options)
        self.url = self.server.url
        self.login = {"login": self.url("/login"), "login_user": USER, "login_password": PASSWORD}

    @property
    def attempts(self):
        return self.server.requested.count("/session")

    def open_session(self):
        self.left[sid := f"s{len(self.left)}"] = self.length
        return sid

    def sign_in(self, asked):
        given = dict(parse_qsl(asked.body.decode()))
        if given != {"token": "t0k", "who": USER, "secret": PASSWORD, "go": "1"}:
            return Answer(FORM.format(f"Wrong password: {given.get('secret')}"))
        return moved("/", 303, Set_Cookie=f"sid={self.open_session()}; Path=/")

    def inside(self, asked):
        if asked.target.startswith("/login"):
            return self.server.routes["/login"]
        cookies = dict(pair.split("=", 1) for pair in (asked.headers["Cookie"] or "").split("; ") if pair)
        if not self.left.get(sid := cookies.get("sid")):
            return self.wall(asked)
        self.left[sid] -= 1
        page = self.pages.get(asked.target) or Answer("Nothing here", 404)
        return page(asked) if callable(page) else page

    def crawl(self, folder, settings=None, **arguments):
        """The stored pages' statuses, by target."""
        arguments = {
            "root_url": self.url(),
            "output": folder,
            "sitemaps": False,
            "results": False,
        } | arguments
        Crawler(settings={"WORKERS": 1, **(settings or {})}, **arguments).run()
        with open_crawl(folder) as crawl:
            return {
                page.url.removeprefix(self.server.origin): "form" if page.title == "Sign in" else page.status
                for page in crawl.pages()
                if page.url != self.url("/portal")
            }

    @property
    def whole(self):
        return dict.fromkeys(self.pages, 200)


def files_with(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
