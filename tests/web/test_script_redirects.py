import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.document import Document
from webcrawler.web.script_redirects import script_redirect


def found(markup):
    return script_redirect(Document("http://a.test/", markup.encode(), "text/html"))


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("location.replace('/a')", (0, "/a")),
        ('<!--\nwindow.location.href = "http:\\/\\/b.test\\/\\u00e9";\n//-->', (0, "http://b.test/é")),
        ("track()\ndocument.location = `/a` + location.search + window.location.hash", (0, "/a")),
        ("var to = '/a'; if (x) { y() } window.top.location.assign(to);", (0, "/a")),
        ("window.onload = function () {\n  location = '/a';\n};", (0, "/a")),
        ("document.addEventListener('DOMContentLoaded', () => { location.href = '/a' })", (0, "/a")),
        ("(function(){ try { location.replace(location.origin + '/a') } catch (e) {} })()", (0, "/a")),
        ("setTimeout(function () { location.href = '/a'; }, 3000);", (3, "/a")),
        ("window.setTimeout(() => location.replace('/a'), 5 * 1000)", (5, "/a")),
        ("setTimeout(\"location.href='/a'\", 2000)", (2, "/a")),
        ("function go() { location = '/a' }\nsetTimeout(go, 4000)", (4, "/a")),
        ("location.replace('/v2' + location.pathname)", (0, None)),
        ("if (old) location = '/a'", None),
        ("if (old)\n  location = '/a'\nelse\n  location = '/b'", None),
        ("if (old) { x(); location = '/a' }", None),
        ("old &&\n location.replace('/a')", None),
        ("(function () { if (ok) { return } location = '/a' })()", None),
        ("function leave() { location = '/a' }", None),
        ("button.addEventListener('click', () => { location = '/a' })", None),
        ("// location = '/a'\n/* location = '/b' */ say(\"location = '/c'\")", None),
        ("var location = '/a'; shop.location = '/b'; location.hash = 'c'", None),
        ("setTimeout(() => { location = '/expired' }, 30 * 60 * 1000)", None),
    ],
)
def test_only_a_move_that_every_visitor_makes_counts(script, expected):
    assert found(f"<p>Tea.</p><script>{script}</script>") == expected


@pytest.mark.parametrize(
    "script", ["if (a) location = '/a'; else location = '/b'", "$(location).attr('href', '/a')"]
)
def test_a_browser_is_to_find_any_other_move_that_a_page_announces_without_a_link(script):
    assert found(f"<p>Moved.</p><script>{script}</script>") == (0, None)
    assert found(f"<p>Moved <a href=/a>here</a>.</p><script>{script}</script>") is None


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<body onload=\"location.href='/a'\">", (0, "/a")),
        ("<script>function go() { location = '/a' }</script><body onload='go()'>", (0, "/a")),
        ("<script type=text/template>location = '/a'</script>", None),
        ("<template><script>location = '/a'</script></template>", None),
        ("<pre>location = '/a'</pre><button onclick=\"location = '/a'\">", None),
    ],
)
def test_only_code_that_runs_counts(markup, expected):
    assert found(markup) == expected


@given(st.lists(st.sampled_from([*"(){};\n\"'`\\,7", "location=", "setTimeout(", "function f", "\\ud800"])))
def test_any_script_is_read(pieces):
    move = found(f"<script>{''.join(pieces)}</script>")
    assert move is None or "\ud800" not in (move.href or "")
