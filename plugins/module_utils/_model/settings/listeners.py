"""Which of a member's ports anybody on the network can use."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.urls import split_list, valid_urls

OPEN_TO_THE_NETWORK = "so anybody on the network can read its traffic and connect"
# The peer port serves the whole API too. The metrics listener serves no keys.
_LISTENERS = ("ETCD_LISTEN_CLIENT_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS", "ETCD_LISTEN_PEER_URLS")


def listening_urls(settings: Mapping[str, str]) -> list[str]:
    """etcd's defaults, which are on localhost, are left out."""
    return [url for key in _LISTENERS for url in split_list(settings.get(key, ""))]


def open_plain_urls(settings: Mapping[str, str]) -> list[str]:
    urls = valid_urls(listening_urls(settings))
    return [str(url) for url in urls if url.scheme == "http" and not url.is_loopback]
