from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webcrawler.web.harmless import for_spreadsheet, for_terminal, for_xml

any_text = st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\x1b\x9b\r\n\u202e\ud800\uffff"))


@pytest.mark.parametrize("cell", ["=1", "+1", "-1", "@a", "\t1", "\r1", "  =1", "＝1"])
def test_a_formula_stays_text(cell):
    assert for_spreadsheet(cell) == f"'{cell}"


def test_other_cells_are_left_alone():
    assert for_spreadsheet("1+1=2") == "1+1=2"


@given(any_text)
def test_a_terminal_gets_one_line_without_controls(text):
    shown = for_terminal(text)
    assert len(shown.encode().decode().splitlines()) <= 1
    assert not set(shown) & set("\0\x1b\x9b\r\u202e")


@given(any_text)
def test_xml_can_hold_any_text(text):
    assert bool(ElementTree.fromstring(f"<a>{escape(for_xml(text))}</a>").text) == bool(text)
