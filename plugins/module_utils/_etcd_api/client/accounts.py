"""The calls for users, roles and authentication, the same over every transport."""

from __future__ import annotations

import base64

from ..._model.accounts import ACCESS, ROOT, AccountList, Permission, as_bytes, as_text
from ..transports.transport import LOGIN_SECONDS, Message
from .link import Link


class Accounts:
    """Made by a Client. Ask only about a user or a role that is listed: etcd's answer for others reads as a denial."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def users(self) -> list[str]:
        return list(self._link.read("Auth/UserList", {}).get("users") or ())

    def roles(self) -> list[str]:
        return list(self._link.read("Auth/RoleList", {}).get("roles") or ())

    def roles_of(self, user: str) -> tuple[str, ...]:
        return tuple(sorted(self._link.read("Auth/UserGet", {"name": user}).get("roles") or ()))

    def permissions_of(self, role: str) -> tuple[Permission, ...]:
        return tuple(sorted(map(_permission_from, self._link.read("Auth/RoleGet", {"role": role}).get("perm") or ())))

    def listed(self, enabled: bool) -> AccountList:
        roles = {role: () if role == ROOT else self.permissions_of(role) for role in self.roles()}
        return AccountList(enabled, {user: self.roles_of(user) for user in self.users()}, roles)

    def accepts(self, user: str, password: str) -> bool:
        """Whether etcd accepts this login. It can be asked only while authentication is on."""
        return self._link.accepts_login(user, password)

    def add_user(self, user: str, password: str) -> None:
        self._link.change("Auth/UserAdd", {"name": user, "password": password}, LOGIN_SECONDS)

    def change_password(self, user: str, password: str) -> None:
        self._link.change("Auth/UserChangePassword", {"name": user, "password": password}, LOGIN_SECONDS)

    def delete_user(self, user: str) -> None:
        self._link.change("Auth/UserDelete", {"name": user})

    def grant_role(self, user: str, role: str) -> None:
        self._link.change("Auth/UserGrantRole", {"user": user, "role": role})

    def revoke_role(self, user: str, role: str) -> None:
        self._link.change("Auth/UserRevokeRole", {"name": user, "role": role})

    def add_role(self, role: str) -> None:
        self._link.change("Auth/RoleAdd", {"name": role})

    def delete_role(self, role: str) -> None:
        self._link.change("Auth/RoleDelete", {"role": role})

    def grant_permission(self, role: str, permission: Permission) -> None:
        granted = {"permType": ACCESS.index(permission.access), **_keys(permission)}
        self._link.change("Auth/RoleGrantPermission", {"name": role, "perm": granted})

    def revoke_permission(self, role: str, permission: Permission) -> None:
        """This revokes both read and write access to those keys."""
        self._link.change("Auth/RoleRevokePermission", {"role": role, **_keys(permission)})

    def set_authentication(self, enabled: bool) -> None:
        self._link.change("Auth/AuthEnable" if enabled else "Auth/AuthDisable", {})


def _keys(permission: Permission) -> Message:
    return {name: base64.b64encode(as_bytes(key)).decode() for name, key in zip(("key", "range_end"), permission.keys)}


def _permission_from(entry: Message) -> Permission:
    key, end = (as_text(base64.b64decode(entry.get(name, ""))) for name in ("key", "range_end"))
    access = str(entry.get("permType", 0))
    return Permission(key, end, ACCESS[int(access)] if access.isdigit() else access.lower())
