"""Bringing a user, a role or etcd's authentication to the state that was asked for."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import QuorateError
from .._base.outcome import Diff, Outcome, refusing
from .._etcd_api.authentication import drop_spare_user, enable_authentication, require_auth_transport
from .._etcd_api.client.accounts import Accounts
from .._etcd_api.client.client import Client
from .._etcd_api.client.connect import connect_as_grpc_client
from .._etcd_api.health.proof import failure_to_serve, lasting_refusal, refused_connection
from .._etcd_api.health.watch import ClusterWatch
from .._model.accounts import ROOT, Permission, checked_account_name, checked_password
from .._model.connection import Connection
from .._model.members.quorum import no_quorum
from .._model.operations.access import (
    CheckAuthTransport,
    KeepRole,
    KeepUser,
    ProveCertificateUser,
    ProveLogin,
    SetAuthentication,
)
from .step.context import Context
from .step.table import handles


@handles(KeepRole)
def keep_role(context: Context, operation: KeepRole) -> Outcome:
    name = checked_account_name(operation.name, "role")
    if name == ROOT and operation.permissions:
        raise QuorateError(
            "The role root always has full access, so permissions have no effect on it. Remove its permissions."
        )
    with _client(context) as client:
        accounts = client.accounts()
        before = None
        if name in accounts.roles():
            before = () if name == ROOT else accounts.permissions_of(name)
        after = (before or ()) if operation.permissions is None else operation.permissions
        if not operation.present and before is not None:
            if name == ROOT and client.auth_enabled():
                raise QuorateError(_needed("The role root"))
            if not context.check_mode:
                accounts.delete_role(name)
        elif operation.present and before != after and not context.check_mode:
            if before is None:
                accounts.add_role(name)
            _set_permissions(accounts, name, before or (), after)

    def described(permissions: Sequence[Permission] | None) -> dict[str, Any] | None:
        return None if permissions is None else {"name": name, "permissions": [one.as_given() for one in permissions]}

    return _outcome("role", name, described(before), described(after if operation.present else None))


def _set_permissions(accounts: Accounts, role: str, before: Sequence[Permission], after: Sequence[Permission]) -> None:
    """Grants come first, so that a client never lacks what it has both before and after."""
    for permission in (permission for permission in after if permission not in before):
        accounts.grant_permission(role, permission)
    # A grant replaces the old access to its keys, unless another range begins at the same key.
    surplus = {one.keys: one for one in accounts.permissions_of(role) if one not in after} if before else {}
    for permission in surplus.values():
        accounts.revoke_permission(role, permission)
        for kept in (kept for kept in after if kept.keys == permission.keys):
            accounts.grant_permission(role, kept)


@handles(KeepUser)
def keep_user(context: Context, operation: KeepUser) -> Outcome:
    name = checked_account_name(operation.name, "user")
    password = context.secrets.get(operation.password_secret)
    password = None if password is None or not operation.present else checked_password(password, name)
    with _client(context) as client:
        accounts = client.accounts()
        before = accounts.roles_of(name) if name in accounts.users() else None
        after = (before or ()) if operation.roles is None else tuple(sorted(set(operation.roles)))
        described = None if before is None else {"name": name, "roles": list(before)}
        keeps_root_role = operation.present and ROOT in after
        if name == ROOT and not keeps_root_role and client.auth_enabled():
            raise QuorateError(_needed("The user root with the role root"))
        if not operation.present:
            if before is not None and not context.check_mode:
                accounts.delete_user(name)
            return _outcome("user", name, described, None)
        outcome = _outcome("user", name, described, {"name": name, "roles": list(after)})
        if not (operation.planned and context.check_mode):
            outcome += _check_roles(context, accounts, name, set(after) - set(before or ()))
        if before is None and not context.check_mode:
            # A user that etcd marks as having no password can never be given one, and 3.3 has no such mark.
            accounts.add_user(name, password or secrets.token_urlsafe(32))
        renewal = _new_password(client, name, password) if before is not None and operation.update_password else ""
        if not context.check_mode:
            for role in (role for role in after if role not in (before or ())):
                accounts.grant_role(name, role)
            # Root's role and the password come last, as this may be the user who is logged in.
            for role in sorted(set(before or ()) - set(after), key=lambda role: role == ROOT):
                accounts.revoke_role(name, role)
            if renewal and password:
                _change_password(client, name, password)
    hidden = Diff(f"password of {name}", "(the old one)\n", "(the new one)\n")
    return outcome + Outcome(True, (renewal,), diffs=(hidden,)) if renewal else outcome


def _check_roles(context: Context, accounts: Accounts, user: str, roles: set[str]) -> Outcome:
    """In check mode, an earlier task may be about to create them."""
    missing = sorted(roles - {ROOT, *accounts.roles()}) if roles else []
    cause = f"{user} is given the role {', '.join(missing)}, which does not exist. Create it first, with etcd_role."
    if missing and not context.check_mode:
        raise QuorateError(cause)
    return Outcome(warnings=(cause,) if missing else ())


def _new_password(client: Client, user: str, password: str | None) -> str:
    """Why the password has to be set. Empty where it need not be."""
    if not password:
        return ""
    if not client.auth_enabled():
        return _new_password_without_login(client, user, password)
    return "" if client.accounts().accepts(user, password) else f"Changed the password of {user}."


def _new_password_without_login(client: Client, user: str, password: str) -> str:
    """Where in doubt the password is set, so that it is never left as it was."""
    from .._etcd_api.stored_passwords import CannotCompareError, stored_password

    try:
        stored = stored_password(client, user)
        if not stored.can_be_set:
            raise QuorateError(_without_password(user))
        return "" if stored.matches(password) else f"Changed the password of {user}."
    except CannotCompareError as error:
        return f"Set the password of {user}. It may be the same as before: authentication is off, and {error}."


def _change_password(client: Client, user: str, password: str) -> None:
    client.accounts().change_password(user, password)
    if client.auth_enabled() and not client.accounts().accepts(user, password):
        raise QuorateError(_without_password(user))


def _without_password(user: str) -> str:
    return (
        f"{user} was created with --no-password, and etcd cannot set a password for such a user. Remove it with "
        "state=absent, and run again."
    )


@handles(SetAuthentication)
def set_authentication(context: Context, operation: SetAuthentication) -> Outcome:
    with _client(context) as client:
        before = client.auth_enabled()
        accounts = client.accounts()
        if before == operation.enabled:
            left = not context.check_mode and drop_spare_user(accounts)
            return Outcome(left, values={"enabled": before})
        needed = dict.fromkeys(filter(None, (ROOT, context.connection().user))) if operation.enabled else {}
        users = accounts.users()
        causes = tuple(
            f"Authentication needs the user {user} with the role root. Give it that first, with etcd_user."
            for user in needed
            if user not in users or ROOT not in accounts.roles_of(user)
        )
        lock_outs = _kubernetes_lock_out(context, client) if operation.enabled and not operation.planned else ()
        if not context.check_mode:
            if causes:
                raise QuorateError(" ".join(causes))
            if operation.enabled:
                enable_authentication(context.connection(), client)
            else:
                accounts.set_authentication(False)
    old, new = ("off", "on") if operation.enabled else ("on", "off")
    diff = Diff("authentication", f"{old}\n", f"{new}\n")
    warnings = () if operation.planned else (*causes, *lock_outs)
    return Outcome(True, (f"Turned authentication {new}.",), warnings, (diff,), {"enabled": operation.enabled})


def _kubernetes_lock_out(context: Context, client: Client) -> tuple[str, ...]:
    """The playbook sees the API servers. The module sees only their keys, and whether any user could be theirs."""
    if not client.count("/registry/"):
        return ()
    accounts = client.accounts()
    others = set(accounts.users()) - {ROOT, context.connection().user}
    if client.endpoint.startswith("https:") and any(accounts.roles_of(user) for user in others):
        return ()
    return (
        "The cluster holds Kubernetes' keys, and authentication locks out every API server that has no user. Each "
        "needs TLS, and a user with the role root that is named as its certificate's CommonName. The playbook "
        "quorate.etcd.access sets that up and tests it.",
    )


@handles(CheckAuthTransport)
def check_auth_transport(context: Context, operation: CheckAuthTransport) -> Outcome:
    with _client(context) as client:
        require_auth_transport(context.connection(), client.endpoint)
    return Outcome()


@handles(ProveLogin)
def prove_login(context: Context, operation: ProveLogin) -> Outcome:
    def ask() -> str:
        try:
            with _client(context) as client:
                client.accounts().users()
        except QuorateError as error:
            return str(error)
        return ""

    return refusing("This run's login does not work there. ", lasting_refusal(ask))


@handles(ProveCertificateUser)
def prove_certificate_user(context: Context, operation: ProveCertificateUser) -> Outcome:
    own = context.connection()
    connection = Connection(timeout=own.timeout).with_tls_files(replace(operation.files, ca_file=own.ca_cert))
    accepting = (url for url in own.endpoints if url.startswith("https:") and not refused_connection(connection, [url]))
    url = next(accepting, "")
    asking = partial(
        failure_to_serve, partial(connect_as_grpc_client, connection, url), "health", write=operation.write
    )
    return refusing(
        f"The certificate {operation.files.cert_file} is rejected by etcd. ", url and lasting_refusal(asking)
    )


@contextmanager
def _client(context: Context) -> Iterator[Client]:
    watch = ClusterWatch(context.connection(), context.cluster_id)
    cluster = watch.look()
    if not cluster.has_quorum:
        raise QuorateError(no_quorum(cluster))
    with watch.client(cluster.healthy_voters[0]) as client:
        yield client


def _needed(what: str) -> str:
    return f"{what} has to stay while authentication is on. Turn that off first, with etcd_auth."


def _outcome(kind: str, name: str, before: dict[str, Any] | None, after: dict[str, Any] | None) -> Outcome:
    if before == after:
        return Outcome(values={kind: after})
    old, new = (json.dumps(state, indent=2, ensure_ascii=False) + "\n" if state else "" for state in (before, after))
    verb = "Changed"
    if not after:
        verb = "Removed"
    elif not before:
        verb = "Created"
    return Outcome(
        True, (f"{verb} the {kind} {name}.",), diffs=(Diff(f"{kind} {name}", old, new),), values={kind: after}
    )
