"""Telling a "not found" page by what it says, and the URLs that make a site show its own."""

import re
from urllib.parse import unquote

from webcrawler.web import urls

PROBE_PREFIX = "webcrawler-probe-"
# The same in every crawl, so that a resumed one does not ask twice.
_PROBE_NAME = f"{PROBE_PREFIX}no-such-page"

# In lower case, with one space for each run of punctuation.
_NOT_FOUND = """
    (?:not|n t|cannot|can t) (?:be )?found
    (?:does not|doesn t|no longer) exists?
    no such (?:page|file|product|article)
    nothing (?:was )?found
    nicht gefunden(?: werden)?
    existiert nicht
    (?:introuvable|non trouvée?|n existe (?:pas|plus))
    (?:no|não) (?:encontrad[ao]|existe)
    non trovat[ao]
    niet gevonden
    nie znaleziono(?: strony)?
    nie istnieje
    nenalezena?
    (?:hittades inte|ikke (?:funnet|fundet))
    sivua ei löy(?:dy|tynyt)
    bulunamadı
    не (?:найден|знайден)[аоы]?
    tidak ditemukan
    không tìm thấy(?: trang)?
    غير موجودة?
    .{0,12}見つかりません(?:でした)?
    .{0,8}(?:页面|頁面|网页|網頁)(?:不存在|未找到)
    找不到.{0,4}(?:页面|頁面|网页|網頁)
    찾을 수 없습니다
"""
# A few words may come first. Without one of these, they name what an article is about, as "command" does.
_SUBJECTS = frozenset(
    """page pages url link address file resource document content article post story topic entry item product
    category listing video image profile user object results looking requested
    seite datei inhalt artikel beitrag produkt fichier contenu produit ressource página pagina archivo arquivo
    contenido conteúdo artículo artigo producto produto recurso contenuto articolo prodotto bestand
    strona strony stránka sidan siden side sayfa halaman trang
    страница сторінка сторінку файл товар статья запись الصفحة صفحة 페이지를""".split()  # noqa: SIM905
)
_APOLOGIES = frozenset(
    """404 error http oops whoops sorry it this that we could can was is looks like
    fehler leider erreur désolé errore erro fout ошибка""".split()  # noqa: SIM905
)
_PHRASE = "|".join(map(str.strip, _NOT_FOUND.strip().splitlines()))
_CODE = r"(?:(?:http|error|erreur|errore|erro|fehler|fout|ошибка) )?404(?: error)?"
_SAYS_NOT_FOUND = re.compile(rf"{_CODE}|(?P<lead>(?:\w+ ){{0,7}}?)(?:{_PHRASE})(?: {_CODE})?")
_TITLE_PARTS = re.compile(r"\s[-–—·•»]\s|[|｜]|::")
_WORD = re.compile(r"\w+")
_LONGEST_HEADING = 200


def probe_url(folder: str) -> str:
    """A URL in `folder`, which ends in a slash, that cannot exist."""
    return folder + _PROBE_NAME


def is_probe(url: str) -> bool:
    return url.endswith(_PROBE_NAME)


def says_not_found(heading: str) -> bool:
    """Whether a title or heading, apart from the site's name, says that the page is missing and no more."""
    parts = _TITLE_PARTS.split(heading[:_LONGEST_HEADING].lower())
    matches = (_SAYS_NOT_FOUND.fullmatch(" ".join(_WORD.findall(part))) for part in parts)
    leads = (set((match["lead"] or "").split()) for match in matches if match)
    return any(lead <= _APOLOGIES or lead & _SUBJECTS for lead in leads)


def plain_words(text: str) -> list[str]:
    """In lower case, without punctuation, and without numbers, which may be the time or a request's id."""
    return [word for word in _WORD.findall(text.lower()) if word.isalpha()]


def echoed_words(url: str) -> set[str]:
    """The words that a page may have only because it repeats the address that it was asked for."""
    target = urls.target(url)
    return set(plain_words(f"{target} {unquote(target)}"))
