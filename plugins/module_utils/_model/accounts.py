"""etcd's users and roles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import QuorateError

# The user that authentication needs, and the role that may do everything. That role exists without being created.
ROOT = "root"
# This role exists from just before `access` turns authentication on until the clients are shown to work with it.
UNPROVED = "quorate-etcd-unproved"
LOSES_AUTHENTICATION = (
    "The cluster has authentication on, and the snapshot has it off, so every client could read and write all keys. "
    "Choose a later backup. Or accept that with etcd_restore_allow_no_auth=true, and then run quorate.etcd.access."
)
# In the order of etcd's own numbers.
ACCESS = ("read", "write", "readwrite")
# As the end of a range, it means no end. As its start, it comes before every key.
OPEN = "\0"
# bcrypt reads no more than this many bytes of a password.
_PASSWORD_BYTES = 72


@dataclass(frozen=True, order=True)
class Permission:
    """Keys are bytes. Those that are not UTF-8 stand here as Python's surrogate escapes."""

    key: str
    # The first key that is not covered. Empty for a single key.
    range_end: str
    access: str

    @property
    def keys(self) -> tuple[str, str]:
        return self.key, self.range_end

    def as_given(self) -> dict[str, str]:
        """In the form of the option `permissions`."""
        prefix = "" if self.key == OPEN else self.key
        if self.keys == _range_of(prefix):
            return {"prefix": _printable(prefix), "access": self.access}
        end = {"range_end": _printable(self.range_end)} if self.range_end else {}
        return {"key": _printable(self.key), **end, "access": self.access}


@dataclass(frozen=True)
class AccountList:
    """What a cluster has: each user with its roles, and each role with its permissions."""

    enabled: bool
    users: dict[str, tuple[str, ...]]
    roles: dict[str, tuple[Permission, ...]]


def as_bytes(key: str) -> bytes:
    return key.encode("utf-8", "surrogateescape")


def as_text(key: bytes) -> str:
    return key.decode("utf-8", "surrogateescape")


def permissions_from(entries: Iterable[Mapping[str, Any]]) -> tuple[Permission, ...]:
    """etcd keeps one access for each range, so `read` and `write` for the same keys become `readwrite`."""
    found: dict[tuple[str, str], str] = {}
    for entry in entries:
        keys = _keys_of(entry)
        access = entry["access"]
        found[keys] = access if found.get(keys, access) == access else "readwrite"
    return tuple(sorted(Permission(*keys, access) for keys, access in found.items()))


def checked_account_name(name: str, kind: str) -> str:
    if not name or not name.isprintable() or name != name.strip():
        raise QuorateError(f"{name!r} cannot be the name of a {kind}. Give one line of text with no blank at its ends.")
    return name


def checked_password(password: str, user: str) -> str:
    if not password or "\n" in password or "\r" in password:
        raise QuorateError(
            f"The password for {user} is empty or holds a line break. Give one line of text or, for a user who logs "
            "in with a certificate, none at all."
        )
    if len(as_bytes(password)) > _PASSWORD_BYTES:
        raise QuorateError(
            f"The password for {user} is too long for etcd. Give one of {_PASSWORD_BYTES} bytes at most."
        )
    return password


def _keys_of(entry: Mapping[str, Any]) -> tuple[str, str]:
    prefix = entry.get("prefix")
    key = entry.get("key")
    end = entry.get("range_end") or ""
    if prefix is not None and key is None and not end:
        return _range_of(prefix)
    if prefix is not None or not key:
        raise QuorateError(
            "A permission needs either `prefix`, or `key` with or without `range_end`. Give one of them."
        )
    if end not in ("", OPEN) and as_bytes(end) <= as_bytes(key):
        raise QuorateError(
            f"The key range from {key!r} to {end!r} is empty. Give a range_end that sorts after the key."
        )
    return key, end


def _range_of(prefix: str) -> tuple[str, str]:
    stem = as_bytes(prefix).rstrip(b"\xff")
    end = as_text(stem[:-1] + bytes([stem[-1] + 1])) if stem else OPEN
    return prefix or OPEN, end


def _printable(key: str) -> str:
    return as_bytes(key).decode("utf-8", "backslashreplace")
