"""What a worker must share with the coordinator, for both to make the same of a page."""

from collections.abc import Iterator
from hashlib import sha256
from importlib import metadata, resources
from importlib.resources.abc import Traversable


def _sources(folder: Traversable) -> Iterator[bytes]:
    for each in sorted(folder.iterdir(), key=lambda each: each.name):
        if each.is_dir():
            yield from _sources(each)
        elif each.name.endswith((".py", ".js")):
            yield each.read_bytes()


def _version() -> str:
    try:
        return metadata.version("webcrawler")
    except metadata.PackageNotFoundError:  # it runs from a clone
        return "unreleased"


# Two checkouts may differ under one version number. It is taken once, since a worker outlives an upgrade.
_RELEASE = f"{_version()}+{sha256(b''.join(_sources(resources.files('webcrawler')))).hexdigest()[:8]}"


def release() -> str:
    return _RELEASE
