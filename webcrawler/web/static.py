"""Which links lead to files rather than pages, going by their extension."""

import re

from webcrawler.web import urls

_IMAGES = "apng avif bmp cur eps gif heic ico jfif jpeg jpg jxl png psd svg svgz tif tiff webp"
_SOUND = "aac aiff flac m4a mid mp3 oga ogg opus wav wma"
_VIDEO = "3gp avi flv m4v mkv mov mp4 mpeg mpg ogv swf webm wmv"
_DOCUMENTS = "doc docx epub mobi odg odp ods odt pdf pps ppt pptx ps rtf xls xlsm xlsx"
_ARCHIVES = "7z bz2 gz rar tar tgz xz zip zst"
_PROGRAMS = "apk bin deb dll dmg exe iso jar msi rpm wasm whl"
_PAGE_PARTS = "css eot js mjs otf ttf webmanifest woff woff2"

_EXTENSIONS = frozenset(
    f"{_IMAGES} {_SOUND} {_VIDEO} {_DOCUMENTS} {_ARCHIVES} {_PROGRAMS} {_PAGE_PARTS}".split()
)
_NAMESPACE = re.compile(r".*?(?::|%3A)", re.IGNORECASE)


def is_static(url: str) -> bool:
    return _extension(url) in _EXTENSIONS


def is_image(url: str) -> bool:
    return _extension(url) in _IMAGES.split()


def _extension(url: str) -> str:
    return urls.target(url).partition("?")[0].rpartition(".")[2].lower()


def folder(url: str) -> str:
    """A pattern for the links in which the extension means what it does in this one: `/wiki/File:*.jpg`."""
    path, _, name = url.partition("?")[0].rpartition("/")
    namespace = _NAMESPACE.match(name)
    return f"{path}/{namespace[0] if namespace else ''}*.{name.rpartition('.')[2].lower()}"


def section(url: str) -> str:
    """The same for all folders that lie equally deep below one top folder: `/uploads/*/*/*.jpg`."""
    scheme, _, host, *path = folder(url).split("/")
    path[1:-1] = ["*"] * len(path[1:-1])
    return "/".join([scheme, "", host, *path])
