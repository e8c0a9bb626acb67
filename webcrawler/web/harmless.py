"""Keeping text from pages harmless where it is shown: in terminals, spreadsheets and XML."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def for_terminal(text: str) -> str:
    """One line, with no character that a terminal would act on."""
    return _CONTROL.sub("\ufffd", text.replace("\n", " "))


def for_spreadsheet(text: str) -> str:
    """A cell that a spreadsheet shows and does not run."""
    return f"'{text}" if _FORMULA.match(text) else text


def for_xml(text: str) -> str:
    """Text without the characters that XML cannot hold, even escaped."""
    return _NOT_XML.sub("\ufffd", text)
