import sys

from examples import load_more
from examples.demo import example_site


def test_load_more_clicks_until_every_note_is_shown(cli, chromium):
    with example_site() as shop:
        notes = cli.spawn(sys.executable, load_more.__file__, f"{shop}notes/").wait().stdout.splitlines()
    assert len(set(notes)) == 6
    assert notes[0].startswith("High mountain oolong")
