"""What trap detection has learnt, in a form that a resumed crawl can read back."""

from collections import Counter

from pydantic import BaseModel, ValidationError


class ParameterRecord(BaseModel):
    """What is known of one query parameter, on paths of one shape."""

    repeats: int = 0  # pages in a row that had it and showed nothing new
    times_cleared: int = 0
    #: Where it was found redundant: with which values, and beside which other parameters.
    tested_values: set[str] = set()
    tested_companions: set[frozenset[str]] = set()


class State(BaseModel):
    #: For each group of URLs: how many of its pages were repeats, less what its other pages made up for.
    scores: Counter[str] = Counter()
    #: The same for pages that a productive page linked to. Any other page sets it back to 0.
    trusted_scores: Counter[str] = Counter()
    first_repeats: dict[str, str] = {}
    #: For each series that was found to end: how many more of its pages may be fetched.
    allowances: dict[str, int] = {}
    endless_series: set[str] = set()
    #: For each pattern: how many of its series in a row were found endless.
    endless_in_a_row: Counter[str] = Counter()
    parameters: dict[str, ParameterRecord] = {}


def pack(state: State, memory: bytes) -> bytes:
    """One line of JSON, and then the memory's numbers."""
    return state.model_dump_json().encode() + b"\n" + memory


def unpack(saved: bytes | None) -> tuple[State, bytes]:
    """Damaged state is dropped, since all of it can be learnt again."""
    line, _, memory = (saved or b"{}").partition(b"\n")
    try:
        return State.model_validate_json(line), memory
    except ValidationError:
        return State(), b""
