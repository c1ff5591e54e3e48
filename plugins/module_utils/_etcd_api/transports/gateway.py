"""etcd's JSON gateway, through the standard library."""

from __future__ import annotations

import base64
import contextlib
import json
from collections.abc import Iterator
from http.client import HTTPResponse

from ..._model.connection import Connection
from ..wire.errors import EtcdError, UnusableTransportError, comes_from_etcd, unframed
from ..wire.web import MAX_BODY, Web
from .transport import Message, Transport

_PATHS = {
    "Auth/Authenticate": "auth/authenticate",
    "Auth/AuthDisable": "auth/disable",
    "Auth/AuthEnable": "auth/enable",
    "Auth/RoleAdd": "auth/role/add",
    "Auth/RoleDelete": "auth/role/delete",
    "Auth/RoleGet": "auth/role/get",
    "Auth/RoleGrantPermission": "auth/role/grant",
    "Auth/RoleList": "auth/role/list",
    "Auth/RoleRevokePermission": "auth/role/revoke",
    "Auth/UserAdd": "auth/user/add",
    "Auth/UserChangePassword": "auth/user/changepw",
    "Auth/UserDelete": "auth/user/delete",
    "Auth/UserGet": "auth/user/get",
    "Auth/UserGrantRole": "auth/user/grant",
    "Auth/UserList": "auth/user/list",
    "Auth/UserRevokeRole": "auth/user/revoke",
    "Cluster/MemberAdd": "cluster/member/add",
    "Cluster/MemberList": "cluster/member/list",
    "Cluster/MemberPromote": "cluster/member/promote",
    "Cluster/MemberRemove": "cluster/member/remove",
    "Cluster/MemberUpdate": "cluster/member/update",
    "KV/Compact": "kv/compaction",
    "KV/Range": "kv/range",
    "KV/Txn": "kv/txn",
    "Lease/LeaseLeases": "kv/lease/leases",
    "Maintenance/Alarm": "maintenance/alarm",
    "Maintenance/Defragment": "maintenance/defragment",
    "Maintenance/Downgrade": "maintenance/downgrade",
    "Maintenance/HashKV": "maintenance/hashkv",
    "Maintenance/MoveLeader": "maintenance/transfer-leadership",
    "Maintenance/Snapshot": "maintenance/snapshot",
    "Maintenance/Status": "maintenance/status",
}


class Gateway(Transport):
    name = "gateway"

    def __init__(self, connection: Connection, endpoint: str) -> None:
        self._web = Web(connection, endpoint)
        self._endpoint = endpoint
        self._by_certificate = bool(connection.client_cert) and not connection.user
        # etcd 3.3 has only the second.
        self._prefixes = ["/v3/", "/v3beta/"]

    def call(self, method: str, request: Message, timeout: float) -> Message:
        reply = _decoded(self._web.read(self._post(method, request, timeout)))
        if reply is None:
            raise EtcdError(self._endpoint, "the answer is not etcd's; check the port", unanswered=True)
        return reply

    def snapshot(self, path: str, timeout: float) -> None:
        response = self._post("Maintenance/Snapshot", {}, timeout)
        with open(path, "wb") as file:
            for piece in self._stream(response):
                if "result" not in piece:
                    self._web.close()
                    raise self._refusal(_message(piece) or "the snapshot transfer was interrupted", unanswered=True)
                file.write(base64.b64decode(piece["result"].get("blob", "")))

    def close(self) -> None:
        self._web.close()

    def _stream(self, response: HTTPResponse) -> Iterator[Message]:
        """The objects of a streamed reply. etcd 3.3 puts no line break between them."""
        decoder = json.JSONDecoder()
        pending = ""
        while len(pending) < MAX_BODY:
            with self._web.guard():
                data = response.read(2**16)
            if not data:
                break
            pending += data.decode(errors="replace")
            with contextlib.suppress(ValueError):  # The rest of the object is yet to come.
                while True:
                    pending = pending.lstrip()
                    piece, end = decoder.raw_decode(pending)
                    pending = pending[end:]
                    yield piece if isinstance(piece, dict) else {}
        if pending:
            yield {}

    def _refusal(self, message: str, *, unanswered: bool = False) -> EtcdError:
        error = EtcdError(self._endpoint, message, unanswered=unanswered)
        if error.denied and self._by_certificate and self._prefixes == ["/v3beta/"]:
            # Later versions say so themselves.
            return UnusableTransportError(self._endpoint, f"the JSON gateway ignores a CommonName ({error.message})")
        return error

    def _post(self, method: str, request: Message, timeout: float) -> HTTPResponse:
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = self.token
        if method == "Auth/RoleRevokePermission" and self._prefixes == ["/v3beta/"]:
            # In this one call, etcd 3.3 takes the keys as text.
            keys = {name: base64.b64decode(request[name]).decode(errors="replace") for name in ("key", "range_end")}
            request = {**request, **keys}
        response = self._web.request(self._prefixes[0] + _PATHS[method], json.dumps(request).encode(), headers, timeout)
        if response.status == 200:
            return response
        body = self._web.read(response)
        message = _message(_decoded(body) or {}) or " ".join(body[:300].decode(errors="replace").split())
        if comes_from_etcd(message):
            raise self._refusal(message)
        if response.status == 404:
            if len(self._prefixes) > 1:
                del self._prefixes[0]
                return self._post(method, request, timeout)
            raise UnusableTransportError(self._endpoint, "it serves no JSON gateway, or this is not a client port")
        if message.startswith("CommonName of client"):
            raise UnusableTransportError(self._endpoint, message)
        if response.status == 503:
            raise UnusableTransportError(
                self._endpoint,
                f"the JSON gateway cannot reach its own server, whose certificate may lack clientAuth ({message})",
                unanswered=True,
            )
        raise EtcdError(self._endpoint, message or f"HTTP {response.status}", unanswered=response.status in (502, 504))


def _decoded(body: bytes) -> Message | None:
    try:
        value = json.loads(body)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _message(reply: Message) -> str:
    """An error's text. etcd 3.3 has it under `error` alone, and a stream wraps it once more."""
    error = reply.get("message") or reply.get("error") or ""
    return _message(error) if isinstance(error, dict) else unframed(str(error))
