"""Client ports that serve both HTTP and HTTPS, as they do between the two runs of `enable_tls`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..._base.urls import split_list, valid_urls
from ..._model.connection import Connection
from .local_member import local_urls


def without_plain_grpc(settings: Mapping[str, str]) -> str:
    """The http URL of such a port on which the running etcd serves no gRPC client, or an empty string."""
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", "")))
    shared = tuple(url for url in listening if url.scheme == "http" and replace(url, scheme="https") in listening)
    return next((url for url in local_urls((), shared) if not _answers(url)), "")


def _answers(url: str) -> bool:
    # These are imported late, because most members have no such port and a host compiles each import at every call.
    from ..._etcd_api.client.connect import connect_as_grpc_client
    from ..._etcd_api.wire.errors import EtcdError

    try:
        with connect_as_grpc_client(Connection(), url) as client:
            client.status()
    except EtcdError as error:
        return not error.unanswered
    return True
