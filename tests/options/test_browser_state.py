import json

import pytest

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.options.browser_state import read_browser_state
from webcrawler.options.login import Login
from webcrawler.web.cookies import CookieJar

LINES = (
    "# Netscape\n#HttpOnly_a.example\tFALSE\t/\tTRUE\t0\tsid\ts 1\n.a.example\tTRUE\t/\tFALSE\t2000\tall\t\n"
)
SID = {"name": "sid", "value": "s 1", "domain": "a.example", "path": "/", "secure": True}
ALL = {"name": "all", "value": "", "domain": ".a.example", "path": "/"}
FILES = {
    "cookies.txt": LINES.encode(),
    "saved on Windows": LINES.replace("\n", "\r\n").encode("utf-16"),
    "pasted": LINES.replace("\t", "    ").encode("utf-8-sig"),
    "extension": json.dumps([SID | {"hostOnly": True}, ALL | {"expirationDate": 2000.0}]).encode(),
    "Playwright": json.dumps({"cookies": [SID | {"expires": -1}, ALL | {"expires": 2000}]}).encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_cookie_goes_where_a_browser_would_send_it(tmp_path, kind):
    (tmp_path / "file").write_bytes(FILES[kind])
    jar = CookieJar()
    jar.load(read_browser_state(tmp_path / "file").cookies)
    assert jar.pairs_for("https://a.example/", 1000) == [b"sid=s 1", b"all="]
    assert jar.pairs_for("https://a.example/", 3000) == [b"sid=s 1"]
    assert (
        jar.pairs_for("http://a.example/", 1000) == jar.pairs_for("https://b.a.example/", 1000) == [b"all="]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no cookie"),
        ("# A\nsid=s3cret", "line 2 of"),
        ('[{"value": "s3cret"', "not JSON"),
        ('{"Cookie": "s3cret"}', "lacks its name"),
        (json.dumps([SID | {"value": "s3cret\r\nX: y"}]), "holds no cookie"),
    ],
)
def test_a_bad_file_is_named_and_not_quoted(tmp_path, text, cause):
    (tmp_path / "file").write_text(text)
    with pytest.raises(CrawlError, match=cause) as raised:
        read_browser_state(tmp_path / "file")
    assert "s3cret" not in str(raised.value)


def test_the_password_comes_from_a_file_or_the_environment_and_is_never_shown(tmp_path, monkeypatch):
    (tmp_path / "password").write_bytes(b"\xef\xbb\xbf s3cret\r\n")
    form = {"login": "a.example/in", "login_fields": '{"pin": "s3cret"}'}
    options = Options.parse(form | {"login_password": f"@{tmp_path}/password"})
    assert Login.of(options).password == " s3cret"
    assert "s3cret" not in f"{options!r} {options.public()} {Login.of(options)}"
    monkeypatch.delenv("LOGIN_PASSWORD", raising=False)
    with pytest.raises(CrawlError, match="No password"):
        Login.of(Options.parse(form))
    monkeypatch.setenv("LOGIN_PASSWORD", "@x")
    assert Login.of(Options.parse(form)).password == "@x"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"login_user": "ann"}, "it needs login"), ({"cookies": "sid=1"}, "expected a file")],
)
def test_misplaced_arguments(arguments, cause):
    with pytest.raises(CrawlError, match=cause):
        Options.parse(arguments)
