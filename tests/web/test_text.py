import pytest

from webcrawler.web.text import page_text


def blocks(markup):
    return page_text("http://a.test/", markup.encode(), "text/html; charset=utf-8").split("\n")


@pytest.mark.parametrize(
    "markup",
    [
        "gr<b>ee<i>n</i></b> <my-tag>tea</my-tag>",
        "green<br>tea",
        "green\r\n\t&nbsp;tea",
        "gre<!-- x -->en t<wbr>e<script>x</script>a",
        "green <span hidden>x</span><span style='color:red;DISPLAY: none'>x</span>tea",
        "<title>x</title><style>x</style><p title=x>green <img alt=x>tea<template>x</template>",
        "<body hidden><noscript>x</noscript><iframe>x</iframe><dialog>x</dialog>green tea",
        "green <i style='visibility: hidden'>x</i> tea",
        "<details><p hidden=until-found>green tea",
        "<p><template shadowrootmode=open>green tea</template>",
    ],
)
def test_visible_text_runs_on_across_inline_and_unseen_markup(markup):
    assert blocks(markup) == ["green tea"]


@pytest.mark.parametrize(
    "markup",
    [
        "<li>green<li>tea",
        "<table><td>green<td>tea",
        "green<hr>tea",
        "green<div></div>tea",
        "<a><h2>green</h2>tea</a>",
        "<select><option>green<option>tea",
        "<svg><text>green</text><text>tea</text></svg>",
    ],
)
def test_a_block_parts_the_text(markup):
    assert blocks(markup) == ["green", "tea"]


def test_ruby_text_does_not_part_its_word():
    assert blocks("<ruby>東<rp>(<rt>とう<rp>)</rp>京<rt>きょう</ruby>都") == ["東京都", "とう", "きょう"]


@pytest.mark.parametrize(
    ("encoding", "content_type"),
    [("utf-8", "text/plain"), ("utf-16", ""), ("cp1252", "text/plain; charset=iso-8859-1")],
)
def test_plain_text_is_all_visible(encoding, content_type):
    assert page_text("http://a.test/", "5 €\n<b>café".encode(encoding), content_type) == "5 € <b>café"


@pytest.mark.parametrize("quoted", ["<meta charset=koi8-r>", "<?xml version='1.0' encoding='koi8-r'?>"])
def test_plain_text_declares_no_encoding_by_quoting_markup(quoted):
    assert page_text("http://a.test/", f"{quoted} café".encode(), "text/plain") == f"{quoted} café"
