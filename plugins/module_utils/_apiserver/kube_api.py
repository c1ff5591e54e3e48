"""Requests to the API server on this host."""

from __future__ import annotations

import base64
import http.client
import json
import os
import ssl
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .._base.errors import QuorateError
from .._base.files import read_text
from .._etcd_api.wire.tls import tls_context
from .._formats.flags import last_flag_value
from .._formats.yaml_scan import YamlNode, scan
from .._model.settings.tls_files import TlsFiles
from .source.flag_source import FlagSource

ADMIN_KUBECONFIGS = ("/etc/kubernetes/admin.conf", "/etc/kubernetes/super-admin.conf")
_OTHER_KUBECONFIGS = (
    "/etc/rancher/k3s/k3s.yaml",
    "/etc/rancher/rke2/rke2.yaml",
    "/var/snap/microk8s/current/credentials/client.config",
    "/etc/kubernetes/scheduler.conf",
    "/var/lib/kubernetes/kube-scheduler.kubeconfig",
)
# The cause that `request` gives for a login whose files do not fit together.
UNUSABLE_CERTIFICATE = "the login's certificate cannot be used with its key"


@dataclass(frozen=True)
class Login:
    ca_pem: str = ""
    # A certificate and its key.
    client_pem: str = field(default="", repr=False)
    token: str = field(default="", repr=False)


def request(source: FlagSource, login: Login, path: str, body: Any = None, timeout: float = 3) -> tuple[int, str]:
    """GET, or PUT with a body. The status is 0 when there is no answer, and the text then says why."""
    bound = last_flag_value(source.args, "bind-address")
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
    headers = {"Content-Type": "application/json"}
    if login.token:
        headers["Authorization"] = f"Bearer {login.token}"
    try:
        connection = http.client.HTTPSConnection(host, int(source.port), timeout=timeout, context=_context(login))
        try:
            connection.request("PUT" if body else "GET", path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            return response.status, response.read(2 << 20).decode(errors="replace")
        finally:
            connection.close()
    except (OSError, http.client.HTTPException) as error:
        return 0, str(error)
    except QuorateError:
        return 0, UNUSABLE_CERTIFICATE
    except (ValueError, OverflowError):
        return 0, "the server's port or the login is malformed"


def as_anyone(source: FlagSource, ask: Callable[[Login], tuple[int, str]]) -> tuple[int, str]:
    """Ask with no credentials and, if the server wants some, with each that this host has."""
    status, body = ask(Login())
    if status not in (401, 403):
        return status, body
    for login in any_logins(source):
        login_status, login_body = ask(login)
        if login_status not in (0, 401, 403):
            return login_status, login_body
    return status, body


def admin_logins() -> Iterator[Login]:
    return logins_in(ADMIN_KUBECONFIGS)


def any_logins(source: FlagSource) -> Iterator[Login]:
    """Whoever is authenticated may read /readyz, so the files that the server's own flags name will do."""
    yield from logins_in((*ADMIN_KUBECONFIGS, *_OTHER_KUBECONFIGS))
    pair = [
        _read_if_possible(source.on_host(last_flag_value(source.args, f"kubelet-client-{part}")))
        for part in ("certificate", "key")
    ]
    if all(pair):
        yield Login(client_pem="\n".join(pair))
    tokens = _read_if_possible(source.on_host(last_flag_value(source.args, "token-auth-file"))).strip()
    if tokens:
        yield Login(token=tokens.partition(",")[0].strip('"'))


def logins_in(paths: tuple[str, ...]) -> Iterator[Login]:
    for path in paths:
        try:
            logins = [_login(root, os.path.dirname(path)) for root in scan(_read_if_possible(path), path)]
        except (QuorateError, ValueError):
            continue
        yield from (login for login in logins if login.ca_pem)


def _login(root: YamlNode, folder: str) -> Login:
    def named(kind: str, name: str) -> YamlNode:
        entries = (item for item in root.elements(kind + "s") if item.text("name") == name)
        return next(entries, root).get(kind) or root

    def pem(owner: YamlNode, key: str) -> str:
        inline = base64.b64decode(owner.text(f"{key}-data")).decode()
        return inline or (owner.text(key) and _read_if_possible(os.path.join(folder, owner.text(key))))

    context = named("context", root.text("current-context"))
    cluster = named("cluster", context.text("cluster"))
    user = named("user", context.text("user"))
    client_pem = f"{pem(user, 'client-certificate')}\n{pem(user, 'client-key')}".strip()
    return Login(pem(cluster, "certificate-authority"), client_pem, user.text("token"))


def _read_if_possible(path: str) -> str:
    try:
        return read_text(path) if os.path.isfile(path) else ""
    except (QuorateError, OSError):
        return ""


def _context(login: Login) -> ssl.SSLContext:
    """The server's name is not checked, because its certificate need not cover the local address that is dialled."""
    # OpenSSL reads keys from files only. This one has no name, and lives in memory where Python can do that.
    in_memory = hasattr(os, "memfd_create")
    with open(os.memfd_create("login"), "w") if in_memory else tempfile.TemporaryFile("w") as file:
        file.write(login.client_pem + "\n")
        file.flush()
        files = TlsFiles(cert_file=f"/proc/self/fd/{file.fileno()}" if login.client_pem else "")
        return tls_context(files, ca_pem=login.ca_pem, check_name=False, verify=bool(login.ca_pem))
