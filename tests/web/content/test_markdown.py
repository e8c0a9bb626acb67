import re

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from webcrawler.web.content import main_content
from webcrawler.web.content.markdown import markdown, markdown_around_urls, markdown_sections
from webcrawler.web.content.text import SECTION_MARK, sectioned_text
from webcrawler.web.document import Document

URL = "http://site.test/docs/page"
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def content_of(body):
    return main_content(Document(URL, f"<main>{body}</main>".encode(), "text/html; charset=utf-8"))


def written(body):
    return markdown(content_of(body)).replace("http://site.test", "")


CODE = {
    "a bare name": ('<pre class="rust example"><code>a</code></pre>', "```rust\na\n```"),
    "mdBook": (
        "<pre><pre class=playground><code class=language-rust>a</code></pre></pre>",
        "```rust\na\n```",
    ),
    "language on the code": ('<pre><code class="hljs language-js">a</code></pre>', "```js\na\n```"),
    "Sphinx": (
        "<div class=highlight-python3><div class=highlight><pre>a\n</pre></div></div>",
        "```python\na\n```",
    ),
    "Sphinx's default": (
        "<div class=highlight-default><pre><span>a</span> = 1</pre></div>",
        "```python\na = 1\n```",
    ),
    "no language": ("<div class=highlight-none><pre>a</pre></div>", "```\na\n```"),
    "attribute": ("<pre data-language=c++>a</pre>", "```c++\na\n```"),
    "MediaWiki": ('<div class="mw-highlight mw-highlight-lang-php"><pre>a</pre></div>', "```php\na\n```"),
    "numbers in a table": (
        '<div class="language-py highlight"><table class=highlighttable><tr><th colspan=2>tea.py<tr>'
        "<td class=linenos><div class=linenodiv><pre>1\n2</pre></div>"
        "<td class=code><div><pre><code>if a:\n    b()\n</code></pre></div></table></div>",
        "tea.py\n\n```py\nif a:\n    b()\n```",
    ),
    "numbers with no class": (
        "<table><tr><td><pre>1\n2</pre><td><pre>a\n b</pre></table>",
        "```\na\n b\n```",
    ),
    "Hugo's numbers": (
        "<table><tr><td><pre><code><span class=lnt>1\n</span></code></pre>"
        "<td><pre><code class=language-go>a</code></pre></table>",
        "```go\na\n```",
    ),
    "Rouge's numbers": (
        "<div class=language-ruby><pre><code><table><tr><td class=rouge-gutter><pre class=lineno>1\n2</pre>"
        "<td><pre>a\n b</pre></table></code></pre></div>",
        "```ruby\na\n b\n```",
    ),
    "numbers side by side": ("<div><pre>1\n2</pre><pre>a\nb</pre></div>", "```\na\nb\n```"),
    "code that is a number": ("<pre class=line-numbers><code>42</code></pre>", "```\n42\n```"),
    "a row a line": (
        "<table><tr><td class=blob-num><td>if a:<tr><td class=blob-num><td>  b()</table>",
        "```\nif a:\n  b()\n```",
    ),
    "numbers in the lines": (
        "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span> b</pre>",
        "```\na\n b\n```",
    ),
    "lines as elements": ("<pre><div>a</div><div> b<br></div><div>c</div></pre>", "```\na\n b\nc\n```"),
    "a fence in the code": ("<pre>```\na\n```</pre>", "````\n```\na\n```\n````"),
    "copy button": ("<pre><button>Copy</button><code>a</code></pre>", "```\na\n```"),
    "a link in code": (
        "<p><code><a href=a>A</a></code> <code>B&lt;<a href=c>C</a>></code>",
        "[`A`](/docs/a) `B<C>`",
    ),
    "signature": ('<dl><dt class="sig"><em>def</em> f(<em>*a</em>)<dd>Does.</dl>', "`def f(*a)`\n\nDoes."),
}
WHAT_OPENS = {
    "ARIA tabs": (
        "<div role=tablist><button role=tab aria-controls=b>Yarn</button><button role=tab aria-controls=a>npm"
        "</button></div><div id=a role=tabpanel>one</div><div id=b role=tabpanel hidden>two</div>",
        "**npm**\n\none\n\n**Yarn**\n\ntwo",
    ),
    "Material's tabs": (
        "<div class=tabbed-set><input type=radio><input type=radio><div class=tabbed-labels><label>C</label>"
        "<label>Go</label></div><div class=tabbed-content><div class=tabbed-block>one</div>"
        "<div class=tabbed-block>two</div></div></div>",
        "**C**\n\none\n\n**Go**\n\ntwo",
    ),
    "Bootstrap's tabs": (
        '<ul class="nav nav-tabs"><li><a href=#a>C</a><li><a href=#b>Go</a></ul>'
        '<div id=a>one</div><div id=b style="display: none">two</div>',
        "**C**\n\none\n\n**Go**\n\ntwo",
    ),
    "tabs that filter one panel": (
        "<div role=tablist><button role=tab aria-controls=a>All</button><button role=tab aria-controls=a>Some"
        "</button></div><div id=a>one</div>",
        "one",
    ),
    "tabs by script": (
        """<p class=tab><button onclick="go('a')">C</button><button onclick="go('b')">Go</button></p>"""
        "<div id=a>one</div><div id=b style=display:none>two</div>",
        "**C**\n\none\n\n**Go**\n\ntwo",
    ),
    "a row of panels": ("<div class=slide>one</div><div class=slide hidden>two</div>", "one\n\ntwo"),
    "plain question": ("<button>Why?</button><div hidden>Because.</div>", "Why?\n\nBecause."),
    "a form's thanks": ("a<form><button>Send</button><div hidden>Thanks</div></form>", "a"),
    "question": ("<button aria-expanded=false>Why?</button><div hidden>Because.</div>", "Why?\n\nBecause."),
    "details": ("<details><summary>Why?</summary>Because.</details>", "**Why?**\n\nBecause."),
    "never shown": (
        "<p>a</p><p hidden>b</p><p class=d-none>c</p><i class=sr-only>d</i><dialog>e</dialog>",
        "a",
    ),
    "shown on wide screens": ('<p class="hidden md:block">a</p>', "a"),
    "a button in a sentence": ("<p>Press <button>Save</button> now.", "Press Save now."),
}
PROSE = {
    "an empty anchor": ("<p>a</p>\n<span id=c></span><h1>b<span> </span>c</h1>", "a\n\n# b c"),
    "an icon in a heading": ("<h1>Tea<button><img src=copy.svg alt=Copy></button></h1>", "# Tea"),
    "DocBook's pager": (
        "<div class=navheader><table><tr><th>Brewing green tea<tr><td><a accesskey=p href=a>Prev</a>"
        "<td>Chapter 9. The ways of brewing</table></div><p>Text",
        "Text",
    ),
    "power": ("10<sup>6</sup> of H<sub>2</sub>O", "10<sup>6</sup> of H<sub>2</sub>O"),
    "emphasis beyond ASCII": (
        "<p><i>чай</i>, <b>“a”</b> or<b>(b)</b>c",
        "*чай*, **“a”** or<strong>(b)</strong>c",
    ),
    "underscores": ("max_age and __init__", r"max_age and \_\_init\_\_"),
    "an escape in code": (r"a_b <code>c\_d</code> e\_f", r"a_b `c\_d` e\\\_f"),
    "permalinks": ("<h2>A<a class=headerlink href=#a>¶</a></h2><h2><a href=#b>B</a></h2>", "## A\n\n## B"),
    "admonition": (
        '<div class="admonition warning"><p class=admonition-title>Hot</p><p>Wait.</p></div>',
        "> **Hot**\n>\n> Wait.",
    ),
    "admonition with no title": ('<aside class="callout callout-tip">Wait.</aside>', "> **Tip**\n>\n> Wait."),
    "footnote": ("<p>a</p><aside class=footnote><a href=#r>1</a> b</aside>", "a\n\n[1](/docs/page#r) b"),
    "MathML": ("<p>So <math><msup><mi>x</mi><mn>2</mn></msup></math> is.", "So $x^{2}$ is."),
    "KaTeX": (
        '<span class=katex><math><mi>a</mi><annotation encoding="application/x-tex">a_1</annotation></math>'
        "<span class=katex-html>a1</span></span>",
        "$a_1$",
    ),
    "MathJax": (r"<div class=math>\[a_1 * \beta\]</div>", r"$$a_1 * \beta$$"),
    "links": (
        '<a href=" ../a b " title=T>A</a><a href="f(x">F</a><a href=/e></a>',
        "[A](/a%20b) [F](/docs/f%28x)",
    ),
    "a link that runs": ('<a href="javascript:run()">Run</a> <img src="data:," alt=Pot>', "Run Pot"),
    "lazy image": ('<img src="data:," data-src=pot.png alt=Pot>', "![Pot](/docs/pot.png)"),
    "embedded video": ("<iframe src=/film title=Film></iframe><iframe src=/ad></iframe>", "[Film](/film)"),
    "sections in a list": ("<ul><li><section><h3>A</h3>a</section></ul>", "### A\n\na"),
    "navigation": ("<nav><a href=/>Home</a></nav><p>a</p><div class=pager><a href=b>Next</a></div>", "a"),
    "a page that is a table of contents": (
        "<div class=toc><a href=a>Part one</a></div>",
        "[Part one](/docs/a)",
    ),
    "a menu of dishes": ("<div class=menu><p>Soup, 4</p></div>", "Soup, 4"),
}
TABLES = {
    "merged cells": (
        "<table><tr><th rowspan=2>Tea<th colspan=2>Price<tr><th>S<th>L<tr><td rowspan=2>Assam<td colspan=2>3"
        "<tr><td>4<td>5</table>",
        "| Tea | Price / S | Price / L |\n| --- | --- | --- |\n| Assam | 3 | 3 |\n| Assam | 4 | 5 |",
    ),
    "code over two lines of markup": (
        "<table><tr><th>A<th>B<tr><td><code>f(a,\n     b)</code><td>c</table>",
        "| A | B |\n| --- | --- |\n| `f(a, b)` | c |",
    ),
    "no headings": ("<table><tr><td>a<td>b<tr><td>c</table>", "|  |  |\n| --- | --- |\n| a | b |\n| c |  |"),
    "a list in a cell": (
        "<table><tr><th>A<tr><td><p>a|b</p><ul><li>c<li>d</ul></table>",
        "| A |\n| --- |\n| a\\|b<br>• c<br>• d |",
    ),
    "code in a cell": (
        "<table><tr><th>Shell<th>Run<tr><td>sh<td><pre>a\nb</pre></table>",
        "**Shell**\n\nsh\n\n**Run**\n\n```\na\nb\n```",
    ),
    "layout": ("<table><tr><td><h2>A</h2>a<td>b<tr><td>c</table>", "## A\n\na\n\nb\n\nc"),
    "Javadoc's grid": (
        "<div class=summary-table><div class=table-header>A</div><div class=table-header>B</div>"
        "<div>a</div><div><div>b</div></div></div>",
        "| A | B |\n| --- | --- |\n| a | b |",
    ),
    "roles": (
        "<div role=table><div role=row><i role=columnheader>A</i></div>"
        "<div role=row><i role=cell>a</i></div></div>",
        "| A |\n| --- |\n| a |",
    ),
    "an absurd span": (
        "<table><tr><th colspan=99999999>A<tr><td>a<td>b</table>",
        "| A |  |\n| --- | --- |\n| a | b |",
    ),
}
CASES = CODE | WHAT_OPENS | PROSE | TABLES


@pytest.mark.parametrize(("body", "expected"), CASES.values(), ids=CASES)
def test_it_keeps_what_a_reader_would_see_with_its_meaning(body, expected):
    assert written(body) == expected


def test_what_stays_html_has_no_handlers():
    text = written("<ul onclick=run()><li>" * 60 + "<a href=a onclick=run()>deep</a>")
    assert ("deep" in text, '"/docs/a"' in text, "run()" in text) == (True, True, False)


@pytest.mark.parametrize(
    ("body", "anchor"),
    [
        ("<h2 id=a>T</h2>", "a"),
        ("<section id=a><span id=label></span><h2>T</h2></section>", "a"),
        ("<h2><span id=old></span><span id=a>T</span></h2>", "a"),
        ("<p>x</p><a name=a></a><h2>T</h2>", "a"),
        ("<h2>T<a href='#caf%C3%A9'>#</a></h2>", "café"),
        ("<div id=a><p>x</p><h2>T</h2></div>", None),
    ],
)
def test_a_section_has_its_headings_anchor(body, anchor):
    assert markdown_sections(content_of(body))[-1][:3] == (2, "T", anchor)


def test_plain_text_has_a_line_for_each_block():
    body = "<table><tr><td>a<td>b</table><ol><li>10<sup>6</sup> 1<sup>st</sup></ol><pre>c<br> d</pre>e<br>f"
    assert content_of(body).text() == "a\nb\n10^6 1st\nc\v d\ne\vf"


TAGS = """p div pre code table tr td th caption ul ol li dl dt dd h1 h2 a b sup br img details summary button
    select option textarea svg math mi noscript iframe video nav aside header section figure figcaption
    blockquote label ruby rt main article xmp dialog"""
ATTRIBUTES = """class=linenos class=note class=sig class=summary-table class=table-header class=tabs
    class=caption class=member-signature role=tab role=tablist role=tabpanel role=table role=row role=cell
    class=math hidden id=a aria-controls=a href=#a href=b href=javascript:run() src=c colspan=2 rowspan=0
    reversed onclick=run() title=t itemprop=articleBody"""
SOUP = st.lists(
    st.builds("<{} {}>".format, st.sampled_from(TAGS.split()), st.sampled_from(["", *ATTRIBUTES.split()]))
    | st.sampled_from(TAGS.split()).map("</{}>".format)
    | st.sampled_from(
        [
            "tea",
            "1",
            " ",
            "\n",
            "&lt;script>",
            "[a](javascript:run())",
            r"\_",
            "\xa0",
            "|",
            "`",
            "words " * 50,
        ]
    ),
    max_size=30,
).map("".join)


@settings(max_examples=400)
@given(SOUP)
def test_any_markup_gives_markdown_that_runs_nothing(body):
    def content():
        return main_content(Document(URL, body.encode(), "text/html; charset=utf-8"))

    text = markdown(content())
    assert "\0" not in text
    shown = turbohtml.parse(READER.render(text))
    assert not shown.select("script, [onclick], [href^=javascript]")
    pieces = markdown_around_urls(content())
    assert "".join(pieces) == text
    assert all(url.startswith("http://") for url in pieces[1::2])
    sections = " ".join(section.markdown for section in markdown_sections(content()))
    assert re.findall("tea", sections) == re.findall("tea", text)
    assert "\0" not in sections
    found = sectioned_text(content().root)
    assert found.text.count(SECTION_MARK) == len(found.anchors)
