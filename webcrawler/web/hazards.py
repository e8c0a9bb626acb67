"""Recognising the links that a signed-in crawl must leave alone: those that sign out or change something.

A URL or a label counts where it reads as a command, such as `/posts/7/delete`, and not where it only
mentions one, as `/help/how-to-delete-a-post` does.
"""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote

from webcrawler.web import urls
from webcrawler.web.static import is_static

if TYPE_CHECKING:  # the crawl's own process judges only URLs, and starts sooner without the parser
    from turbohtml import Element


class Hazard(Enum):
    SIGNOUT = "signout"
    UNSAFE = "unsafe"
    # A script sends this link by POST or DELETE. Its URL is often a record's own page, as in Rails,
    # so a plain link to the same URL may still be followed.
    UNSAFE_METHOD = "unsafe_method"


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These patterns read the words of `_words`, joined by spaces.
_SIGN_OUT = re.compile(
    r"\b(?:do|user|wp|sso|admin)?(?:log ?(?:me )?(?:out|off)|sign ?(?:me )?out)"
    r"(?:user|all|action|servlet|page)?\b"
    r"|\b(?:(?:end|destroy|kill) ?session|sessions? (?:end|destroy)|abmeld(?:en|ung)|ausloggen|uitloggen"
    r"|afmelden|d[eé]connexion|d[eé]connecter|cerrar ?sesi[oó]n|wyloguj|logga ?ut)\b"
    r"|ログアウト|로그아웃|退出登录|登出"
)
# These have everyday meanings too, so they count only with nothing but `_FILLERS` beside them.
_MAYBE_SIGN_OUT = re.compile(r"\b(?:sign ?off|disconnect|deauth(?:enticate)?)\b")
_SIGN_OUT_LABELS = _set("sair salir esci выйти выход 退出 注销")
_FILLERS = _set("""do me my se sich się user users account customer member admin session sso saml oidc auth
    all now here action page servlet handler controller confirm global single everywhere ajax special""")

# Verbs that change something wherever they stand as a command.
_DESTRUCTIVE = _set("""delete del remove destroy erase purge wipe unsubscribe revoke deactivate unpublish
    unfollow unfriend unlike unban unblock uninstall upvote downvote unsub optout unwatch unpin unstar
    undelete unarchive
    löschen loeschen entfernen abbestellen supprimer eliminar borrar excluir elimina verwijderen usuń
    удалить 删除 削除 삭제""")
# Verbs that also name pages, such as `/subscribe`. They count only with something to act on.
_CHANGING = _set("""cancel disable enable activate approve unapprove reject accept decline publish restore
    untrash reset clear empty flush toggle subscribe follow like vote ban suspend close reopen unlock mute
    unmute dismiss leave resend duplicate restart reboot terminate refund rollback revert discard""")
# Verbs that are also nouns, so that `/archive/7` is a page where `/posts/7/archive` is not.
_CHANGING_OR_NOUN = _set("""archive trash spam block lock star flag pin hide watch favorite favourite join
    complete done resolve send resubmit void clone promote demote impersonate regenerate rotate retry stop
    kill shutdown drop truncate""")
_VERBS = _DESTRUCTIVE | _CHANGING | _CHANGING_OR_NOUN
_OBJECTS = _set("""account user member profile post comment item entry record row file message order booking
    subscription membership plan invitation invite request cart basket cache session token key plugin
    group team project all selected this""")
_PHRASE = re.compile(
    r"mark (?:\w+ ){0,3}(?:read|unread|done|spam|complete)|add ?to ?(?:cart|basket|wishlist)"
    r"|opt out|read all|move (?:up|down)"
)

_PROSE = _set("a an the how why what when we you your i is are it and or in on for with without about vs not")
_ARTICLE_FOLDER = re.compile(
    r"/(?:blogs?|news|help|hc|support|docs?|documentation|manual|reference|guides?|tutorials?|faqs?|kb|wiki"
    r"|articles?|questions|glossary|tags?|category)/",
    re.IGNORECASE,
)
_STATIC_PAGES = (".html", ".htm")
_ACTION_PARAMETERS = _set("action act a do op operation cmd command task mode method func function event")
# Their values are what someone searched for, or where to go afterwards.
_TEXT_PARAMETER = re.compile(
    r"[qs]|query|search.*|terms?|keywords?|tags?|next|(?:return|redirect).*|from|ref"
)
_NONCE_PARAMETER = re.compile(
    r".*(?:nonce|csrf|xsrf).*|(?:authenticity|atl|form|)_token|sesskey|sectok|form_key"
)
# The link in an e-mail, which works once.
_ONE_TIME_PATH = re.compile(
    r"/(?:confirm|verify|activate|accept|reset)[\w-]*/(?=[\w-]*\d)(?:\w{16,}|[0-9a-f-]{36})/?$", re.IGNORECASE
)
_RANDOM = re.compile(r"(?=.*\d)[\w+/=.~ -]{10,}")
_ID = re.compile(r"(?!(?:19|20)\d\d$)\d+|(?=.*\d)[0-9a-f-]{8,}", re.IGNORECASE)
_ID_PARAMETER = re.compile(r"(?:.*[_-]|[a-z]?)id|(?-i:.*[a-z]I[dD])", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|x?html?|json|png|gif)$", re.I)
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_SENDS = ", ".join(
    f"[{prefix}hx-{method}]" for prefix in ("", "data-") for method in ("post", "put", "patch", "delete")
)
_ASKS_FIRST = "[data-confirm], [data-turbo-confirm], [hx-confirm], [onclick*='confirm(' i]"
_MARKED = ", ".join([_SENDS, _ASKS_FIRST, *(f"[{name}]" for name in _METHOD_ATTRIBUTES)])
_LONGEST_LABEL = 60


def url_hazard(url: str, *, is_page: bool = False) -> Hazard | None:
    """What a request for `url` would do, going by the URL alone. `is_page` overrules its extension."""
    path, _, query = (urls.target(url) + urls.route(url).replace("#", "/")).partition("?")
    if not is_page and path.endswith((".js", ".mjs", ".css")):  # an app's code is named after its buttons
        return None
    segments = [_EXTENSION.sub("", unquote(each).partition(";")[0]) for each in path.split("/") if each]
    parameters = parse_qsl(query, keep_blank_values=True)
    in_articles = _ARTICLE_FOLDER.search(path) is not None
    named = [
        part
        for name, value in parameters
        if not _TEXT_PARAMETER.fullmatch(name.lower())
        for part in (name, *value.split("/"))
    ]
    if any(_signs_out(name, in_articles) for name in (*segments, *named, " ".join(segments[-2:]))):
        return Hazard.SIGNOUT
    if not is_page and is_static(url):  # an icon such as `delete.png`, or a download with a token
        return None
    has_id = any(_ID_PARAMETER.fullmatch(name) for name, _ in parameters)
    in_articles |= not query and path.endswith(_STATIC_PAGES)
    is_unsafe = _path_changes(segments, has_id, in_articles) or any(
        _parameter_changes(name, value) for name, value in parameters
    )
    return Hazard.UNSAFE if is_unsafe or _ONE_TIME_PATH.search(path) else None


def link_hazard(link: "Element", labels: Iterable[str]) -> Hazard | None:
    """What following a link would do, going by its labels and attributes. `url_hazard` judges its URL."""
    href = link.attr("href") or ""
    if href.startswith("#"):  # a script's button, or a place in this page
        return None
    said = [
        hazard
        for label in labels
        if len(label) <= _LONGEST_LABEL and (hazard := _label_hazard(label)) and not _is_title(label, href)
    ]
    if Hazard.SIGNOUT in said:
        return Hazard.SIGNOUT
    if not (said or link.matches(_MARKED)):
        return None
    methods = {(link.attr(name) or "get").lower() for name in _METHOD_ATTRIBUTES}
    if methods != {"get"} or link.matches(_SENDS):
        return Hazard.UNSAFE_METHOD
    return Hazard.UNSAFE if said or link.matches(_ASKS_FIRST) else None


@lru_cache(maxsize=10_000)
def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_CAMEL_HUMP.sub(" ", text).lower()))


def _around(pattern: re.Pattern[str], text: str) -> tuple[list[str], list[str]] | None:
    """The words before and after the pattern's match in `text`, but for fillers."""
    if not (match := pattern.search(" ".join(_words(text)))):
        return None
    before, after = match.string[: match.start()].split(), match.string[match.end() :].split()
    return [word for word in before if word not in _FILLERS], [word for word in after if word not in _FILLERS]


@lru_cache(maxsize=10_000)
def _signs_out(name: str, in_articles: bool) -> bool:
    """Whether a path segment, or a parameter's name or value, is a command to sign out."""
    if not (around := _around(_SIGN_OUT, name)):
        return _around(_MAYBE_SIGN_OUT, name) == ([], [])
    before, after = around
    if not (before or after):
        return True
    if in_articles or " " in name or _PROSE.intersection(before + after):
        return False
    # `j_spring_security_logout` is a program's name, and hyphens make an article's.
    return "-" not in name or (len(before) == 1 and not after)


def _path_changes(segments: list[str], has_id: bool, in_articles: bool) -> bool:
    for before, segment, after in zip(["", *segments], segments, [*segments[1:], ""], strict=False):
        words = _words(segment)
        if _PHRASE.fullmatch(" ".join(words)) and not in_articles:
            return True
        if words == ("add",) and before in ("cart", "basket", "wishlist"):
            return True
        if not (command := _command(words)):
            continue
        verb, objects = command
        follows_id = bool(_ID.fullmatch(before))
        has_target = has_id or follows_id or bool(_ID.fullmatch(after))
        is_known = all(word.removesuffix("s") in _OBJECTS | _FILLERS for word in objects)
        if in_articles:
            changes = has_target and "-" not in segment and (verb not in _CHANGING_OR_NOUN or follows_id)
        elif verb in _DESTRUCTIVE:
            is_word = verb == "del" and not has_target  # Spanish and Italian
            is_slug = "-" in segment and not (verb in ("delete", "unsubscribe") and len(objects) == 1)
            changes = not is_word and (is_known or has_id or not is_slug)
        elif verb in _CHANGING:
            has_object = bool(objects) or (before.lower() in _OBJECTS and not after)
            changes = is_known and (has_target or has_object)
        else:
            changes = follows_id and not objects and not after
        if changes:
            return True
    return False


def _command(words: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    """The verb and its objects, where a few words start or end with a verb and are no sentence."""
    if not 0 < len(words) <= 3 or _PROSE.intersection(words):
        return None
    if words[0] in _VERBS:
        return words[0], words[1:]
    if words[-1] in _VERBS:
        return words[-1], words[:-1]
    joined = re.fullmatch(r"(?:do)?(delete|remove)(\w*)", words[0])  # `deleteuser.php`
    return (joined[1], words[1:]) if joined and joined[2] in {"", *_OBJECTS} else None


def _parameter_changes(name: str, value: str) -> bool:
    key = name.lower()
    if value and (_NONCE_PARAMETER.fullmatch(key) or (key in ("token", "otp") and _RANDOM.fullmatch(value))):
        return True
    if key == "_method":
        return value.lower() not in ("", "get")
    if key in _ACTION_PARAMETERS or key.endswith("action"):
        words = _words(value)
        if key == "mode" and _CHANGING_OR_NOUN.issuperset(words):  # a view, such as the archive
            return False
        return bool(_command(words) or _PHRASE.fullmatch(" ".join(words)))
    if key in ("route", "r", "page", "p", "controller"):  # the path, in a site with one script
        return _path_changes(value.split("/"), has_id=False, in_articles=False)
    words = _words(name)
    if _PHRASE.fullmatch(" ".join(words)):
        return True
    if not (command := _command(words)) or value.lower() in ("0", "false", "no") or "filter" in key:
        return False
    verb, objects = command
    is_an_id = value != "1" and bool(_ID.fullmatch(value))  # 1 is as likely to be a switch
    return verb in _DESTRUCTIVE or (verb in _CHANGING and is_an_id and _OBJECTS.issuperset(objects))


@lru_cache(maxsize=10_000)
def _label_hazard(label: str) -> Hazard | None:
    if label.lower() in _SIGN_OUT_LABELS or _says_sign_out(label):
        return Hazard.SIGNOUT
    words = _words(label)
    if _PHRASE.fullmatch(" ".join(words)) or words == ("move", "to", "trash"):
        return Hazard.UNSAFE
    if not words or len(words) > 5 or label.endswith(("?", ")")) or {"filter", "filters"} & set(words):
        return None
    verb, objects = words[0], [word for word in words[1:] if word not in ("my", "your", "the")]
    is_known = all(word.removesuffix("s") in _OBJECTS for word in objects)
    if verb in _DESTRUCTIVE and verb != "del":
        changes = is_known or (len(objects) <= 3 and _PROSE.isdisjoint(objects))
    elif objects:  # "Clear all" and "Reset all" are about a list's filters
        changes = verb in _CHANGING and is_known and objects != ["all"]
    else:  # a lone "Cancel" or "Close" leads back to a page
        changes = verb in ("approve", "reject", "publish", "disable", "enable", "activate", "ban", "suspend")
    return Hazard.UNSAFE if changes else None


def _says_sign_out(label: str) -> bool:
    # A user's name stands in brackets, in a clause of its own, or in an address.
    clauses = re.split(r"[?,:|()\[\]·–—]|\S+[@_]\S+|(?i:\b(?:click|tap) (?:here )?to\b)", label)
    for clause in clauses:
        if around := _around(_SIGN_OUT, clause):
            before, after = around
            is_for_someone = after[:1] in (["of"], ["from"], ["as"]) or len(after) <= 1
            names = [word for word in clause.split() if word.lower() in before + after]
            if _PROSE.isdisjoint(before) and "to" not in before and len(before) <= 2:
                return (is_for_someone and not before) or (len(names) <= 2 and all(map(str.istitle, names)))
        elif _around(_MAYBE_SIGN_OUT, clause) == ([], []):
            return True
    return False


def _is_title(label: str, href: str) -> bool:
    """Whether a label is the heading of what it links to: of an article, or of an entry in a manual."""
    address, _, fragment = href.partition("#")
    path = unquote(address.partition("?")[0]).rstrip("/")
    words, slug = _words(label), _words(_EXTENSION.sub("", path.rpartition("/")[2]))
    in_articles = _ARTICLE_FOLDER.search(f"/{path}") is not None
    if words == slug and (len(words) > 1 or in_articles):
        return True
    if "?" in address:
        return False
    is_a_place = bool(fragment) and not fragment.startswith(("/", "!"))
    if _label_hazard(label) is Hazard.SIGNOUT:
        return is_a_place and _around(_SIGN_OUT, fragment) is not None
    return is_a_place or path.endswith(_STATIC_PAGES) or (len(words) > 1 and in_articles)
