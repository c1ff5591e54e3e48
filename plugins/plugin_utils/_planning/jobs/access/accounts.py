"""What the users and roles will be after a run, and who would lose access by that."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from .....module_utils._model.accounts import ROOT, AccountList, Permission
from .....module_utils._model.operations.access import KeepRole, KeepUser
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed


def with_root_role(users: Sequence[KeepUser], names: Iterable[str], present: AccountList) -> list[KeepUser]:
    """Add the role root to the users in `names`, unless a user's own entry lists its roles."""
    entries = {user.name: user for user in users}
    for name in names:
        entry = entries.get(name, KeepUser(name, update_password=False, planned=True))
        if entry.roles is None:
            entries[name] = replace(entry, roles=tuple(sorted({*present.users.get(name, ()), ROOT})))
    return list(entries.values())


def afterwards(present: AccountList, roles: Sequence[KeepRole], users: Sequence[KeepUser]) -> AccountList:
    """Predict the accounts once these operations have run."""
    new_roles = dict(present.roles)
    for role in roles:
        old_permissions = new_roles.pop(role.name, ())
        if role.present:
            new_roles[role.name] = old_permissions if role.permissions is None else role.permissions
    new_users = dict(present.users)
    for user in users:
        old_roles = new_users.pop(user.name, ())
        if user.present:
            new_users[user.name] = old_roles if user.roles is None else user.roles
    # When a role is deleted, etcd takes it away from every user.
    deleted = {role.name for role in roles if not role.present}
    new_users = {name: tuple(role for role in own if role not in deleted) for name, own in new_users.items()}
    return AccountList(present.enabled, new_users, new_roles)


def require_known_roles(group: str, users: Sequence[KeepUser], after: AccountList) -> None:
    for user in users:
        if not user.present:
            continue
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
    is_deleted = user in before.users and user not in after.users
    return _permissions(before, user) <= _permissions(after, user) and not is_deleted


def _permissions(accounts: AccountList, user: str) -> set[Permission]:
    return {permission for role in accounts.users.get(user, ()) for permission in accounts.roles.get(role, ())}
