from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.document import Document
from webcrawler.web.forms import SignInForm
from webcrawler.web.sign_in import is_sign_in_url, prompt

FIELDS = "<input name=u><input type=password name=p>"
FORM = f"<form method=post>{FIELDS}</form>"


def document(markup, charset="utf-8"):
    return Document("https://a.example/in?x=1", markup.encode(charset), f"text/html; charset={charset}")


def sent(markup, fields=None, password="pw"):
    submission = SignInForm(document(markup), fields or {}).submission("ann", password)
    return submission and dict(parse_qsl(submission.body.decode(), keep_blank_values=True))


def test_sign_in_urls():
    named = """/login /admin/login/?next=/a /wp-login.php /users/sign_in /doku.php?do=login /login/index.php
        /index.php?title=Special:UserLogin /Account/LogOn /oauth2/authorize /#/login /sessions/new"""
    others = "/ /blog/how-to-login /admin/auth/user/ /a?next=/login /catalogin /authors /login/help /blogin"
    assert [each for each in named.split() if not is_sign_in_url(f"https://a.example{each}")] == []
    assert [each for each in others.split() if is_sign_in_url(f"https://a.example{each}")] == []
    assert is_sign_in_url("https://sso.example/x", "https://a.example/")
    assert not is_sign_in_url("https://sso.example/x", "https://sso.example/")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (FORM, "instead"),
        (f"<nav><a href=/tea>Tea</a></nav>{FORM}<a href=/reset>Forgot it?</a>", "instead"),
        (f"<h1>Permission Denied</h1>{FORM}<a href=/tea>Tea</a>", "instead"),
        (f"<aside>{FORM}</aside>", "beside"),
        (f"{FORM}<a href=/tea>Tea</a>", "beside"),
        (f"{FORM}<p>{'Tea is a drink. ' * 40}", "beside"),
        (f"<div hidden>{FORM}</div>", None),
        ("<form><input type=password><input type=password></form>", None),
        (f"<form>{'<input>' * 5}<input type=password></form>", None),
        ("<h1>Login required</h1><a href=/index.php?title=Special:UserLogin>log in</a>", "instead"),
        ("<h1>Tea</h1><a href=/login>log in</a>", "link"),
        ("<h1>Access denied</h1>", None),
        ("<form><input name=q></form>", None),
    ],
)
def test_where_a_page_has_its_form(markup, expected):
    assert prompt(document(markup)) == expected


def test_the_right_form_fields_and_button_are_sent():
    markup = f"""<form method=post action=/register><input name=n><input type=password name=new></form>
        <form method=post><input name=trap style="display:none"><input type=hidden name=t value=1>{FIELDS}
        <input type=checkbox name=stay><select name=realm><option>x<option selected>y</select>
        <button name=cancel>Cancel</button><button name=go value=1>Go</button></form>"""
    assert sent(markup) == {"trap": "", "t": "1", "u": "ann", "p": "pw", "realm": "y", "go": "1"}


def test_login_fields_adds_and_names_fields():
    markup = "<form method=post><input name=firm><input name=no><input name=pin></form>"
    fields = {"firm": "acme", "no": "{user}", "pin": "{password}", "more": "1"}
    assert sent(markup, fields) == {"firm": "acme", "no": "ann", "pin": "pw", "more": "1"}
    markup = "<form method=post><input name=a><input name=firm><input type=password name=p></form>"
    assert sent(markup, {"firm": "acme"}) == {"a": "ann", "firm": "acme", "p": "pw"}


@pytest.mark.parametrize(
    "markup",
    [
        f"<form>{FIELDS}</form>",
        f"<form method=post action='javascript:go()'>{FIELDS}</form>",
        "<form method=post><input name=u><input type=password></form>",
        "<form method=post><input name=u><div hidden><input type=password name=p></div></form>",
        FIELDS,
    ],
)
def test_a_form_that_needs_scripts_is_not_sent_without_them(markup):
    assert sent(markup) is None


def test_a_form_is_sent_in_its_pages_encoding_and_its_own_type():
    assert SignInForm(document(FORM, "latin-1"), {}).submission("é", "x").body.endswith(b"u=%E9")
    form = SignInForm(document(FORM.replace("post", "post enctype=multipart/form-data")), {})
    assert b'name="u"\r\n\r\nann\r\n--' in form.submission("ann", "x").body


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_password_arrives_as_it_was_typed(password):
    assert sent(FORM, password=password) == {"u": "ann", "p": password}
