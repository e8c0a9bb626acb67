import pytest

from webcrawler.web import url_shapes

SITE = "https://a.example"


def template(target):
    return url_shapes.template(SITE + target, lambda part: part == "blog")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/p/1", "/p/2000"),
        ("/blog/tea", "/blog/milk"),
        ("/s?a=1&b=x", "/s?b=y&a=2"),
        ("/s?a=1&b=2&c=3", "/s?d=x&e=y&f=z"),
        ("/blog/a/b/c/d", "/blog/a/1/b/2/c/3"),
        ("/f3a9c1/about", "/qwerty/contact"),
    ],
)
def test_urls_of_one_template(one, other):
    assert template(one) == template(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/blog/1", "/shop/1"),
        ("/index.php?page=1", "/index.php?id=1"),
        ("/cal/2027-01", "/cal/2027-01-05"),
        ("/s?page=2", "/s?page=2&colour=red"),
    ],
)
def test_urls_of_different_templates(one, other):
    assert template(one) != template(other)


def test_only_a_url_with_exactly_one_number_has_view_words():
    assert url_shapes.view_words(SITE + "/cal?view=month&date=2027-01") == ["cal", "view=month"]
    assert url_shapes.view_words(SITE + "/cal/2027/01") == url_shapes.view_words(SITE + "/cal/today") == []


def test_parts_are_distinct_and_last_first():
    assert url_shapes.parts(SITE + "/a/b/a?c=1,2&d") == ["d", "2", "c=1", "a", "b"]


@pytest.mark.parametrize(
    ("target", "pattern"),
    [
        ("/", "/"),
        ("/loop/more/more/", "/loop/**"),
        ("/cal?m=5001", "/cal?m=*"),
        ("/t?q=1&q=1&q=1", "/t?q=*"),
        ("/shop?colour=red&size=9", "/shop?*"),
        ("/wiki?Tea", "/wiki?*"),
        ("/2027/01/05", "/*/**"),
        ("/about?lang=en&sid=9f86d081884c7d65", "/**?sid=*"),
    ],
)
def test_pattern(target, pattern):
    assert url_shapes.pattern(SITE + target) == SITE + pattern
