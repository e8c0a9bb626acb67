import gzip
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web import sitemaps
from webcrawler.web.sitemaps import MAX_SITEMAP_BYTES, Sitemap, SitemapError, parse_sitemap

A, B = "https://shop.test/a", "https://shop.test/b"
ENTRIES = f"<url><loc>{A}</loc><lastmod>2024-05-01</lastmod></url>\n<url><loc>{B}</loc></url>"
URLSET = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRIES}</urlset>'


def read(body):
    return parse_sitemap(body.encode() if isinstance(body, str) else body, "https://shop.test/maps/s.xml")


def around(markup):
    """A sitemap of A and B, with `markup` on both sides of A's address."""
    return f"<urlset><url>{markup}<loc>{A}</loc>{markup}</url><url><loc>{B}</loc></url></urlset>"


FORMS = {
    "plain": URLSET,
    "declaration after white space": f'\n\n <?xml version="1.0"?><?xml-stylesheet href="/s.xsl"?>{URLSET}',
    "a script's warning first": f"<br /><b>Warning</b>: no such key<br />{URLSET}<!-- cached -->junk",
    "byte order mark": URLSET.encode("utf-8-sig"),
    "utf-16": URLSET.encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{URLSET}".encode("utf-16-be"),
    "utf-16 in name only": f'<?xml version="1.0" encoding="utf-16"?>{URLSET}',
    "stray bytes": URLSET.encode().replace(b"2024", b"\xff\x00\x1b"),
    "wrong namespace": URLSET.replace("www.sitemaps.org", "other.test"),
    "prefixed": f'<s:urlset xmlns:s="x"><s:url><s:loc>{A}</s:loc></s:url><s:url><s:loc>{B}</s:loc></s:url>',
    "upper case": f"<URLSET><URL><LOC>{A}</LOC></URL><URL><LOC >{B}</LOC ></URL></URLSET>",
    "entries left open": URLSET.replace("</url>", ""),
    "no loc": f"<urlset><url>{A}</url><url>\n{B}\n</url></urlset>",
    "repeats": f"<urlset>{ENTRIES * 2}</urlset>",
    "cut short": f"<urlset>{ENTRIES}<url><loc>https://shop.test/lon",
    "commented out": around("<!-- <loc>/no</loc> -->"),
    "markup in cdata": around("<note><![CDATA[<loc>/no</loc>]]></note>"),
    "image": around("<image:image><image:loc>/no</image:loc></image:image>"),
    "image without wrapper": around("<image:loc>/no</image:loc>"),
    "image in a default namespace": around('<image xmlns="x"><loc>/no</loc></image>'),
    "video": around("<video:video><video:content_loc>/no</video:content_loc></video:video>"),
    "news": around("<news:news><news:title>https://shop.test/no</news:title></news:news>"),
    "alternates": around('<xhtml:link rel="alternate" hreflang="de" href="/no"/>'),
    "unusable addresses": around("<loc/><loc> </loc><loc>ftp://shop.test/</loc><loc>http://[oops</loc>"),
    "text": f"{A}\n{B}",
    "untidy text": f"\ufeff  {A} \r\n\r\n# {A}/no\rnot an address\n{B}\n",
    "gzip": gzip.compress(URLSET.encode()),
    "gzipped text": gzip.compress(f"{A}\n{B}".encode()),
    "gzip twice": gzip.compress(gzip.compress(URLSET.encode())),
    "gzip in members": gzip.compress(URLSET[:90].encode()) + gzip.compress(URLSET[90:].encode()),
    "gzip with junk after": gzip.compress(URLSET.encode()) + b"<!-- cached -->",
    "gzip cut short": gzip.compress(URLSET.encode())[:-9],
    "rss": f"""<rss><channel><link>/no</link><image><url>/no</url></image>
        <item><link>{A}</link><guid>{A}?id=1</guid><title><![CDATA[<link>/no</link>]]></title></item>
        <item><guid isPermaLink="false">{A}?id=2</guid></item><item><guid>tag:3</guid></item>
        <item><source url="/no">Elsewhere</source><guid>{B}</guid><enclosure url="/no"/></item></rss>""",
    "rss 1.0": f"<rdf:RDF><item rdf:about='x'><link>{A}</link></item><item><link>{B}</link></item></rdf:RDF>",
    "atom": f"""<feed><link href="/no"/><entry><link rel="edit" href="/no"/><link href='/a'/></entry>
        <entry><source><link href="/no"/></source><link href="{B}" rel="alternate"></link></entry></feed>""",
}


@pytest.mark.parametrize("form", FORMS)
def test_published_forms(form):
    assert (read(FORMS[form]).pages, read(FORMS[form]).sitemaps) == ([A, B], [])


@pytest.mark.parametrize(
    "entry", ["<sitemap><loc>{}</loc></sitemap>", "<url><loc>{}</loc></url>", "<sitemap>{}</sitemap>"]
)
def test_an_index_lists_sitemaps(entry):
    assert read(f"<sitemapindex>{entry.format(A)}{entry.format(B)}</sitemapindex>") == Sitemap(
        sitemaps=[A, B]
    )


def test_a_urlset_may_name_a_sitemap():
    body = f"<urlset><sitemap><loc>{A}</loc></sitemap><url><loc>{B}</loc></url></urlset>"
    assert read(body) == Sitemap(pages=[B], sitemaps=[A])


@pytest.mark.parametrize(
    ("written", "target"),
    [
        ("/?a=1&amp;b=2", "/?a=1&b=2"),
        ("/?a=1&b=2&copy=3&reg;", "/?a=1&b=2&copy=3&reg;"),
        ("/?a=&amp;amp;", "/?a=&amp;"),
        ("/it&apos;s&#45;&#x41;", "/it's-A"),
        ("\n <![CDATA[ /?a=1&amp;b ]]>\n", "/?a=1&amp;b"),
        ("<!-- moved -->/a", "/a"),
        ("/café au lait", "/caf%C3%A9%20au%20lait"),
        ("/%7e%2f", "/%7e%2f"),
        ("near", "/maps/near"),
    ],
)
def test_how_an_address_is_written(written, target):
    assert read(f"<urlset><url><loc>{written}</loc></url></urlset>").pages == [f"https://shop.test{target}"]


def test_the_declared_encoding_is_used():
    body = '<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>/café</loc></url></urlset>'
    assert read(body.encode("latin-1")).pages == ["https://shop.test/caf%C3%A9"]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Not found",
        f'<!doctype html><link href="{A}"><h1>Not found</h1><pre>\n{A}\n</pre><a href="{B}">Home</a>',
        f"<html><!-- {URLSET} --></html>",
        f'{{"next": "{A}"}}',
        b"\x1f\x8b not gzip",
    ],
)
def test_what_is_no_sitemap_lists_nothing(body):
    assert read(body) == Sitemap()


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "file").write_text("content")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "text"><!ENTITY b SYSTEM "{(tmp_path / "file").as_uri()}">]>'
    assert read(f"{doctype}<urlset><url><loc>/&a;&b;</loc></url></urlset>").pages == [
        "https://shop.test/&a;&b;"
    ]


def test_the_size_limit_is_exact(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", len(URLSET))
    for pack in (bytes, gzip.compress):
        assert read(pack(URLSET.encode())).pages == [A, B]
        with pytest.raises(SitemapError, match="larger than"):
            read(pack(URLSET.encode() + b" "))


def test_a_gzip_bomb_is_refused_in_bounded_memory():
    bomb = gzip.compress(b" " * 2**20) * 2000
    tracemalloc.start()
    try:
        with pytest.raises(SitemapError, match="larger than 50 MiB"):
            read(bomb)
        assert tracemalloc.get_traced_memory()[1] < 2.5 * MAX_SITEMAP_BYTES
    finally:
        tracemalloc.stop()


def test_too_many_entries_are_refused(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_ENTRIES", 1)
    with pytest.raises(SitemapError, match="more than 1 entries"):
        read(URLSET)


@pytest.mark.parametrize("root", ["<urlset>", "<feed><entry>"])
@pytest.mark.parametrize("opening", ["<", "<!--", "<![CDATA[", "<loc><!--", "<loc ", "<link a='", "&#", "a"])
def test_endless_openings_do_not_hang(root, opening):
    assert read(root + opening * 100_000) == Sitemap()


WORDS = "<urlset> <feed> <url> <sitemap> <loc> </loc> <entry> <link href=' '> <![CDATA[ ]]> &#0; http:// /"


@given(st.lists(st.sampled_from(WORDS.encode().split()) | st.binary(max_size=4)).map(b"".join))
def test_any_bytes_list_only_web_addresses(body):
    sitemap = read(body)
    assert all(url.startswith(("http://", "https://")) for url in sitemap.pages + sitemap.sitemaps)
    assert read(gzip.compress(body)) == sitemap


def test_a_feed_s_links_start_from_xml_base():
    feed = b"""<feed xml:base="/blog/"><entry xml:base='2020/'><link href="a"/></entry>
        <entry><link href="b"/></entry><entry><link xml:base="//b.test/" href="c"/></entry></feed>"""
    pages = parse_sitemap(feed, "http://a.test/feed").pages
    assert pages == ["http://a.test/blog/2020/a", "http://a.test/blog/b", "http://b.test/c"]


def test_translations_belong_to_their_entry_on_either_side_of_its_loc():
    link = '<xhtml:link rel="alternate" hreflang="{}" href="{}"/>'.format
    body = f"""<urlset><url>{link("de", "/de?a&amp;b")}<loc>{A}</loc>{link("fr", "/fr")}</url>
        <url><loc>{B}</loc><xhtml:link rel="alternate" media="print" href="/print"/></url>
        <url><loc>{A}</loc></url></urlset>"""
    assert read(body) == Sitemap([A, B], translations={A: [("de", "/de?a&b"), ("fr", "/fr")]})
