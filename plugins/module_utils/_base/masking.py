"""Making a configuration file's text, a message or a module's option fit to show: printable, and without secrets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

MASK = "********"

_SECRET_WORDS = (
    r"passw(?:or)?d|passphrase|secret|credential|token|[_-](?:pass|pwd?)\b|etcdctl_user"
    r"|(?:api|access|account|certificate|private)[_-]?key|key[_-]data"
)
# These only sound secret. A joiner needs the cluster token, and the others name a file or a method.
_HARMLESS = re.compile(r"(?i)(?:cluster[_-]token|etcd_auth_token|^-*auth-token|file|dir|path|ttl)$")
_VALUE = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\\r?\n|[^\r\n])"""
_NAME = re.compile(r"(?<![\w-])[\w-]+")
_ASSIGNED = re.compile(rf"""(?s)(["']?[ \t]*[=:][ \t]*|["']?\s+value:[ \t]*)(?:[|>][+-]?\s+)?{_VALUE}+""")
_FLAG_VALUE = re.compile(r"""(=|["']?,?[\s\\]+(?:- +)?)(?:"[^"]*"|'[^']*'|[^\s"']+)""")
_URL_USER = re.compile(r"(?<=://)(?:[^\s/@,]{1,256}|[^\s/@:,]{0,256}:(?!\d+[/,])[^\s]{1,256})@")
# As etcdctl and curl take a login. Two numbers are a container's user and group.
_USER_FLAG = re.compile(r"""(?<![\w-])((?:--user[= ]|-u )\s*["']?(?!\d+:\d+\b)[^\s:"']+:)["']?[^\s"']+""")
_PRIVATE_KEY = re.compile(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)")
# etcd logs some requests whole, such as a transaction inside another.
_LOGGED_VALUE = re.compile(r"""(?s)(\b(?:value|Val|PrevValue|password|hashedPassword|simple_token):)\\*".*""")


def is_secret(key: str) -> bool:
    return bool(re.search(_SECRET_WORDS, key, re.IGNORECASE)) and not _HARMLESS.search(key)


def printable(text: str) -> str:
    """`text` with the bytes that are not UTF-8 spelled as escapes, so that it survives JSON."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def without_control_characters(text: str) -> str:
    """The text as one line, which cannot move a terminal's cursor. Tabs stay."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() or one == "\t" else one.encode("unicode_escape").decode() for one in text)


def masked(text: str) -> str:
    """Printable `text` without the values of password-like keys and flags, and without credentials in URLs."""
    text = _PRIVATE_KEY.sub(MASK, text)
    parts = []
    done = 0
    for name in _NAME.finditer(text):
        if name.start() >= done and is_secret(name.group()):
            value = (_FLAG_VALUE if name.group().startswith("-") else _ASSIGNED).match(text, name.end())
            if value:
                parts += [text[done : value.end(1)], MASK]
                done = value.end()
    return without_credentials("".join(parts) + text[done:])


def without_credentials(text: str) -> str:
    """Mask the keys and logins in a sentence. Unlike `masked`, this keeps the text after "password:"."""
    return without_url_logins(_USER_FLAG.sub(rf"\1{MASK}", _PRIVATE_KEY.sub(MASK, text)))


def without_values(line: str) -> str:
    """A line of etcd's log, up to the first value or password in a request. Where that ends is not certain."""
    return _LOGGED_VALUE.sub(rf"\1{MASK}", line)


def without_url_logins(text: str) -> str:
    return printable(_URL_USER.sub(MASK + "@", text))


def masked_value(key: str, value: str) -> str:
    return MASK if is_secret(key) else masked(value)


def masked_option(name: str, value: Any) -> Any:
    """A module's option in any form, also one that was refused, as the journal and the result may show it."""
    if isinstance(value, Mapping):
        return {masked(str(key)): _masked_entry(str(key), item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [masked_option(name, item) for item in value]
    if not isinstance(value, str):
        return value
    if name == "user" and ":" in value:
        # etcdctl takes its login in this form.
        return f"{value.partition(':')[0]}:{MASK}"
    return masked(value)


def _masked_entry(key: str, value: Any) -> Any:
    return MASK if is_secret(key) and value is not None else masked_option(key, value)
