"""gRPC through the optional `etcd3` library, with the few messages that its stubs lack."""

from __future__ import annotations

import functools
import os
import threading
import warnings
from pathlib import Path
from typing import Any

from ..._base.urls import parse_url
from ..._model.connection import Connection
from ..wire.errors import EtcdError, UnusableTransportError
from ..wire.tls import tls_context
from ..wire.web import knock
from .messages import MESSAGES
from .transport import Message, Transport

# Methods whose messages are not named after them.
_MESSAGE_NAMES = {"Compact": "Compaction"}
_LOADING = threading.Lock()


class GrpcLibrary(Transport):
    name = "etcd3"

    def __init__(self, connection: Connection, endpoint: str) -> None:
        try:
            with _LOADING:
                self._messages = _messages()
        except (ImportError, TypeError) as error:  # protobuf raises TypeError over stubs that it finds too old.
            cause = str(error).splitlines()[0]
            raise UnusableTransportError(endpoint, f"the Python library etcd3 cannot be loaded ({cause})") from None
        self._endpoint = endpoint
        self._channel = _channel(connection, endpoint)
        self._knocked = False

    def call(self, method: str, request: Message, timeout: float) -> Message:
        import grpc
        from google.protobuf import json_format

        try:
            reply = self._start(self._channel.unary_unary, method, request, timeout, timeout)
        except grpc.RpcError as error:
            raise self._failure(error) from None
        return dict(json_format.MessageToDict(reply, preserving_proto_field_name=True))

    def snapshot(self, path: str, timeout: float) -> None:
        import grpc

        stream = self._start(self._channel.unary_stream, "Maintenance/Snapshot", {}, timeout, None)
        received = threading.Event()
        finished = threading.Event()

        def cancel_when_silent() -> None:
            while not finished.wait(timeout) and received.is_set():
                received.clear()
            stream.cancel()

        threading.Thread(target=cancel_when_silent, daemon=True).start()
        try:
            with open(path, "wb") as file:
                for piece in stream:
                    received.set()
                    file.write(piece.blob)
        except grpc.RpcError as error:
            raise self._failure(error) from None
        finally:
            finished.set()

    def close(self) -> None:
        self._channel.close()

    def _start(self, kind: Any, method: str, request: Message, timeout: float, deadline: float | None) -> Any:
        from google.protobuf import json_format

        if not self._knocked:
            knock(self._endpoint, timeout)
            self._knocked = True
        name = method.split("/")[1]
        name = f"Auth{name}" if name.startswith(("User", "Role")) else name
        name = _MESSAGE_NAMES.get(name, name)
        request_class = self._messages[f"{name}Request"]
        response_class = self._messages[f"{name}Response"]
        stub = kind(f"/etcdserverpb.{method}", request_class.SerializeToString, response_class.FromString)
        metadata = [("token", self.token)] if self.token else None
        return stub(json_format.ParseDict(request, request_class()), timeout=deadline, metadata=metadata)

    def _failure(self, error: Any) -> EtcdError:
        broken = error.code().name in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED", "INTERNAL")
        return EtcdError(self._endpoint, error.details() or error.code().name, unanswered=broken)


def _channel(connection: Connection, endpoint: str) -> Any:
    """Made here because the library's own client would use a proxy, and TLS only with a CA file."""
    import grpc

    url = parse_url(endpoint)
    target = str(url).split("://")[1]
    options = [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0), ("grpc.use_local_subchannel_pool", 1)]
    if url.scheme == "http":
        return grpc.insecure_channel(target, options)
    tls_context(connection.tls_files)  # Names an unusable file, which gRPC would only log.
    paths = (connection.ca_cert, connection.client_key, connection.client_cert)
    credentials = grpc.ssl_channel_credentials(*(Path(path).read_bytes() if path else None for path in paths))
    return grpc.secure_channel(target, credentials, options)


@functools.lru_cache(maxsize=None)
def _messages() -> dict[str, Any]:
    """The message classes by name."""
    # Current protobuf loads the library's stubs only in its Python implementation.
    os.environ.setdefault("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        from etcd3 import etcdrpc
    from google.protobuf import descriptor_pb2, message_factory

    field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="quorate.proto", package="quorate", syntax="proto3")
    # The library's stubs are older than learners, and take the keys of a revoked permission as text.
    for message, fields in MESSAGES.items():
        declared = file.message_type.add(name=message)
        for number, kind, name, is_list in fields:
            label = field.LABEL_REPEATED if is_list else field.LABEL_OPTIONAL
            shape = (
                {"type": field.TYPE_MESSAGE, "type_name": f".quorate.{kind}"}
                if kind in MESSAGES
                else {"type": getattr(field, f"TYPE_{kind.upper()}")}
            )
            declared.field.add(name=name, number=number, label=label, **shape)
    newer = message_factory.GetMessages([file])
    return {**vars(etcdrpc), **{name: newer[f"quorate.{name}"] for name in MESSAGES}}
