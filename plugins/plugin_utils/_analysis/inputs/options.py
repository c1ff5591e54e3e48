"""Reading the roles' variables into `Options`, and checking that they fit together."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ....module_utils._base.errors import QuorateError
from ..core import pki
from .conversion import converted
from .declaration import variable_of
from .groups import GROUP_VARIABLE, named_groups, own_group
from .repository import repository_secret
from .role_variables import OPTION_VARIABLES, Options

__all__ = ["Options", "options_from", "variable_of", "version_in_name", "with_variables"]


def options_from(lookup: Callable[[str], Any], groups_of_host: Collection[str] = ()) -> Options:
    """Where etcd_group names several groups, the options have the one that the host is in."""
    values = {}
    for field, variable in OPTION_VARIABLES.items():
        given = lookup(variable.name)
        if variable.name == GROUP_VARIABLE:
            given = own_group(named_groups(given), groups_of_host)
        if _is_unset(given):
            continue
        try:
            values[field] = converted(variable, given)
        except QuorateError as error:
            raise QuorateError(f"{variable.name}: {error}") from None
    archive_version = version_in_name(values.get("archive", ""))
    if archive_version:
        values.setdefault("version", archive_version)
    options = Options(**values)
    ca_key = str(lookup("etcd_ca_key") or "")
    _check_pairs(options, ca_key, has_password=bool(lookup("etcd_auth_password")))
    if options.cert_days <= options.cert_renew_days:
        raise QuorateError("etcd_cert_days must exceed etcd_cert_renew_days, or every run would renew.")
    _check_archive(options)
    if options.ca_cert:
        _check_ca(options.ca_cert, ca_key)
    # The result is not needed yet. The call reports a mistake in the repository's variables before any work begins.
    repository_secret(lookup)
    return options


def version_in_name(archive: str) -> str:
    named = re.search(r"etcd-v(3\.\d+\.\d+)[^/]*$", archive)
    return named.group(1) if named else ""


def with_variables(options: Options, variables: Mapping[str, str]) -> Options:
    """Return the options as they would be with these extra variables."""
    changes = {}
    for field, variable in OPTION_VARIABLES.items():
        if variable.name in variables:
            changes[field] = converted(variable, variables[variable.name])
    return dataclasses.replace(options, **changes)


def _is_unset(given: Any) -> bool:
    """An empty text counts as unset, because that is what a survey's blank answer gives."""
    return given is None or (isinstance(given, str) and not given.strip())


def _check_pairs(options: Options, ca_key: str, has_password: bool) -> None:
    pairs = (
        ("etcd_ca_cert", options.ca_cert, "etcd_ca_key", ca_key.strip()),
        ("etcd_auth_user", options.auth_user, "etcd_auth_password", has_password),
        ("etcd_client_cert_file", options.client_cert_file, "etcd_client_key_file", options.client_key_file),
    )
    for one, has_one, other, has_other in pairs:
        if bool(has_one) != bool(has_other):
            raise QuorateError(f"Only one of {one} and {other} is set. Give both or neither.")


def _check_archive(options: Options) -> None:
    if "://" in options.archive and not re.match(r"https?://[^/@]+/", options.archive):
        raise QuorateError("etcd_archive: Give an http or https URL with no password in it, or a controller file.")
    if options.archive.startswith("http://") and not options.archive_checksum:
        raise QuorateError(
            "etcd_archive is a plain http URL, so anybody on the way could swap the archive and its SHA256SUMS. Give "
            "its SHA-256 in etcd_archive_checksum, or use an https URL or a file on the controller."
        )


def _check_ca(ca_cert: str, ca_key: str) -> None:
    first = next(iter(pki.read_all(ca_cert)), None)
    if not first or not first.is_ca:
        raise QuorateError("etcd_ca_cert does not begin with a CA's certificate. Give its PEM text, not a path.")
    try:
        matching = first.public_key == pki.public_half(ca_key)
    except QuorateError as error:
        raise QuorateError(f"etcd_ca_key: {error}") from None
    if not matching:
        raise QuorateError("etcd_ca_key is not the key of etcd_ca_cert. Give the pair that belongs together.")
