"""The sites that a suite can be given by name."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks import BenchmarkError
from benchmarks.generated import small_site
from benchmarks.nginx import Site

DOCS = Path("/usr/share/doc")
# Without `core` and the source listings, Rust's 32,000 pages come down to a few thousand.
RUST_PART = "location ~ ^/(core|src)/ { return 404; }"


class Manual(NamedTuple):
    title: str
    package: str
    root: Path
    directives: str = ""


MANUALS = {
    "jdk": Manual("JDK manual", "openjdk-17-doc", DOCS / "openjdk-17-doc/api"),
    "postgresql": Manual("PostgreSQL manual", "postgresql-doc-15", DOCS / "postgresql-doc-15/html"),
    "python": Manual("Python manual", "python3.11-doc", DOCS / "python3.11/html"),
    "linux": Manual("Linux manual", "linux-doc", DOCS / "linux-doc/html"),
    "rust": Manual("Rust manuals", "rust-doc", DOCS / "rust-doc/html", RUST_PART),
}
SITE_NAMES = ("one-page", "small", *MANUALS)


def load_sites(names: list[str], small_pages: int) -> list[Site]:
    manuals = [MANUALS[name] for name in names if name in MANUALS]
    if missing := [manual.package for manual in manuals if not manual.root.is_dir()]:
        raise BenchmarkError(f"Some sites are missing. On Debian: sudo apt install {' '.join(missing)}")
    return [_warmed(_site(name, small_pages)) for name in names]


def _site(name: str, small_pages: int) -> Site:
    if name not in MANUALS:
        return small_site(small_pages if name == "small" else 1)
    manual = MANUALS[name]
    return Site(manual.title, manual.root, directives=manual.directives, links_to_internet=True)


def _warmed(site: Site) -> Site:
    """Read the pages once, so that the first crawler does not wait for the disk."""
    for page in site.root.rglob("*.html"):
        page.read_bytes()
    return site


def words_of(site: Site, count: int) -> list[str]:
    """A seeded choice of words that stand in the site's text."""
    chance = random.Random(1)
    pages = sorted(site.root.rglob("*.html"))
    chance.shuffle(pages)
    words: set[str] = set()
    while pages and len(words) < 2 * count:
        text = re.sub(r"<[^>]*>", " ", pages.pop().read_text(errors="replace"))
        words.update(re.findall(r"\b[a-z]{6,}\b", text))
    return chance.sample(sorted(words), min(count, len(words)))
