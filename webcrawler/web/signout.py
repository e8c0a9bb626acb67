"""Recognising the links that would end a signed-in session."""

import re
from urllib.parse import unquote_plus

from webcrawler.web import urls

_SIGN_OUT = re.compile(
    r"""(?:log|sign)(?:out|off)(?!line|let|put|age|door|reach|look|fit|side|ice|er)
    | (?:(?<![a-z])|(?-i:(?<=[a-z])(?=[LS])))(?:log|sign)(?:\W|_){1,3}(?:me[\W_])?(?:out|off)(?![a-z])
    | (?<![a-z])(?:end|destroy|kill)[\W_]?session | sessions?[\W_](?:end|destroy)(?![a-z])
    | (?<![a-z])(?:disconnect|deauth(?:enticate)?)(?![a-z])
    | abmeld(?:en|ung) | ausloggen | d[eé]connexion | d[eé]connecter | cerrar[\W_]?sesi[oó]n
    | uitloggen | afmelden | wyloguj | logga[\W_]?ut | ログアウト | 로그아웃 | 退出登录 | 登出""",
    re.IGNORECASE | re.VERBOSE,
)
# Everyday words, which mean it only as the whole label.
_WHOLE_LABELS = frozenset({"sair", "salir", "esci", "выйти", "выход", "退出", "注销"})
# A longer label is a headline that mentions signing out.
_LONGEST_LABEL = 60


def is_signout_url(url: str) -> bool:
    return _SIGN_OUT.search(unquote_plus(urls.target(url) + urls.route(url))) is not None


def is_signout_label(label: str) -> bool:
    label = " ".join(label.split())
    return len(label) <= _LONGEST_LABEL and (label.lower() in _WHOLE_LABELS or bool(_SIGN_OUT.search(label)))
