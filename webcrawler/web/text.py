"""A page's visible text, in the blocks within which a browser's Find matches."""

import turbohtml
from frostwork import detect_encoding
from w3lib.encoding import html_to_unicode

from webcrawler.web import media
from webcrawler.web.document import Document

# Elements that start a new run of text: HTML's block, table and replaced elements. All others are inline.
BLOCK_TAGS = frozenset(
    """address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html input legend li listing main menu
    nav ol optgroup option p plaintext pre rt search section select summary svg table tbody td text textarea
    tfoot th thead tr ul xmp""".split()  # noqa: SIM905
)
# The commonest come first, which spares most elements the long list.
_INLINE = f"a, span, code, b, i, em, strong, :not(div, li, p, td, {', '.join(sorted(BLOCK_TAGS))})"
_HIDDEN_TAGS = """head title script style noscript template iframe noembed noframes datalist rp audio video
    canvas desc metadata annotation""".split()  # noqa: SIM905
# A page that hides its whole body shows it again by script, so only parts count as hidden.
_HIDDEN_BY_ATTRIBUTES = (
    "dialog:not([open]), "
    "[hidden]:not(html, body, [hidden='until-found' i]), "
    "[style]:is([style*='display:none' i], [style*='display: none' i], "
    "[style*='visibility:hidden' i], [style*='visibility: hidden' i]):not(html, body)"
)
HIDDEN = ", ".join([*_HIDDEN_TAGS, _HIDDEN_BY_ATTRIBUTES])


def hidden_elements(root: turbohtml.Element) -> set[turbohtml.Element]:
    """What `HIDDEN` selects, in half the time."""
    return {*root.iter_elements(_HIDDEN_TAGS), *root.select(_HIDDEN_BY_ATTRIBUTES)}


def visible_text(tree: turbohtml.Document) -> str:
    """One line for each block, with runs of white space as one space. This takes `tree` apart."""
    if (root := tree.root) is None:
        return ""
    root.remove(HIDDEN)
    for comment in root.xpath_iter("//comment() | //processing-instruction()"):
        assert isinstance(comment, turbohtml.Node)
        comment.extract()
    for element in list(root.iter_elements(("br", "rt"))):
        if element.tag == "br":
            element.replace_with(turbohtml.Text(" "))
        else:  # a reading aid stands above its word, and does not part it
            root.append(element.extract())
    # With inline elements unwrapped and neighbours merged, each text node that is left is one block's run.
    root.strip_tags(_INLINE).normalize()
    return "\n".join([" ".join(run.split()) for run in root.stripped_strings])


def decode_plain(body: bytes, content_type: str) -> str:
    """A plain-text body as a browser decodes it."""
    # Markup that the text quotes, such as `<meta charset>`, declares nothing.
    encoding = detect_encoding(body.replace(b"<", b"="), media.parse_content_type(content_type)[1])
    return html_to_unicode(f"text/plain; charset={encoding}", body)[1]


def page_text(url: str, body: bytes, content_type: str) -> str:
    """The visible text of an HTML or plain-text body."""
    if media.media_type(content_type, body) in media.HTML_TYPES:
        return visible_text(Document(url, body, content_type).tree)
    return " ".join(decode_plain(body, content_type).split())
