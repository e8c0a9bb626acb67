import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.fingerprints import fingerprint

URL = "https://a.example/photo/7"


def sketch(text, pictures=(), url=URL):
    return fingerprint(url, text, pictures)


@pytest.mark.parametrize(
    "made_up",
    ["2027-01-05T10:00:00Z", "9f86d081", "aZbQxR", "1,204.50", "/loop/more/more/", "q=tea&q=tea", "a" * 50],
)
def test_what_a_program_makes_up_changes_neither_words_nor_lines(made_up):
    plain, noisy = sketch("No events"), sketch(f"No events {made_up}")
    assert (set(noisy.words), noisy.lines) == (set(plain.words), plain.lines)


@pytest.mark.parametrize("word", ["oolong", "HashMap", "addEventListener", "чай", "烏龍茶"])
def test_words_of_any_script_count(word):
    assert len(sketch(f"Tea {word}.").words) == 2


def test_a_line_is_the_same_in_any_order_or_case():
    assert sketch("green black white").lines == sketch("White, green, black.").lines


def test_only_long_lines_are_passages():
    page = sketch("Short title\n" + "tea and milk " * 4)
    assert (len(page.lines), len(page.passages)) == (2, 1)


def test_text_is_new_on_another_site():
    assert sketch("tea").words != sketch("tea", url="https://b.example/").words


def test_a_page_s_own_number():
    assert sketch("Photo 7 of 3000, from 1999").numbers == ["7"]
    assert sketch("Photo 8 of 3000").numbers == []


def test_a_picture_s_query_counts_only_where_it_has_the_page_s_number():
    assert sketch("", ["/img?t=1"]).words == sketch("", ["/img?t=2"]).words != sketch("", ["/img?id=7"]).words
    assert sketch("", ["data:image/png;base64,AAAA"]).words == []


@given(st.text() | st.text("aZ09٣_-.,:/= \n"), st.lists(st.text()))
def test_any_text_gives_hashes_of_32_bits(text, pictures):
    page = sketch(text, pictures)
    assert all(0 <= value < 2**32 for value in page.words + page.figures + page.lines)
