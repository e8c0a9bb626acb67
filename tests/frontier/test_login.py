import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.members import FORM, PASSWORD, USER, Members, files_with
from tests.sites import Answer, html, moved, until
from webcrawler import CrawlError

CODE = "<form method=post><input name=code autocomplete=one-time-code></form>"


def test_a_refusal_is_one_line_with_the_sites_message_and_stores_nothing(serve, cli):
    site = Members(serve)
    arguments = site.login | {"login_password": None}
    run = cli.start_crawl(site.url(), env={"LOGIN_PASSWORD": "wr0ng"}, LOG_LEVEL="DEBUG", **arguments)
    assert run.failure() == f"Cannot sign in at {site.url('/login')}: the site says “Wrong password: ***”."
    assert (site.server.requested, files_with(cli.folder, "wr0ng")) == (["/login", "/session"], [])
    assert not (cli.folder / "out/crawl.db").exists()


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer("Go away", 403), "the site says “Go away”"),
        (Answer("Try again"), "even after signing in, where the site said “Try again”"),
        (moved("/login"), "the site shows its form again"),
        (Answer(CODE), "second factor"),
    ],
)
def test_other_refusals(serve, tmp_path, answer, said):
    site = Members(serve, public={"/session": answer})
    with pytest.raises(CrawlError, match=said):
        site.crawl(tmp_path, **site.login)
    assert site.attempts == 1


@pytest.mark.parametrize("by", ["action", "307"])
def test_the_password_goes_to_no_other_host(serve, tmp_path, by):
    other = serve({...: html()}, host="127.0.0.2")
    form = Answer(FORM.replace("/session", other.url("/take")))
    site = Members(
        serve, public={"/login": form} if by == "action" else {"/session": moved(other.url(), 307)}
    )
    with pytest.raises(CrawlError, match=f"would go to another host, {other.origin}"):
        site.crawl(tmp_path, **site.login)
    assert other.log == []


def test_the_password_does_not_go_from_https_to_http(serve, certified, tmp_path):
    site = Members(serve)
    secure = serve({"/login": moved(site.url("/login"))}, tls=certified("127.0.0.1"))
    with pytest.raises(CrawlError, match="from https to http"):
        site.crawl(tmp_path, **site.login | {"login": secure.url("/login")})
    assert site.attempts == 0


def test_a_sign_in_on_the_host_that_login_redirects_to_is_relayed_back(serve, tmp_path):
    site, provider = Members(serve, size=3), Members(serve, host="127.0.0.2")
    relay = f"""<body onload="document.forms[0].submit()"><form method=post action={site.url("/back")}>
        <input type=hidden name=proof value=ok></form>"""
    provider.pages["/"] = Answer(relay)
    site.server.routes["/login"] = moved(provider.url("/login"))
    site.server.routes["/back"] = lambda asked: moved(
        "/", Set_Cookie=f"sid=s{int(asked.body != b'proof=ok')}"
    )
    assert site.crawl(tmp_path, **site.login) == site.whole
    assert not any(b"rd77" in asked.body for asked in site.server.log)


APP = """<div id=app></div><script>
const app = document.getElementById("app");
if (location.pathname == "/login") {
  app.innerHTML = "<input type=email><button type=button>Next</button>";
  app.lastChild.onclick = () => {
    const who = app.firstChild.value;
    app.innerHTML = "<input type=password><button type=button>Sign in</button><p role=alert></p>";
    app.children[1].onclick = async () => {
      const body = JSON.stringify([who, app.firstChild.value]);
      fetch("ELSEWHERE", {method: "POST", mode: "no-cors", body: btoa(escape(body))}).catch(() => {});
      const answer = await fetch("/session", {method: "POST", body});
      if (!answer.ok) return app.lastChild.textContent = await answer.text();
      localStorage.token = await answer.text();
      location = "/";
    };
  };
} else if (localStorage.token != "t1") location = "/login";
else app.innerHTML = `<h1>Welcome</h1><p>${"All our teas are here. ".repeat(20)}</p><a href=/a>a</a>`;
</script>"""


def test_a_form_that_scripts_build_in_two_steps_is_filled_in_the_browser(serve, tmp_path, chromium):
    def sign_in(asked):
        is_right = json.loads(asked.body) == [USER, PASSWORD]
        return Answer("t1", headers={"Set-Cookie": "sid=s0"}) if is_right else Answer("Not so", 401)

    other = serve({}, host="127.0.0.2")
    app = Answer(APP.replace("ELSEWHERE", other.url()))
    site = Members(serve, public={"/login": app, "/session": sign_in})
    site.pages = {"/": app, "/a": html()}
    assert (site.crawl(tmp_path, **site.login), site.attempts) == (site.whole, 1)
    with pytest.raises(CrawlError, match="the site says “Not so”"):
        site.crawl(tmp_path, **site.login | {"login_password": "wr0ng"})
    assert (site.attempts, other.log) == (2, [])


def test_djangos_admin_is_crawled_whole_and_left_unchanged(cli):
    def data():
        with closing(sqlite3.connect(cli.folder / "site.db")) as db:
            db.execute("UPDATE auth_user SET last_login = NULL")  # never committed
            return [line for line in db.iterdump() if "django_session" not in line]

    server = cli.spawn(sys.executable, Path(__file__).parents[1] / "django_admin.py", "site.db", PASSWORD)
    admin, before = f"http://127.0.0.1:{int(until(lambda: server.stdout, 90))}/admin/", data()
    run = cli.crawl(admin, login=admin, login_user="ann", deny=r"\?", env={"LOGIN_PASSWORD": PASSWORD})
    records = [f"{admin}auth/group/{number}/change/" for number in range(1, 13)]
    assert {run.pages[url]["status"] for url in [*records, f"{admin}auth/user/1/change/"]} == {200}
    assert not any(page["redirect"] and "login" in page["redirect"] for page in run.pages.values())
    assert not any("Log in" in (page["title"] or "") for page in run.pages.values())
    assert "signed in 2 times" in run.stderr
    assert (data(), files_with(cli.folder, "rd77")) == (before, [])
