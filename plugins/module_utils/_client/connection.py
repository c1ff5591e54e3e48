"""Where etcd is and how to be let in: the options that the modules share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._errors import QuorateError
from .._urls import parse_url, split_list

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


@dataclass(frozen=True)
class Connection:
    endpoints: tuple[str, ...] = ("http://127.0.0.1:2379",)
    # Paths of PEM files.
    ca_cert: str = ""
    client_cert: str = ""
    client_key: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    timeout: float = 5
    transport: str = "auto"
    # A folder to look in first for etcdctl.
    tools: str = ""


def connection_from(params: Mapping[str, Any]) -> Connection:
    """The checked connection of a module's parameters. Those that are missing or null get their defaults."""
    given = {name: params[name] for name in CONNECTION_ARGUMENTS if params.get(name) not in (None, "")}
    if "endpoints" in given:
        texts = [text for item in given["endpoints"] for text in split_list(str(item))]
        given["endpoints"] = tuple(dict.fromkeys(str(parse_url(text)) for text in texts))
    connection = Connection(**given)
    if not connection.endpoints:
        raise QuorateError("The list of endpoints is empty. Give the client URL of at least one member.")
    if not 0 < connection.timeout < float("inf"):
        raise QuorateError(f"The timeout is {connection.timeout}. Give a number of seconds above 0.")
    for one, other in (("client_cert", "client_key"), ("user", "password")):
        if (one in given) != (other in given):
            raise QuorateError(f"Only one of {one} and {other} is set. Give both or neither.")
    return connection
