import pytest

from webcrawler.web.not_found import says_not_found


@pytest.mark.parametrize(
    "heading",
    [
        "404",
        "Error 404 - Tea shop",
        "Tea shop | Page not found",
        "Oops! That page can’t be found.",
        "This topic does not exist",
        "Not Found",
        "Sorry, it could not be found",
        "Seite nicht gefunden",
        "Página no encontrada",
        "Siden blev ikke fundet",
        "페이지를 찾을 수 없습니다",
        "Страница не найдена",
        "ページが見つかりません",
    ],
)
def test_a_heading_that_says_so(heading):
    assert says_not_found(heading)


@pytest.mark.parametrize(
    "heading",
    [
        "",
        "Lost and found",
        "How to fix 404 Not Found errors",
        "Peugeot 404",
        "FileNotFoundException",
        "Command not found",
        "Fixing module not found",
        "Why luck does not exist",
        "Befehl nicht gefunden",
    ],
)
def test_a_heading_about_something_else(heading):
    assert not says_not_found(heading)
