import random

import pytest
from scrapy.http import HtmlResponse, Request

from tests.sites import Answer
from webcrawler import Crawler, DataBus, Extractor
from webcrawler.extract.preselection import UsualQueries
from webcrawler.parse.options import Hints, ParseOptions
from webcrawler.parse.page import Parser
from webcrawler.records import Fetched

TEXTS = ["h1::text", "p ::text", "a::attr(href)", "td::text, li::text", "//p/b/text()", "//a/@href"]
PIECES = """<h1> </h1> <p> </p> <b> </b> <table><tr><td> <td> </table> <ul><li> <li> </ul> <br> <!--x--> <div>
    </div> <a\thref='/a?b=1&amp;c'> </a> tea caf\u00e9 &lt; &nbsp; <script>a<b</script>""".split(" ")  # noqa: SIM905


def response_with(body):
    return HtmlResponse("http://site.test/", body=body, request=Request("http://site.test/"))


def ask(response, query):
    return (response.xpath if query.startswith(("/", "count")) else response.css)(query)


def having_asked(*queries):
    usual = UsualQueries()
    for _ in range(3):
        for query in queries:
            ask(usual.watched(response_with(b"<p>"), {}), query)
    return usual


def test_answers_made_in_advance_are_those_of_scrapys_selectors():
    usual, parser, chance = having_asked(*TEXTS), Parser(ParseOptions()), random.Random(1)
    assert usual.queries == tuple(TEXTS)
    for _ in range(300):
        body = f"<meta charset=utf-8><body>{''.join(chance.choices(PIECES, k=25))}".encode()
        fetched = Fetched("http://site.test/", 200, {b"Content-Type": [b"text/html"]}, body)
        answers = parser(fetched, Hints(queries=usual.queries)).answers
        quick, stock = usual.watched(response_with(body), answers), response_with(body)
        assert list(answers) == TEXTS
        for query in TEXTS:
            assert ask(quick, query).getall() == ask(stock, query).getall(), body
            assert ask(quick, query).re(r"\w+") == ask(stock, query).re(r"\w+")


@pytest.mark.parametrize(
    ("body", "charsets", "is_answered"),
    [
        ("<p>caf\u00e9</html>\n<!-- cached -->\n", ["utf-8"], True),
        ("<p>caf\u00e9</HTML><p>more", ["utf-8"], False),
        ("<p>caf\u00e9", ["utf-8", "latin-1"], False),
    ],
)
def test_a_page_that_scrapy_reads_otherwise_is_left_to_it(body, charsets, is_answered):
    headers = {b"Content-Type": [f"text/html; charset={each}".encode() for each in charsets]}
    fetched = Fetched("http://site.test/", 200, headers, body.encode())
    answers = Parser(ParseOptions())(fetched, Hints(queries=["p::text"])).answers
    assert answers == ({"p::text": ["caf\u00e9"]} if is_answered else None)


@pytest.mark.parametrize(
    "query", ["h1", "h1::text, p", "//p", "//p | //a/@href", "count(//p)", "svg::attr(viewBox)"]
)
def test_only_what_selects_text_is_asked_in_advance(query):
    assert having_asked(query).queries == ()


def test_a_tree_that_the_extractor_changed_is_the_one_that_answers():
    response = UsualQueries().watched(response_with(b"<p>a<b>b</b>"), {"p ::text": ["a", "b"]})
    assert response.css("p ::text").getall() == ["a", "b"]
    response.css("b").drop()
    assert response.css("p ::text").getall() == ["a"]


def test_every_page_of_a_crawl_gets_its_own_answers_in_any_encoding(serve, tmp_path):
    class Heading(Extractor):
        async def extract(self, response, bus, queue):
            await bus.push("heading", response.css("h1::text").get())

    def page(number):
        charset = ("utf-8", "latin-1")[number % 2]
        body = f"<h1>caf\u00e9 {number}</h1><a href=/{number + 1}>next</a>".encode(charset)
        return Answer(body, headers={"Content-Type": f"text/html; charset={charset}"})

    site, bus, heard = serve({f"/{number}": page(number) for number in range(10)}), DataBus(), []
    bus.listen("heading", lambda datagram: heard.append(datagram.data))
    Crawler(bus, [Heading()], root_url=site.url("/0"), output=tmp_path).run()
    assert heard == [f"caf\u00e9 {number}" for number in range(10)]
