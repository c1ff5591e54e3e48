"""How etcd's options are named and typed in the YAML file that --config-file reads."""

from __future__ import annotations

import re
from decimal import Decimal

from ..._base.errors import QuorateError
from ..._formats.yaml_scan import YamlNode
from ..._model.settings.option_types import BOOLEANS, DURATIONS, NUMBERS, option_name
from ..._model.settings.setting_keys import flag_of, key_of
from ..._model.settings.value_checks import number_in

_CLIENT = "client-transport-security"
_PEER = "peer-transport-security"
_SECURITY = "ca-file cert-file key-file client-cert-file client-key-file client-cert-auth trusted-ca-file auto-tls"
_NESTED = {
    **{key_of(name): (_CLIENT, name) for name in _SECURITY.split()},
    **{key_of(f"peer-{name}"): (_PEER, name) for name in _SECURITY.split()},
    "ETCD_CLIENT_CERT_ALLOWED_HOSTNAME": (_CLIENT, "allowed-hostname"),
    "ETCD_PEER_CERT_ALLOWED_CN": (_PEER, "allowed-cn"),
    "ETCD_PEER_CERT_ALLOWED_HOSTNAME": (_PEER, "allowed-hostname"),
    "ETCD_SOCKET_REUSE_PORT": ("socket-options", "reuse-port"),
    "ETCD_SOCKET_REUSE_ADDRESS": ("socket-options", "reuse-address"),
}
_KEYS = {path: key for key, path in _NESTED.items()}
# etcd ignores a name that it does not know, so writing these would change nothing.
_FLAG_ONLY = re.compile(r"ETCD_(CONFIG_FILE|\w+_CRL_FILE|RAFT_(READ|WRITE)_TIMEOUT|\w*SKIP_CLIENT_SAN_VERIFICATION)")
_LIST = re.compile(r"ETCD_(CIPHER_SUITES|LOG_OUTPUTS|\w+_ALLOWED_(CN|HOSTNAME))")
_TEXT = re.compile(r"ETCD_(PROXY|\w*(NAME|TOKEN|RETENTION|DIR|FILE|_ID|PREFIX|PASSWORD|USER))")
_NANOSECONDS = {"h": 3600 * 10**9, "m": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DURATION_PART = r"(\d{1,18}(?:\.\d{0,9})?|\.\d{1,9})(ms|us|ns|h|m|s)"
_BOOLEANS = {**dict.fromkeys(("true", "yes", "on"), "true"), **dict.fromkeys(("false", "no", "off"), "false")}


def path_of(key: str) -> tuple[str, ...]:
    """The mapping keys under which the option stands."""
    if not key.startswith("ETCD_") or _FLAG_ONLY.fullmatch(key):
        raise QuorateError("etcd reads a YAML file here, which has no such option")
    return _NESTED.get(key, (flag_of(key),))


def key_at(path: tuple[str, ...]) -> str:
    """The option that stands under these keys, or an empty string where etcd would ignore it."""
    key = key_of(path[0])
    if len(path) == 1 and re.fullmatch(r"[a-z][a-z0-9-]*", path[0]):
        return "" if key in _NESTED or path[0] in (_CLIENT, _PEER) or _FLAG_ONLY.fullmatch(key) else key
    return _KEYS.get((path[0], path[-1]), "")


def read_value(key: str, node: YamlNode) -> str:
    """The value as the variable would spell it."""
    if node.kind == "sequence":
        return ",".join(item.value for item in node.elements())
    if node.style != "plain" or _TEXT.fullmatch(key):
        return node.text()
    return _BOOLEANS.get(node.value.lower()) or normal_value(key, node.text(), bare_nanoseconds=True)


def normal_value(key: str, value: str, bare_nanoseconds: bool = False) -> str:
    """The spelling in which `read_value` gives this value back."""
    if option_name(key) in DURATIONS:
        total = int(value) if bare_nanoseconds and re.fullmatch(r"\d{1,19}", value) else _nanoseconds(value)
        if total is not None:
            unit = next(unit for unit, size in _NANOSECONDS.items() if total % size == 0) if total else "s"
            return f"{total // _NANOSECONDS[unit]}{unit}"
    return value.lower() if value.lower() in ("true", "false") and not _TEXT.fullmatch(key) else value


def typed_value(key: str, value: str) -> str | int | list[str]:
    """The value in the type that etcd insists on."""
    if _LIST.fullmatch(key):
        return value.split(",") if value else []
    if _TEXT.fullmatch(key):
        return value
    if option_name(key) in DURATIONS:
        total = _nanoseconds(value)
        if total is None:
            raise QuorateError("its value is not a duration such as 5s or 1h30m")
        return total
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if value and option_name(key) in BOOLEANS:
        raise QuorateError("etcd's YAML file takes only true or false for it")
    number = number_in(value) if option_name(key) in NUMBERS else None
    if number is not None and value != str(number):
        raise QuorateError(f"etcd's YAML file takes that number only as {number}")
    return int(value) if re.fullmatch(r"0|-?[1-9][0-9]{0,19}", value) else value


def _nanoseconds(duration: str) -> int | None:
    duration = duration.replace("\u00b5s", "us")
    if not re.fullmatch(f"0|({_DURATION_PART})+", duration):
        return None
    return int(sum(Decimal(number) * _NANOSECONDS[unit] for number, unit in re.findall(_DURATION_PART, duration)))
