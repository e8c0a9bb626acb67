import pytest

from webcrawler.web.static import is_static


@pytest.mark.parametrize("target", ["/a.PDF", "/a.tar.gz?v=1", "/a.png#b"])
def test_a_file_is_known_by_its_extension(target):
    assert is_static(f"http://a.test{target}")


@pytest.mark.parametrize("target", ["/", "/pdf", "/a.js/", "/a.zip/b", "/get?file=a.pdf", "/a.txt", "/a.php"])
def test_anything_else_may_be_a_page(target):
    assert not is_static(f"http://a.zip{target}")
