"""The variables of `access`, checked. Only that job reads them, so a Vault that is missing stops no other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.odd_characters import odd_character_in
from ....module_utils._model.accounts import ACCESS, ROOT, checked_account_name, checked_password, permissions_from
from ....module_utils._model.operations.access import KeepRole, KeepUser
from ..core.wording import listed
from .conversion import truth_value

Lookup = Callable[[str], Any]


@dataclass(frozen=True)
class DesiredAccounts:
    """It holds no password. A user's `update_password` is true only if it is given one."""

    users: tuple[KeepUser, ...] = ()
    roles: tuple[KeepRole, ...] = ()
    # None leaves authentication as it is.
    enabled: bool | None = None
    # etcd_users gives etcd_auth_user another password than etcd_auth_password.
    changes_login: bool = False


def desired_accounts(lookup: Lookup) -> DesiredAccounts:
    users = _entries(lookup, "user", ("name", "state", "password", "update_password", "roles"), _user)
    roles = _entries(lookup, "role", ("name", "state", "permissions"), _role)
    given_enabled = lookup("etcd_auth_enabled")
    login = _login(lookup)
    enabled = _enabled(given_enabled)
    updates_login = any(user.name == login and user.update_password for user in users)
    changes_login = updates_login and _listed_passwords(lookup)[login] != str(lookup("etcd_auth_password"))
    return DesiredAccounts(users, roles, enabled, changes_login)


def password_of(user: str, lookup: Lookup) -> str | None:
    if user == _login(lookup):
        return str(lookup("etcd_auth_password"))
    return _listed_passwords(lookup).get(user)


def _login(lookup: Lookup) -> str:
    return str(lookup("etcd_auth_user") or "").strip()


def _enabled(given: Any) -> bool | None:
    if given is None or not str(given).strip():
        return None
    try:
        return truth_value(given)
    except QuorateError as error:
        raise QuorateError(f"etcd_auth_enabled: {error}") from None


def _listed_passwords(lookup: Lookup) -> dict[str, str]:
    entries = _as_list(lookup("etcd_users"))
    return {_name(entry["name"], "user"): entry["password"] for entry in entries if entry.get("password") is not None}


def _entries(
    lookup: Lookup, kind: str, keys: Collection[str], build: Callable[[str, Mapping[str, Any]], Any]
) -> tuple[Any, ...]:
    variable = f"etcd_{kind}s"
    given = lookup(variable)
    # An error begins with this, so it names the entry as exactly as is known at that point.
    where = variable
    found = []
    try:
        for number, entry in enumerate(_as_list(given), 1):
            where = f"{variable}, entry {number}"
            name = _name(entry.get("name"), kind)
            where = f"{variable}, {name}"
            _require_known(entry, keys)
            found.append(build(name, entry))
    except QuorateError as error:
        raise QuorateError(f"{where}: {error}") from None
    twice = [name for name, count in Counter(one.name for one in found).items() if count > 1]
    if twice:
        raise QuorateError(f"{variable}: {listed(twice)} is listed more than once. Give each {kind} one entry.")
    return tuple(found)


def _as_list(given: Any) -> list[Mapping[str, Any]]:
    """A survey gives the list as text."""
    entries = given
    odd = ""
    if isinstance(given, str):
        odd = odd_character_in(given)
        # The parser's own error would quote the text, with its passwords. The text fails the check below instead.
        with suppress(yaml.YAMLError):
            entries = yaml.safe_load(given)
    if entries is None:
        return []
    if not isinstance(entries, list) or not all(isinstance(entry, Mapping) for entry in entries):
        raise QuorateError(f"Give a list of dictionaries, or its JSON or YAML text. {odd}".strip())
    if odd and not all(map(_has_ascii_keys, entries)):
        raise QuorateError(odd)
    return entries


def _has_ascii_keys(entry: Mapping[str, Any]) -> bool:
    return all(str(key).isascii() for key in entry)


def _require_known(entry: Mapping[str, Any], keys: Collection[str]) -> None:
    """The unknown key is not quoted: in `{password: a,b}` it is a part of the password."""
    if set(entry) - set(keys):
        raise QuorateError(f"It has a key other than {listed(keys)}. Correct that key, or quote the value before it.")


def _user(name: str, entry: Mapping[str, Any]) -> KeepUser:
    password = entry.get("password")
    roles = entry.get("roles")
    if password is not None:
        checked_password(_quoted(password, "The password"), name)
    if isinstance(roles, str):
        roles = [role.strip() for role in roles.split(",") if role.strip()]
    if roles is not None and not isinstance(roles, list):
        raise QuorateError("Give `roles` as a list of names.")
    always = _choice(entry, "update_password", ("always", "on_create")) == "always"
    names = None if roles is None else tuple(sorted({_name(role, "role") for role in roles}))
    return KeepUser(name, _is_present(entry), names, always and password is not None, planned=True)


def _role(name: str, entry: Mapping[str, Any]) -> KeepRole:
    permissions = None if entry.get("permissions") is None else _as_list(entry["permissions"])
    for permission in permissions or ():
        _check_permission(permission)
    if name == ROOT and permissions:
        raise QuorateError(
            "The role root always has full access, so permissions have no effect on it. Remove its permissions."
        )
    return KeepRole(name, _is_present(entry), None if permissions is None else permissions_from(permissions))


def _check_permission(permission: Mapping[str, Any]) -> None:
    _require_known(permission, ("prefix", "key", "range_end", "access"))
    if permission.get("access") not in ACCESS:
        raise QuorateError(f"Each permission needs `access`. Give one of {', '.join(ACCESS)}.")
    for key, value in permission.items():
        if value is not None:
            _quoted(value, f"A permission's {key}")


def _name(given: Any, kind: str) -> str:
    if given is None:
        raise QuorateError(f"Each {kind} needs a `name`.")
    return checked_account_name(_quoted(given, f"The name of a {kind}").strip(), kind)


def _quoted(value: Any, what: str) -> str:
    """YAML reads 0123 as the number 83, and `no` as false."""
    if not isinstance(value, str):
        raise QuorateError(f"{what} was not read as text. Put quotes around it.")
    return value


def _is_present(entry: Mapping[str, Any]) -> bool:
    return _choice(entry, "state", ("present", "absent")) == "present"


def _choice(entry: Mapping[str, Any], key: str, choices: tuple[str, ...]) -> str:
    """The first choice is the default."""
    chosen = entry.get(key, choices[0])
    if chosen not in choices:
        raise QuorateError(f"`{key}` is {chosen!r}. Give {' or '.join(choices)}.")
    return str(chosen)
