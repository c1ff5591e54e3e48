"""Whether etcd would refuse or misread the value of one setting."""

from __future__ import annotations

import difflib
import re
from decimal import Decimal

from ..._base.masking import masked_value
from ..._base.urls import is_ip, split_list
from . import option_types as types

_TRUE = ("1", "t", "T", "true", "True", "TRUE")
_FALSE = ("0", "f", "F", "false", "False", "FALSE")
_TYPED_BOOLEANS = {"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}
_DURATION = re.compile(r"0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|\u00b5s|ms|s|m|h))+")
_NUMBER = re.compile(r"[-+]?(0|[1-9](_?[0-9]){0,30}|0[xX][0-9a-fA-F]{1,30})")
_SIZE = re.compile(r"(?i)([0-9]{1,9}(?:\.[0-9]{1,9})?) *([kmgt])i?b?")
_TCP_URL = re.compile(r"(?i)https?://(?P<host>\[[0-9a-f:.]+\]|[\w.-]*):(?P<port>[0-9]{1,5})", re.ASCII)
_LISTS = types.LISTEN_URLS | types.ADVERTISE_URLS | {"initial-cluster", "cipher-suites"}


def value_refusal(key: str, value: str) -> str:
    """Empty if etcd takes the value as it was meant. An empty value is one that is not set."""
    fault = _fault(types.option_name(key), value) if value else ""
    return f"{key} cannot be {masked_value(key, value)[:200]!r}. {fault}" if fault else ""


def as_etcd_spells_it(key: str, value: str) -> str:
    """`yes` as `true`, and the like. A value that etcd takes stays as it is, so that no member restarts for it."""
    name = types.option_name(key)
    # A path is never rewritten, as a member's data may be at the one that was given.
    if not value or name in types.PATHS or not _fault(name, value):
        return value
    tidy = _tidied(name, value.strip())
    return tidy if tidy and not _fault(name, tidy) else value


def is_true(value: str) -> bool:
    return value in _TRUE


def number_in(value: str) -> int | None:
    return int(value, 0) if _NUMBER.fullmatch(value) else None


def _tidied(name: str, value: str) -> str:
    if name in types.BOOLEANS:
        return _TYPED_BOOLEANS.get(value.lower(), value)
    if name in types.CHOICES:
        return next((choice for choice in types.CHOICES[name] if choice.lower() == value.lower()), value)
    if name in _LISTS:
        return ",".join(item.rstrip("/") for item in split_list(value))
    # YAML reads 8e9 as text.
    if name in types.NUMBERS and re.fullmatch(r"[1-9][0-9]{0,9}[eE]\+?[0-9]{1,2}", value):
        return str(int(Decimal(value)))
    return value


def _fault(name: str, value: str) -> str:
    if name in types.BOOLEANS:
        return "" if value in (*_TRUE, *_FALSE) else "Give true or false."
    if name in types.NUMBERS:
        return _number_fault(name, value)
    if name in types.DURATIONS:
        return "" if _DURATION.fullmatch(value) else "Give a duration with its unit, such as 500ms, 30s, 5m or 24h."
    if name in types.CHOICES:
        return _choice_fault(name, value)
    if name in types.LISTEN_URLS or name in types.ADVERTISE_URLS:
        faults = (_url_fault(url.strip(), name in types.LISTEN_URLS) for url in value.split(","))
        return next(filter(None, faults), "")
    if name in types.PATHS:
        return _path_fault(value)
    return _OWN_FORMS[name](value) if name in _OWN_FORMS else ""


def _number_fault(name: str, value: str) -> str:
    if re.fullmatch(r"0[0-9]+", value):
        return "etcd reads a number with a leading zero as octal. Leave the zero out."
    number = number_in(value)
    if number is None:
        return f"Give a whole number{_unit_hint(name, value)}."
    low, high = types.RANGES.get(name, (0, types.LARGEST_NUMBER))
    if low <= number <= high:
        return ""
    if number < low and high == types.LARGEST_NUMBER:
        return f"Give a number of {low} or more."
    return f"Give a number from {low} to {high}."


def _unit_hint(name: str, value: str) -> str:
    if name in types.MILLISECONDS:
        return " of milliseconds, with no unit"
    if name not in types.BYTES:
        return ", with no unit"
    size = _SIZE.fullmatch(value.strip())
    if not size:
        return " of bytes, with no unit"
    number, prefix = size.groups()
    prefix = prefix.upper()
    count = int(Decimal(number) * 1024 ** ("KMGT".index(prefix) + 1))
    return f" of bytes, with no unit: {number} {prefix}iB is {count}"


def _choice_fault(name: str, value: str) -> str:
    choices = types.CHOICES[name]
    # From 3.5, etcd takes a log level in capitals too.
    if value in choices or (name == "log-level" and value in map(str.upper, choices)):
        return ""
    nearest = difflib.get_close_matches(value, choices, 1)
    guess = f" Did you mean {nearest[0]}?" if nearest else ""
    return f"Give one of {', '.join(choices)}.{guess}"


def _url_fault(url: str, listens: bool) -> str:
    if url.startswith(("unix:", "unixs:")):
        return ""
    found = _TCP_URL.fullmatch(url)
    if not found or not found["host"] or int(found["port"]) > 65535:
        return "Write each URL as http://HOST:PORT or https://HOST:PORT, with no path, and an IPv6 address in brackets."
    host = found["host"].strip("[]")
    if listens and host != "localhost" and not is_ip(host):
        return f"etcd listens only on an IP address or on localhost. Give the address of {host}, or 0.0.0.0."
    return ""


def _path_fault(value: str) -> str:
    if value.startswith("~"):
        return "etcd does not expand ~. Give an absolute path."
    if value != value.strip():
        return "etcd takes the blank at its end or its start as a part of the path. Remove that blank."
    return ""


def _initial_cluster_fault(value: str) -> str:
    for entry in filter(None, value.split(",")):
        name, equals, url = entry.partition("=")
        if not equals or not name or name != name.strip():
            return "Write each member as NAME=URL, with commas and no blanks between them."
        fault = _url_fault(url.strip(), listens=False)
        if fault:
            return fault
    return ""


def _retention_fault(value: str) -> str:
    if re.fullmatch(r"[0-9]{1,18}", value) or _DURATION.fullmatch(value):
        return ""
    return "Give a duration such as 30m or 72h, or a whole number of hours or revisions. etcd has no unit for days."


def _cipher_suites_fault(value: str) -> str:
    if all(re.fullmatch(r"TLS_[A-Z0-9_]+", suite) for suite in value.split(",")):
        return ""
    return "Give names such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, with commas between them. OpenSSL's do not work."


def _auth_token_fault(value: str) -> str:
    kind, *options = value.split(",")
    if kind in ("simple", "jwt") and all("=" in option for option in options):
        return ""
    return "Give simple, or jwt and its options, as in jwt,pub-key=FILE,priv-key=FILE,sign-method=RS256."


def _feature_gates_fault(value: str) -> str:
    for gate in split_list(value):
        if gate.partition("=")[2].strip() not in (*_TRUE, *_FALSE):
            return "Write each gate as NAME=true or NAME=false, with commas between them."
    return ""


_OWN_FORMS = {
    "auth-token": _auth_token_fault,
    "auto-compaction-retention": _retention_fault,
    "cipher-suites": _cipher_suites_fault,
    "feature-gates": _feature_gates_fault,
    "initial-cluster": _initial_cluster_fault,
}
