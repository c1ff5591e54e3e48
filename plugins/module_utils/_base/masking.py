"""Making a configuration file's text fit to show: printable, and without its secrets."""

from __future__ import annotations

import re

MASK = "********"

_SECRET_WORDS = r"passw(?:or)?d|secret|credential|token|[_-]pass\b|(?:api|access|certificate)[_-]?key|etcdctl_user"
# These only sound secret. A joiner needs the cluster token, and the others name a file or a method.
_HARMLESS = re.compile(r"(?i)(?:cluster[_-]token|etcd_auth_token|^-*auth-token|file|dir|path|ttl)$")
_VALUE = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\\r?\n|[^\r\n])"""
_NAME = re.compile(r"(?<![\w-])[\w-]+")
_ASSIGNED = re.compile(rf"""(?s)(["']?[ \t]*[=:][ \t]*|["']?\s+value:[ \t]*)(?:[|>][+-]?\s+)?{_VALUE}+""")
_FLAG_VALUE = re.compile(r"""(=|["']?,?[\s\\]+(?:- +)?)(?:"[^"]*"|'[^']*'|[^\s"']+)""")
_URL_USER = re.compile(r"(?<=://)(?:[^\s/@,]{1,256}|[^\s/@:,]{0,256}:(?!\d+[/,])[^\s]{1,256})@")


def is_secret(key: str) -> bool:
    return bool(re.search(_SECRET_WORDS, key, re.IGNORECASE)) and not _HARMLESS.search(key)


def printable(text: str) -> str:
    """`text` with the bytes that are not UTF-8 spelled as escapes, so that it survives JSON."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def masked(text: str) -> str:
    """Printable `text` without the values of password-like keys and flags, and without credentials in URLs."""
    parts, done = [], 0
    for name in _NAME.finditer(text):
        if name.start() >= done and is_secret(name.group()):
            value = (_FLAG_VALUE if name.group().startswith("-") else _ASSIGNED).match(text, name.end())
            if value:
                parts += [text[done : value.end(1)], MASK]
                done = value.end()
    return without_url_logins("".join(parts) + text[done:])


def without_url_logins(text: str) -> str:
    return printable(_URL_USER.sub(MASK + "@", text))


def masked_value(key: str, value: str) -> str:
    return MASK if is_secret(key) else masked(value)
