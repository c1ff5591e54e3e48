"""The options by which the modules are told where etcd is, and how to be let in."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base.errors import QuorateError
from ..._base.urls import parse_url, split_list
from ..._model.connection import Connection

CONNECTION_ARGUMENTS: dict[str, dict[str, Any]] = {
    "endpoints": {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]},
    "ca_cert": {"type": "path"},
    "client_cert": {"type": "path"},
    "client_key": {"type": "path", "no_log": False},
    "user": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "timeout": {"type": "float", "default": 5},
    "transport": {"type": "str", "default": "auto", "choices": ["auto", "gateway", "etcdctl", "etcd3"]},
}


def connection_from(params: Mapping[str, Any]) -> Connection:
    """The checked connection of a module's parameters. Those that are missing or null get their defaults."""
    given = {name: params[name] for name in CONNECTION_ARGUMENTS if params.get(name) not in (None, "")}
    if "endpoints" in given:
        texts = [text for item in given["endpoints"] for text in split_list(str(item))]
        given["endpoints"] = tuple(dict.fromkeys(str(parse_url(text)) for text in texts))
    connection = Connection(**given, patient=given.get("timeout", 0) > Connection.timeout)
    if not connection.endpoints:
        raise QuorateError("The list of endpoints is empty. Give the client URL of at least one member.")
    if not 0 < connection.timeout < float("inf"):
        raise QuorateError(f"The timeout is {connection.timeout}. Give a number of seconds above 0.")
    for one, other in (("client_cert", "client_key"), ("user", "password")):
        if (one in given) != (other in given):
            raise QuorateError(f"Only one of {one} and {other} is set. Give both or neither.")
    return connection
