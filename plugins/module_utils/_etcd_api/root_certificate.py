"""Setting a password with a certificate whose common name is root, which needs no other password."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .._base.errors import QuorateError
from .._base.poll import attempts
from .._model.accounts import ROOT
from .._model.connection import Connection
from .client.client import Client
from .client.connect import connect_as_grpc_client
from .wire.errors import EtcdError


@contextmanager
def root_connection(urls: Sequence[str], ca_file: str, certificate: str, key: str) -> Iterator[Connection]:
    """The file with the certificate and its key has no name, so it ends with this process, however that ends."""
    with tempfile.TemporaryFile(dir="/run") as file:
        file.write((certificate + key).encode())
        file.flush()
        path = f"/proc/self/fd/{file.fileno()}"
        yield Connection(tuple(urls), ca_file, path, path)


def set_password_as_root(
    connection: Connection,
    member_id: str,
    user: str,
    password: str,
    wait: float,
    alive: Callable[[], None] | None = None,
) -> None:
    """Set it through this member, once that serves. Setting it twice does no harm, so a failed call is repeated."""
    cause = ""
    for dummy in attempts(wait, 0.2):
        if alive:
            alive()
        for url in connection.endpoints:
            try:
                # etcd's gateway refuses a certificate that has a common name, and a host need not have etcdctl.
                with connect_as_grpc_client(connection, url) as client:
                    _set_password(client, member_id, user, password)
                return
            except EtcdError as error:
                cause = str(error)
    raise QuorateError(f"The member did not take the new password within {wait:g} s. {cause}")


def _set_password(client: Client, member_id: str, user: str, password: str) -> None:
    # An advertised URL may lead to a load balancer, or to another cluster with the same CA.
    if client.status().member_id != member_id:
        raise EtcdError(client.endpoint, "another member answers there")
    accounts = client.accounts()
    # An application's user would be locked out, and the playbooks would still have no login.
    if user not in accounts.users() or ROOT not in accounts.roles_of(user):
        raise QuorateError(
            f"etcd has no user {user} with the role root, so no password was changed. Set etcd_auth_user=root."
        )
    accounts.change_password(user, password)
