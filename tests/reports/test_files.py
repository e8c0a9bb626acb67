import os
import stat

import pytest

from webcrawler.errors import CrawlError
from webcrawler.reports.files import write_atomically


def test_a_failure_half_way_leaves_the_old_file_and_nothing_else(tmp_path):
    def failing():
        yield b"new"
        raise OSError(28, "No space left on device")

    path = tmp_path / "pages.csv"
    path.write_bytes(b"old")
    with pytest.raises(CrawlError, match=r"Cannot write .*pages\.csv: No space left"):
        write_atomically(path, failing())
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"pages.csv": b"old"}


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    write_atomically(link, [b"new"])
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, [b"one ", b"two"])
        assert reader.read() == b"one two"
    assert pipe.is_fifo()


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(CrawlError, match="Is a directory"):
        write_atomically(tmp_path, [b""])
