"""Is this page evidently built by scripts? It is where it has next to no content, and a place for some."""

import re
from dataclasses import dataclass, field
from itertools import accumulate, islice

import turbohtml
from turbohtml import DocumentFragment, Element, Text

# This many characters outside the header, footer and navigation are content, whatever scripts may add.
_ENOUGH_TEXT = 200
_LONGEST_PLACEHOLDER = 120
_DEEPEST = 100

_SCRIPTS = "script:is(:not([type]), [type=''], [type=module i], [type*=script i], [type$=babel i])"
_UNSEEN_TAGS = frozenset(
    {"script", "style", "noscript", "template", "link", "meta", "title", "svg", "dialog"}
)
_SURROUNDING_TAGS = frozenset({"header", "footer", "nav", "aside"})
_SURROUNDING_NAME = re.compile(
    r"(?<!\S)(?:(?:site|page|main|top)[-_]?)?(?:header|footer|nav|navbar|navigation|menu|sidebar|banner|"
    r"contentinfo|cookies?(?:[-_]\w+)?|consent(?:[-_]\w+)?|skip[-_]\S+)(?!\S)"
)
_MEDIA_TAGS = frozenset(
    {"img", "iframe", "frame", "video", "audio", "object", "embed", "input", "a", "canvas"}
)
_CONTAINER_TAGS = frozenset({"div", "main", "section", "article", "ul", "ol", "tbody"})

_PROSE_TAGS = ("main", "article", "section", "p", "pre", "dl", "table")
_NOT_CONTENT_TAGS = ("script", "style", "noscript", "footer")
_MAYBE_NOT_CONTENT = "header, footer, nav, aside, noscript, dialog, [hidden], " + ", ".join(
    f"[{attribute}*={name} i]" for attribute in ("id", "class") for name in ("footer", "cookie", "consent")
)
_GLANCES = 8

# Where the frameworks mount by default.
_MOUNT_ID = re.compile(
    r"(?:(?:react|vue|ng|main|my|q)[-_]?)?(?:app|root|application)(?:[-_]?(?:root|container|mount))?"
    r"|__next|__nuxt|___gatsby|__docusaurus|svelte|elm|mount|swagger-ui|redoc(?:-container)?"
)
_MOUNT_TAG = re.compile(
    r"(?:.+-)?(?:app|root)|app-(?:shell|main)|(?:router|ng|ui)-(?:view|outlet)|redoc|rapi-doc"
)
_MOUNT_ATTRIBUTES = frozenset({"data-reactroot", "data-ng-view", "ng-view", "ui-view", "data-page"})
_TEMPLATE_ATTRIBUTES = "[ng-app], [data-ng-app], [v-cloak], [v-for], [ng-repeat], #app"

_WAITING_NAME = re.compile(r"spinner|loader|loading|skeleton|splash|progressbar")
_WAITING_TEXT = re.compile(
    r"\W*(?:\w+ ){0,3}(?:loading|please wait|one moment|initiali[sz]ing|starting|redirecting|"
    r"wird geladen|lädt|laden|chargement|cargando|carregando|caricamento|загрузка)\b(?:\W+\w+){0,4}\W*"
    r"|.*(?:加载中|載入中|読み込み中|로딩).*"
    r"|.*(?:(?:enable|requires?|needs?|without|turn on) javascript|javascript (?:is|must be) \w+).*",
    re.IGNORECASE,
)
_WRITES_MARKUP = re.compile(r"innerHTML|append|insertAdjacent|replaceChildren|\.html\(|render\(|mount\(")
_WRITES_NOTHING = re.compile(r"""innerHTML\s*\+?=\s*(['"`])(?:\s|</?\w+\s?/?>)*\1(?!\s*\+)""")
# A script that reads the page or waits for its reader adds no content of its own, unless it loads some.
_DECORATES = re.compile(
    r"getElementsByTagName|querySelectorAll|childNodes|\.value\b|new Date"
    r"|(?:\bon|['\".])(?:click|submit|change|input|key(?:up|down))\b"
)
_LOADS_DATA = re.compile(r"fetch\(|XMLHttpRequest|ajax|getJSON|axios|import\(|JSON\.parse|\[\s*[{'\"]")
# Boxes that go with a page's content, and are not it.
_ACCESSORY_ID = re.compile(
    r"(?:^|[-_])(?:(?:foot|end|side)notes?|toc|search|breadcrumbs?|comments|disqus|share|ads?|advert|"
    r"modal|toast|tooltip|clock|year|copyright)(?:$|[-_])",
    re.IGNORECASE,
)
_HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


def is_shell(tree: turbohtml.Document) -> bool:
    if not tree.find_all("script") or _plainly_has_content(tree):
        return False
    if not (body := tree.find("body")):
        return False
    survey = _Survey()
    try:
        content = survey.measure(body)
    except _HasContentError:
        return False
    if content and not (survey.has_empty_mount or survey.gaps or survey.has_placeholders):
        return False
    if not (scripts := tree.select(_SCRIPTS)):
        return False
    if survey.has_empty_mount or (survey.has_placeholders and tree.select_one(_TEMPLATE_ATTRIBUTES)):
        return True
    if not content:
        return bool(survey.gaps or survey.is_waiting or not survey.has_surroundings)
    # Beside a little content, an empty element needs more to speak for it.
    is_bare = content == survey.heading_content
    writers = "".join(
        source
        for source in (_WRITES_NOTHING.sub("", script.text) for script in scripts)
        if _WRITES_MARKUP.search(source)
        and (is_bare or _LOADS_DATA.search(source) or not _DECORATES.search(source))
    )
    return survey.has_waiting_gap or any(
        name and not _ACCESSORY_ID.search(name) and _is_named(name, writers) for name in survey.gaps
    )


def _plainly_has_content(tree: turbohtml.Document) -> bool:
    """A short cut for most ordinary pages, at a fraction of the survey's cost."""
    for element in islice(tree.iter_elements(_PROSE_TAGS), _GLANCES):
        if (
            any(length >= _ENOUGH_TEXT for length in accumulate(map(len, element.stripped_strings)))
            and not next(element.iter_elements(_NOT_CONTENT_TAGS), None)
            and not element.closest(_MAYBE_NOT_CONTENT)
        ):
            return True
    return False


def _is_named(element_id: str, script: str) -> bool:
    return re.search(rf"""['"#]{re.escape(element_id)}['"]|\b{re.escape(element_id)}\.""", script) is not None


class _HasContentError(Exception):
    """Ends the survey at once, which for an ordinary page is after a few elements."""


@dataclass(slots=True)
class _Survey:
    characters: int = 0
    heading_content: int = 0
    gaps: list[str] = field(default_factory=list)  # the ids of empty elements that a script could fill
    has_empty_mount: bool = False
    has_waiting_gap: bool = False
    has_placeholders: bool = False  # `{{ name }}`
    has_surroundings: bool = False
    waits: int = 0  # spinners, and words such as "Loading"

    @property
    def is_waiting(self) -> bool:
        return self.waits > 0

    def measure(self, element: Element | DocumentFragment, depth: int = 0) -> int:
        """How much content `element` has, in characters. A picture, link or frame counts as one."""
        if depth > _DEEPEST:
            raise _HasContentError
        content = 0
        for child in element.children:
            if isinstance(child, Text):
                content += self._measure_text(child.text)
            elif isinstance(child, Element) and child.tag not in _UNSEEN_TAGS:
                content += self._measure_child(child, depth + 1)
            elif isinstance(child, DocumentFragment):  # a shadow root
                content += self.measure(child, depth + 1)
        return content

    def _measure_text(self, text: str) -> int:
        if not (text := text.strip()):
            return 0
        if len(text) <= _LONGEST_PLACEHOLDER and _WAITING_TEXT.fullmatch(text):
            self.waits += 1
            return 0
        self.has_placeholders |= "{{" in text
        self.characters += len(text)
        if self.characters >= _ENOUGH_TEXT:
            raise _HasContentError
        return len(text)

    def _measure_child(self, element: Element, depth: int) -> int:
        tag, attributes = element.tag, element.attrs
        element_id = names = ""
        if attributes:
            if "hidden" in attributes:
                return 0
            element_id = element.attr("id") or ""
            names = f"{element_id} {element.attr('class') or ''} {element.attr('role') or ''}".lower()
        if tag in _SURROUNDING_TAGS or _SURROUNDING_NAME.search(names):
            self.has_surroundings = True
            return 0

        waits, characters = self.waits, self.characters
        content = self.measure(element, depth)
        if content <= _LONGEST_PLACEHOLDER and _WAITING_NAME.search(names):
            self.waits, self.characters, content = self.waits + 1, characters, 0
        elif tag in _MEDIA_TAGS:
            return content or 1
        elif tag in _HEADING_TAGS:
            self.heading_content += content
        is_mount = _MOUNT_ID.fullmatch(element_id.lower()) or _MOUNT_TAG.fullmatch(tag)
        if not content and (is_mount or not _MOUNT_ATTRIBUTES.isdisjoint(attributes)):
            self.has_empty_mount = True
        elif not content and ("-" in tag or tag == "main" or (element_id and tag in _CONTAINER_TAGS)):
            self.gaps.append(element_id)
            self.has_waiting_gap |= self.waits > waits and not _WAITING_NAME.search(names)
        return content
