"""Failures that are this machine's, and say nothing of the site."""

import errno
import os

from webcrawler.errors import ErrorCode, FetchError

_LACKING = {
    errno.EMFILE: "this process has run out of file descriptors (see ulimit -n)",
    errno.ENFILE: "this machine has run out of file descriptors",
    errno.ENOMEM: "this machine has run out of memory",
    errno.ENOBUFS: "this machine has run out of memory for connections",
    errno.ENOSPC: "this machine has run out of disk space",
    errno.ENETDOWN: "this machine has no network",
}


def check_descriptors() -> None:
    """Raise OSError where none are left. Libraries then fail in other words, such as "unknown host"."""
    for descriptor in os.pipe():
        os.close(descriptor)


def shortage(error: BaseException | int) -> FetchError | None:
    """For an exception or the system's error number; None where that shows no shortage."""
    number = error.errno if isinstance(error, OSError) else error if isinstance(error, int) else None
    number = errno.ENOMEM if isinstance(error, MemoryError) else number
    return FetchError(ErrorCode.SHORTAGE, _LACKING[number]) if number in _LACKING else None
