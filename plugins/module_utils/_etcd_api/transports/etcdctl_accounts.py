"""etcdctl's commands for the calls on users, roles and authentication."""

from __future__ import annotations

import base64
import os

from ..._model.accounts import ACCESS, OPEN
from .transport import Message

# Each command, and the fields of the request that are its arguments.
_COMMANDS = {
    "AuthDisable": ("auth disable", ""),
    "AuthEnable": ("auth enable", ""),
    "RoleAdd": ("role add", "name"),
    "RoleDelete": ("role delete", "role"),
    "RoleGet": ("role get", "role"),
    "RoleGrantPermission": ("role grant-permission", "name"),
    "RoleList": ("role list", ""),
    "RoleRevokePermission": ("role revoke-permission", "role"),
    "UserAdd": ("user add", "name"),
    "UserChangePassword": ("user passwd", "name"),
    "UserDelete": ("user delete", "name"),
    "UserGet": ("user get", "name"),
    "UserGrantRole": ("user grant-role", "user role"),
    "UserList": ("user list", ""),
    "UserRevokeRole": ("user revoke-role", "name role"),
}


def account_arguments(name: str, request: Message) -> list[str]:
    """The arguments hold no password, because etcdctl asks for it at a prompt."""
    command, fields = _COMMANDS[name]
    flags = []
    words = [request[field] for field in fields.split()]
    if name.endswith("Permission"):
        permission = request.get("perm", request)
        key, end = (os.fsdecode(base64.b64decode(permission[field])) for field in ("key", "range_end"))
        if "permType" in permission:
            words.append(ACCESS[permission["permType"]])
        # No argument can hold a zero byte.
        words.append("" if key == OPEN else key)
        if end == OPEN:
            flags.append("--from-key")
        elif end:
            words.append(end)
    return [*command.split(), *flags, "--", *words]
