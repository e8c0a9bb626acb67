"""The words for signing in. They stand apart from `sign_in`, whose HTML parser is slow to import."""

import re

SIGN_IN = r"(?:log|sign)[ _-]?[io]n|anmeld(?:en|ung)|connexion|inloggen|iniciar[ _-]sesi[oó]n|ログイン|登录"


def may_prompt(body: bytes) -> bool:
    """Whether a page may have a password field or a link to a sign-in page."""
    return re.search(f"password|{SIGN_IN}", body.decode(errors="replace"), re.IGNORECASE) is not None
