"""etcd's users, roles and authentication, and how etcd decides who a caller is."""

import functools
import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import OPEN, ROOT, AccountList
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki

# kube-apiserver's own health check uses this key.
KUBERNETES_KEY = "/registry/health"


class Login(NamedTuple):
    user: str = ""
    password: str = ""


class User(NamedTuple):
    # None for a user who logs in with a certificate alone.
    password: str | None = None
    roles: tuple = ()


@dataclass(frozen=True)
class Accounts:
    """They are part of a cluster's data, so each disk and each snapshot has its own copy."""

    enabled: bool = False
    users: dict[str, User] = field(default_factory=dict)
    # The permissions of each role.
    roles: dict[str, tuple] = field(default_factory=dict)

    @property
    def digest(self):
        content = repr((sorted(self.users.items()), sorted(self.roles.items())))
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def listed(self):
        roles_of_users = {name: user.roles for name, user in self.users.items()}
        return AccountList(self.enabled, roles_of_users, dict(self.roles))

    def is_root(self, name):
        return name in self.users and ROOT in self.users[name].roles

    def accepts_as_root(self, login):
        return self.is_root(login.user) and self.users[login.user].password == login.password

    def may_read_and_write(self, name, key):
        if not self.enabled or self.is_root(name):
            return True
        granted = set()
        for role in self.users.get(name, User()).roles:
            granted |= {permission.access for permission in self.roles.get(role, ()) if _covers(permission, key)}
        return "readwrite" in granted or {"read", "write"} <= granted


def login_from(variables):
    return Login(variables.get("etcd_auth_user") or "", str(variables.get("etcd_auth_password") or ""))


def certificate_user(member, chain):
    """A certificate's common name counts as the user only where the member runs with ETCD_CLIENT_CERT_AUTH."""
    if not chain or member.running.get("ETCD_CLIENT_CERT_AUTH") != "true":
        return ""
    return _common_name(chain)


def lets_in_as_root(member, caller, login):
    """Whether the member takes a call that needs the role root, from the caller's host and with this login."""
    accounts = member.raft.accounts
    if not accounts.enabled or accounts.accepts_as_root(login):
        return True
    return accounts.is_root(certificate_user(member, caller.certificate()))


def serves_kubernetes(member, url, chain):
    """An API server has no password, so over HTTP it is nobody."""
    accounts = member.raft.accounts
    if not accounts.enabled:
        return True
    return url.startswith("https:") and accounts.may_read_and_write(certificate_user(member, chain), KUBERNETES_KEY)


def _covers(permission, key):
    if not permission.range_end:
        return key == permission.key
    return permission.key <= key and (permission.range_end == OPEN or key < permission.range_end)


@functools.cache
def _common_name(chain):
    return pki.read_all(chain)[0].common_name
