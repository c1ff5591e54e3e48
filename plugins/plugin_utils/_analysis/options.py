"""What the user asks for: the roles' variables, checked and given their types."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.masking import without_url_logins
from ...module_utils._base.urls import normal_host
from ...module_utils._model.backups import NONE
from ...module_utils._model.cluster import NAME_PATTERN
from ...module_utils._model.findings import CODES
from ...module_utils._model.services import short_name, unit_name
from ...module_utils._model.setting_checks import check_values
from ...module_utils._model.setting_values import spell_settings, without_secrets
from . import pki
from .assignments import pairs_in
from .repository import LOCATION, repository_secret


@dataclass(frozen=True)
class Options:
    """A field `x` is the variable `etcd_x`, and `apiserver_x` is `kube_apiserver_x`. No field holds a secret."""

    group: str = "etcd"
    bootstrap_size: int = 0
    name: str = ""
    address: str = ""
    client_port: int = 0
    peer_port: int = 0
    service: str = ""
    config_file: str = ""
    data_dir: str = ""
    settings: dict[str, str | None] = field(default_factory=dict)
    install: str = "auto"
    version: str = ""
    archive: str = ""
    archive_checksum: str = ""
    tls: str = "auto"
    tls_dir: str = ""
    tls_names: tuple[str, ...] = ()
    ca_cert: str = ""
    cert_days: int = 730
    cert_renew_days: int = 60
    client_cert_file: str = ""
    client_key_file: str = ""
    server_ca_file: str = ""
    auth_user: str = ""
    transport: str = "auto"
    timeout: int = 0
    verify_data: bool = True
    abandon: bool = False
    reset_stale_data: bool = False
    allow_downtime: bool = False
    allow_v2_loss: bool = False
    leave_kubeadm: bool = False
    start_timeout: int = 60
    lock_wait: int = 300
    lock_ttl: int = 45
    report_file: str = ""
    fail_on: str = "error"
    ignore_findings: tuple[str, ...] = ()
    fix_permissions: bool = False
    remove: tuple[str, ...] = ()
    replace: tuple[str, ...] = ()
    replace_force: bool = False
    maintain_tasks: str = ""
    maintain_reboot: bool = False
    maintain_reboot_timeout: int = 1200
    # Where these two are unset, the schedule's count.
    backup_dir: str = ""
    backup_keep: int = 0
    backup_schedule: str = ""
    # Without its login.
    backup_repository: str = ""
    backup_fetch: str = ""
    accept_history_reset: tuple[str, ...] = ()
    restore_from: str = ""
    restore_backup: str = ""
    restore_survivor: str = ""
    restore_confirm: tuple[str, ...] = ()
    restore_allow_loss: bool = False
    restore_allow_no_auth: bool = False
    defrag_compact: bool = False
    defrag_min_percent: int = 30
    defrag_min_mib: int = 16
    rotate_ca_finish: bool = False
    enable_tls_finish: bool = False
    export_dir: str = ""
    export_for: str = "kubernetes"
    export_common_name: str = ""
    export_cluster: str = "kubernetes"
    export_namespace: str = "default"
    export_allow_used: bool = False
    apiserver_group: str = "kube_apiserver"
    apiserver_config_file: str = ""
    apiserver_switch_cluster: bool = False
    apiserver_timeout: int = 180


CHOICES = {
    "install": ("auto", "package", "archive", "none"),
    "tls": ("auto", "generate", "provided", "disabled"),
    "transport": ("auto", "gateway", "etcdctl", "etcd3"),
    "fail_on": ("error", "warning"),
    "export_for": ("kubernetes", "application"),
}
_HOST_PATH = (r"/[^\0\n]*", "an absolute path")
_LABEL = (r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", "a Kubernetes name: lower-case letters, digits and dashes")
_FORMS = {
    "name": (NAME_PATTERN, "a name with no blank, comma or equals sign"),
    "version": (r"3\.\d+(\.\d+)?", "a version such as 3.5 or 3.5.33"),
    "archive_checksum": (r"[0-9a-f]{64}", "a SHA-256 in hexadecimal"),
    "backup_schedule": (r"[\w*][\w*:,./~+ -]*", "a systemd calendar expression, such as `daily` or `*-*-* 00/6:00`"),
    "backup_repository": LOCATION,
    "export_common_name": (r"[ -~]{1,64}", "one line of ASCII text, with 64 characters at most"),
    "export_cluster": _LABEL,
    "export_namespace": _LABEL,
    **dict.fromkeys(("config_file", "data_dir", "tls_dir", "backup_dir", "apiserver_config_file"), _HOST_PATH),
    **dict.fromkeys(("client_cert_file", "client_key_file", "server_ca_file"), _HOST_PATH),
}
_RANGES = {
    "client_port": (0, 65535),
    "peer_port": (0, 65535),
    "lock_ttl": (2, 60),
    "timeout": (1, 3600),
    "defrag_min_percent": (0, 100),
    **dict.fromkeys(
        ("backup_keep", "cert_days", "start_timeout", "apiserver_timeout", "maintain_reboot_timeout"), (1, 1_000_000)
    ),
}


def _without_query(archive: str) -> str:
    """A verbose run prints the options, and a URL's query may be a signature. The "?" stays as a sign of it."""
    location, mark, _ = archive.partition("?")
    return location + mark if "://" in archive else archive


_TIDY: dict[str, Callable[[str], str]] = {
    "address": normal_host,
    "fail_on": str.lower,
    "backup_schedule": lambda text: NONE if text.lower() == NONE else " ".join(text.strip("\"'").split()),
    "backup_repository": lambda text: NONE if text.lower() == NONE else without_url_logins(text),
    "service": lambda text: short_name(unit_name(text)),
    "version": lambda text: text.lstrip("v"),
    "archive": _without_query,
    "archive_checksum": lambda text: text.lower().rpartition("sha256:")[2],
}
_MANAGED = re.compile(r"ETCD_(FORCE_NEW_CLUSTER|INITIAL_CLUSTER|INITIAL_CLUSTER_STATE|DISCOVERY.*)")


def variable_of(name: str) -> str:
    return f"kube_{name}" if name.startswith("apiserver_") else f"etcd_{name}"


def options_from(lookup: Callable[[str], Any]) -> Options:
    """An empty text counts as unset, as that is what a survey's blank answer gives."""
    values = {}
    for item in dataclasses.fields(Options):
        given = lookup(variable_of(item.name))
        if given is None or (isinstance(given, str) and not given.strip()):
            continue
        try:
            values[item.name] = _converted(item.name, str(item.type), given)
        except QuorateError as error:
            raise QuorateError(f"{variable_of(item.name)}: {error}") from None
    named = version_in_name(str(values.get("archive", "")))
    options = Options(**{"version": named, **values} if named else values)
    _check_together(options, str(lookup("etcd_ca_key") or ""), bool(lookup("etcd_auth_password")))
    # Its variables are checked here with the others.
    repository_secret(lookup)
    return options


def version_in_name(archive: str) -> str:
    named = re.search(r"etcd-v(3\.\d+\.\d+)[^/]*$", archive)
    return named.group(1) if named else ""


def with_variables(options: Options, variables: Mapping[str, str]) -> Options:
    """The options as they would be with these extra variables."""
    fields = (item for item in dataclasses.fields(Options) if variable_of(item.name) in variables)
    given = {item.name: _converted(item.name, str(item.type), variables[variable_of(item.name)]) for item in fields}
    return dataclasses.replace(options, **given)


def truth_value(given: Any) -> bool:
    try:
        return bool(boolean(given))
    except TypeError:
        raise QuorateError(f"{given!r} is not a boolean. Give true or false.") from None


def _converted(name: str, kind: str, given: Any) -> Any:
    if kind == "bool":
        return truth_value(given)
    if kind == "int":
        low, high = _RANGES.get(name, (0, 1_000_000))
        if not re.fullmatch(r"[0-9]+", str(given).strip()) or not low <= int(given) <= high:
            raise QuorateError(f"{given!r} is not valid. Give a whole number from {low} to {high}.")
        return int(given)
    if kind.startswith("dict"):
        return _settings(given)
    if kind.startswith("tuple"):
        return _words(name, given)
    return _text(name, given)


def _words(name: str, given: Any) -> tuple[str, ...]:
    items = given if isinstance(given, (list, tuple)) else [given]
    if any(item is None or isinstance(item, (Mapping, list, tuple)) for item in items):
        raise QuorateError("Give a list of strings, or one comma-separated string.")
    words = (word.strip("[]\"'") for item in items for word in re.split(r"[,\s]+", str(item)))
    tidy = _TIDY_WORD.get(name, str)
    return tuple(dict.fromkeys(tidy(word) for word in words if word))


def _finding_code(word: str) -> str:
    code = word.lower().replace("_", "-")
    if code not in CODES:
        guesses = "".join(f" Did you mean {guess}?" for guess in difflib.get_close_matches(code, CODES, 1))
        raise QuorateError(f"No finding has the code {word!r}. It stands in brackets after the finding.{guesses}")
    return code


_TIDY_WORD: dict[str, Callable[[str], str]] = {"tls_names": pki.normal_name, "ignore_findings": _finding_code}


def _text(name: str, given: Any) -> str:
    if isinstance(given, (Mapping, list, tuple)):
        raise QuorateError("Give one string, not a list or a dictionary.")
    text = _TIDY.get(name, str)(str(given).strip())
    if name in CHOICES and text not in CHOICES[name]:
        raise QuorateError(f"{text!r} is not a choice. Give one of {', '.join(CHOICES[name])}.")
    if name in _FORMS and not re.fullmatch(_FORMS[name][0], text):
        raise QuorateError(f"{text!r} is not valid. Give {_FORMS[name][1]}.")
    return text


def _settings(given: Any) -> dict[str, str | None]:
    settings = spell_settings(pairs_in(given))
    for key, value in settings.items():
        if value and without_secrets(key, value) != value:
            raise QuorateError(f"{key} holds a password, which a verbose run would print. Set it with etcd_config.")
        unwanted = _MANAGED.fullmatch(key) or (key == "ETCD_PROXY" and value != "off")
        if unwanted and (value is not None or key.startswith("ETCD_INITIAL")):
            raise QuorateError(f"{key} decides the membership, which this collection manages. Take it out.")
    check_values(settings)
    return settings


def _check_together(options: Options, ca_key: str, has_password: bool) -> None:
    pairs = (
        ("etcd_ca_cert", options.ca_cert, "etcd_ca_key", ca_key.strip()),
        ("etcd_auth_user", options.auth_user, "etcd_auth_password", has_password),
        ("etcd_client_cert_file", options.client_cert_file, "etcd_client_key_file", options.client_key_file),
    )
    for one, has_one, other, has_other in pairs:
        if bool(has_one) != bool(has_other):
            raise QuorateError(f"Only one of {one} and {other} is set. Give both or neither.")
    if options.cert_days <= options.cert_renew_days:
        raise QuorateError("etcd_cert_days must exceed etcd_cert_renew_days, or every run would renew.")
    if "://" in options.archive and not re.match(r"https?://[^/@]+/", options.archive):
        raise QuorateError("etcd_archive: Give an http or https URL with no password in it, or a controller file.")
    if options.archive.startswith("http://") and not options.archive_checksum:
        raise QuorateError(
            "etcd_archive is a plain http URL, so anybody on the way could swap the archive and its SHA256SUMS. Give "
            "its SHA-256 in etcd_archive_checksum, or use an https URL or a file on the controller."
        )
    if options.ca_cert:
        first = next(iter(pki.read_all(options.ca_cert)), None)
        if not first or not first.is_ca:
            raise QuorateError("etcd_ca_cert does not begin with a CA's certificate. Give its PEM text, not a path.")
        try:
            matching = first.public_key == pki.public_half(ca_key)
        except QuorateError as error:
            raise QuorateError(f"etcd_ca_key: {error}") from None
        if not matching:
            raise QuorateError("etcd_ca_key is not the key of etcd_ca_cert. Give the pair that belongs together.")
