import pytest

from webcrawler.web.assets import assets, assets_of_file
from webcrawler.web.document import Document


def loaded_by(markup):
    document = Document("http://a.com/", markup.encode(), "text/html")
    return [url.removeprefix("http://a.com/") for url in assets(document)]


def test_whatever_a_browser_loads_is_an_asset():
    markup = """<base href=/x/><link rel="shortcut ICON" href=a><link rel=stylesheet href=b>
        <script src=c></script><img src=d><img src=d><video src=e poster=f><track src=g></video>
        <object data=h></object><input type=image src=i><svg><use xlink:href="j#icon"/></svg>"""
    assert loaded_by(markup) == [f"x/{name}" for name in [*"abcdefghi", "j#icon"]]


@pytest.mark.parametrize(
    "markup",
    [
        "<link rel=preconnect href=//b.com><link rel=canonical href=/a><link rel=pingback href=/rpc>",
        '<img src=""><img src="data:image/gif;base64,R0"><svg><use href="#icon"/></svg>',
        '<img src="{{ photo }}"><template><img src=a></template><input src=a>',
    ],
)
def test_what_a_browser_does_not_load_is_none(markup):
    assert loaded_by(markup) == []


@pytest.mark.parametrize(
    ("srcset", "expected"),
    [
        ("a 1x,b 2x", ["a", "b"]),
        ("a, b 2x,", ["a", "b"]),
        ("w_1,h_2/a 100w,\n b", ["w_1,h_2/a", "b"]),
        ("data:image/gif;base64,R0 1x, b 2x", ["b"]),
        (" , ", []),
    ],
)
def test_a_srcset_is_parted_as_html_says(srcset, expected):
    assert loaded_by(f'<img srcset="{srcset}">') == expected


def test_lazy_pictures_styles_and_modules_are_assets():
    markup = """<img data-src=a data-srcset="b 2x"><picture><source srcset=c></picture>
        <style>@import "d"; p { background: url(e) }</style><i style="background: url('f')"></i>
        <table background=g></table><script type=module>import x from "./h"; import "react"</script>"""
    assert loaded_by(markup) == list("abcdefgh")


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("text/css", "@import '../a'; p { mask: url(#m); background: url(data:,) }", ["a"]),
        (
            "text/javascript",
            "// a\nimport {x} from'./b';export * from '/c'\nf(`import './no'`)",
            ["s/b", "c"],
        ),
        ("image/svg+xml", "url(no)", []),
    ],
)
def test_a_file_loads_others_in_turn(content_type, body, expected):
    found = assets_of_file("http://a.com/s/file", body.encode(), content_type)
    assert found == [f"http://a.com/{each}" for each in expected]
