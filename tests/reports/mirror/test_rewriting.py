import pytest
import turbohtml

from webcrawler.reports.mirror.rewriting import Rewriter
from webcrawler.store.contents import StoredPage

SITE = "http://a.test"
PAGE = f"{SITE}/d/p"
PATHS = {PAGE: "h/d/p.html", f"{SITE}/a": "h/a b.html", f"{SITE}/i": "h/i.png", f"{PAGE}#/r": "h/d/r.html"}


def rewritten(markup, rendered=(), encoding="utf-8"):
    rewriter = Rewriter(PATHS, {f"{SITE}/old": f"{SITE}/a"}, rendered, ())
    return rewriter.page(StoredPage(PAGE, markup.encode(encoding), f"text/html; charset={encoding}")).decode()


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<a href='/a?utm_id=1#x'>", '<a href="../a%20b.html#x">'),
        ("<a href=../old>", '<a href="../a%20b.html">'),
        ("<a href='gone?a&b#x'>", f'<a href="{SITE}/d/gone?a&amp;b#x">'),
        ("<a href=#x>", '<a href="#x">'),
        ("<a href=#/r>", '<a href="r.html">'),
        ("<a href=mailto:me>", '<a href="mailto:me">'),
        ("<base href=/a target=t><a href=#x>", '<base target="t"></head><body><a href="../a%20b.html#x">'),
        ("<form action=find>", f'<form action="{SITE}/d/find">'),
        ("<img srcset='/i 2x, no 3x'>", f'<img srcset="../i.png 2x, {SITE}/d/no 3x">'),
        ("<img src=data:, data-src=/i>", '<img src="../i.png" data-src="../i.png">'),
        ("<style>p>i { background: url(/i) }</style>", 'p>i { background: url("../i.png") }'),
        ("<link rel=icon href=/i integrity=x crossorigin>", '<link rel="icon" href="../i.png">'),
        ("<meta http-equiv=refresh content='9;/a'>", 'content="9; url=../a%20b.html"'),
        ("<template><img src=/i></template>", '<template><img src="../i.png"></template>'),
    ],
)
def test_an_address_leads_to_its_file_or_stays_absolute(markup, expected):
    assert expected in rewritten(markup)


def test_a_page_says_its_new_encoding_and_forbids_nothing():
    page = rewritten(
        "<meta charset=koi8-r><meta http-equiv=Content-Security-Policy content=x>чай", (), "koi8-r"
    )
    assert page == '<html><head><meta charset="utf-8"></head><body>чай</body></html>'


@pytest.mark.parametrize(("rendered", "scripts"), [((), 1), ((PAGE,), 0)])
def test_only_a_rendered_page_loses_its_scripts(rendered, scripts):
    assert len(turbohtml.parse(rewritten("<script>build()</script>", rendered)).select("script")) == scripts
