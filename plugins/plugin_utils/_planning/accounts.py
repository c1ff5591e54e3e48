"""From the users and roles that are asked for to those that change, and whom that would shut out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...module_utils._model.accounts import ROOT, AccountList, Permission
from ...module_utils._model.operations.access import KeepRole, KeepUser
from .._analysis.refusal import Refusal, RefusalCode
from .._analysis.wording import listed


def with_root_role(users: Sequence[KeepUser], names: Iterable[str], present: AccountList) -> list[KeepUser]:
    """These users get the role root beside those that they have, unless an entry lists their roles itself."""
    entries = {user.name: user for user in users}
    for name in names:
        entry = entries.get(name, KeepUser(name, update_password=False, planned=True))
        if entry.roles is None:
            entries[name] = replace(entry, roles=tuple(sorted({*present.users.get(name, ()), ROOT})))
    return list(entries.values())


def afterwards(present: AccountList, roles: Sequence[KeepRole], users: Sequence[KeepUser]) -> AccountList:
    new_roles, new_users = dict(present.roles), dict(present.users)
    for role in roles:
        kept = new_roles.pop(role.name, ())
        new_roles.update({role.name: kept if role.permissions is None else role.permissions} if role.present else {})
    for user in users:
        own = new_users.pop(user.name, ())
        new_users.update({user.name: own if user.roles is None else user.roles} if user.present else {})
    # etcd takes a role that is deleted from every user.
    gone = {role.name for role in roles if not role.present}
    new_users = {name: tuple(role for role in own if role not in gone) for name, own in new_users.items()}
    return AccountList(present.enabled, new_users, new_roles)


def require_known_roles(group: str, users: Sequence[KeepUser], after: AccountList) -> None:
    for user in (user for user in users if user.present):
        missing = [role for role in user.roles or () if role not in (ROOT, *after.roles)]
        if missing:
            raise Refusal(
                f"{group}: The user {user.name} is given the role {listed(missing)}, which would not exist. Add it to "
                "etcd_roles, or remove it from the user.",
                code=RefusalCode.BAD_INPUT,
            )


def is_root(accounts: AccountList, user: str) -> bool:
    return ROOT in accounts.users.get(user, ())


def keeps_access(before: AccountList, after: AccountList, user: str) -> bool:
    """Whether the user may still do all that it could. A range that is given in another way counts as lost."""
    if is_root(after, user) or is_root(before, user):
        return is_root(after, user)
    return _permissions(before, user) <= _permissions(after, user) and (user in after.users or user not in before.users)


def _permissions(accounts: AccountList, user: str) -> set[Permission]:
    return {permission for role in accounts.users.get(user, ()) for permission in accounts.roles.get(role, ())}
