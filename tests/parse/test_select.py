import pytest

from webcrawler.errors import CrawlError
from webcrawler.options.arguments import Options
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.page import Parser
from webcrawler.records import Fetched

BODY = '<h1>Thé <b>vert</b></h1><table><tr><td hidden>12</table><a href="/next">tea</a>'.encode("latin-1")


def parsed(status=200, content_type=b"text/html; charset=latin-1"):
    select = {"name": "h1::text", "price": "//table/tr/td/text()", "absent": "h2"}
    parser = Parser(ParseOptions(select=select, keywords=["tea"]))
    return parser(Fetched("http://site.test/", status, {b"Content-Type": [content_type]}, BODY), Hints()).page


def test_selectors_share_the_tree_with_links_and_keywords():
    page = parsed()
    assert page.data == {"name": ["Thé "], "price": ["12"], "absent": []}
    assert (page.links, page.keywords) == (["http://site.test/next"], {"tea": 1})


def test_error_pages_and_plain_text_have_no_fields():
    assert parsed(status=404).data == parsed(content_type=b"text/plain").data == {}


def test_a_bad_selector_is_a_bad_argument():
    with pytest.raises(CrawlError, match=r"Bad select: in the field name, b::txet\[ is not valid CSS"):
        Options.parse({"select": '{"name": "b::txet["}'})
