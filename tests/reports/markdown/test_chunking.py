from hypothesis import given
from hypothesis import strategies as st

from webcrawler.reports.markdown.chunking import chunks_of
from webcrawler.web.content.markdown import MarkdownSection


def cut(text, most):
    return [chunk.text for chunk in chunks_of([MarkdownSection(0, "", None, text)], most)]


def test_each_chunk_has_its_headings_and_the_nearest_anchor():
    sections = [
        MarkdownSection(0, "", None, "Intro"),
        MarkdownSection(1, "Tea", "tea", "# Tea"),
        MarkdownSection(2, "Green", "green", "## Green\n\ng"),
        MarkdownSection(3, "Sencha", None, "### Sencha\n\ns"),
        MarkdownSection(2, "Black", "black", "## Black\n\nb"),
    ]
    assert list(chunks_of(sections, 100)) == [
        (None, [], "Intro"),
        ("green", ["Tea", "Green"], "# Tea\n\n## Green\n\ng"),
        ("green", ["Tea", "Green", "Sencha"], "### Sencha\n\ns"),
        ("black", ["Tea", "Black"], "## Black\n\nb"),
    ]


def test_code_that_fits_stays_whole_and_longer_code_is_fenced_again():
    code = "```py\na = 1\n\nb = 2\n```"
    assert cut(f"Some words first.\n\n{code}\n\nAnd after.", 25) == ["Some words first.", code, "And after."]
    assert cut("> ```py\n> a = 1\n> b = 2\n> ```", 22) == [
        "> ```py\n> a = 1\n> ```",
        "> ```py\n> b = 2\n> ```",
    ]


def test_a_long_table_has_its_headings_in_each_part():
    head = "| A |\n| --- |\n"
    assert cut(f"{head}| one |\n| two |\n| six |", 30) == [f"{head}| one |\n| two |", f"{head}| six |"]


def test_prose_is_cut_between_sentences():
    assert cut("One two three. Four five six. Seven.", 25) == ["One two three.", "Four five six. Seven."]


WORDS = st.lists(st.sampled_from(["tea", "Pot.", "茶。", "x" * 70]), min_size=1, max_size=25).map(" ".join)
LINES = st.lists(WORDS, min_size=1, max_size=4)
CODE = LINES.map(lambda lines: "```\n" + "\n\n".join(lines) + "\n```")
TABLE = LINES.map(lambda lines: "| H |\n| --- |\n" + "\n".join(f"| {line} |" for line in lines))


@given(st.lists(WORDS | CODE | TABLE, min_size=1, max_size=5), st.integers(50, 400))
def test_every_chunk_fits_and_nothing_that_fits_is_cut_or_lost(blocks, most):
    def letters(text):
        return [each for each in text if each.isalpha() and each != "H"]

    chunks = cut("\n\n".join(blocks), most)
    assert all(0 < len(chunk) <= most for chunk in chunks)
    assert letters("".join(chunks)) == letters("".join(blocks))
    rows = [row for block in blocks if block[0] == "|" for row in block.split("\n")[2:]]
    assert all(any(whole in chunk for chunk in chunks) for whole in blocks + rows if len(whole) <= most)
