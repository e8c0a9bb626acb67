import pytest

from webcrawler.web.static import folder, is_static, section


@pytest.mark.parametrize("target", ["/a.PDF", "/a.tar.gz?v=1", "/a.png#b"])
def test_a_file_is_known_by_its_extension(target):
    assert is_static(f"http://a.test{target}")


@pytest.mark.parametrize("target", ["/", "/pdf", "/a.js/", "/a.zip/b", "/get?file=a.pdf", "/a.txt", "/a.php"])
def test_anything_else_may_be_a_page(target):
    assert not is_static(f"http://a.zip{target}")


@pytest.mark.parametrize(
    ("target", "its_folder", "its_section"),
    [
        ("/a.PDF?x=/y", "/*.pdf", "/*.pdf"),
        ("/wiki/File:Pot.jpg", "/wiki/File:*.jpg", "/wiki/File:*.jpg"),
        ("/uploads/2027/01/a.png", "/uploads/2027/01/*.png", "/uploads/*/*/*.png"),
    ],
)
def test_folders_and_sections(target, its_folder, its_section):
    site = "http://a.test:81"
    assert (folder(site + target), section(site + target)) == (site + its_folder, site + its_section)
