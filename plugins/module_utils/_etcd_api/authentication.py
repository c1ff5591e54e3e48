"""Turning authentication on without locking oneself out. No login can be tried before it is on."""

from __future__ import annotations

import re
import secrets
from contextlib import suppress
from dataclasses import replace

from .._base.command import run, which
from .._base.errors import QuorateError
from .._model.accounts import ROOT
from .._model.connection import Connection
from .client.accounts import Accounts
from .client.client import Client
from .client.connect import connect
from .wire.errors import EtcdError

# This user exists only while authentication is being turned on, and only this process knows its password.
SPARE_USER = "quorate-etcd-way-back"


def enable_authentication(connection: Connection, client: Client) -> None:
    """Turn authentication on. Roll that back if the connection's login or certificate is then not accepted as root."""
    accounts = client.accounts()
    if not (connection.user or connection.client_cert):
        accounts.set_authentication(True)
        return
    require_auth_transport(connection, client.endpoint)
    spare = replace(connection, user=SPARE_USER, password=secrets.token_urlsafe(32))
    drop_spare_user(accounts)
    accounts.add_user(spare.user, spare.password)
    accounts.grant_role(spare.user, ROOT)
    accounts.set_authentication(True)
    try:
        drop_spare_user(accounts)
    except EtcdError as error:
        if not error.denied:
            raise
        with connect(spare, client.endpoint) as spare_client:
            spare_client.accounts().set_authentication(False)
        drop_spare_user(accounts)
        who = f"the password of {connection.user}" if connection.user else f"the certificate {connection.client_cert}"
        raise QuorateError(
            f"With authentication on, {who} was not accepted as root ({error.reason}), so authentication was turned "
            "off again. Give a user with the role root and its right password, and run again."
        ) from None


def require_auth_transport(connection: Connection, endpoint: str) -> None:
    """With authentication on, etcd's gateway refuses every certificate that has a common name."""
    if not (endpoint.startswith("https:") and connection.client_cert and _has_common_name(connection.client_cert)):
        return
    transports = [name for name in ("etcdctl", "etcd3") if connection.transport in ("auto", name)]
    for transport in transports:
        with suppress(QuorateError), connect(replace(connection, transport=transport), endpoint) as client:
            client.status()
            return
    raise QuorateError(
        f"The certificate {connection.client_cert} has a common name, which etcd's gateway refuses once authentication "
        "is on, and no other transport works here. Install etcdctl on this host, and use the transport auto."
    )


def _has_common_name(path: str) -> bool:
    command = ["openssl", "x509", "-noout", "-subject", "-nameopt", "sep_multiline,sname", "-in", path]
    return not which("openssl") or bool(re.search(r"(?m)^\s+CN\s*=", run(command, check=False).stdout))


def drop_spare_user(accounts: Accounts) -> bool:
    """Delete the spare user that a killed run leaves behind, and return whether there was one."""
    found = SPARE_USER in accounts.users()
    if found:
        accounts.delete_user(SPARE_USER)
    return found
