"""Which of a member's ports anybody on the network can use, and the way to close them."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._base.urls import split_list, valid_urls
from .advice import command
from .placement import Placement
from .world import World

# The peer port serves the whole API too. The metrics listener serves no keys.
_LISTENERS = ("ETCD_LISTEN_CLIENT_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS", "ETCD_LISTEN_PEER_URLS")


def listening_urls(settings: Mapping[str, str]) -> list[str]:
    """etcd's defaults, which are on localhost, are left out."""
    return [url for key in _LISTENERS for url in split_list(settings.get(key, ""))]


def open_plain_urls(settings: Mapping[str, str]) -> list[str]:
    urls = valid_urls(listening_urls(settings))
    return [str(url) for url in urls if url.scheme == "http" and not url.is_loopback]


def downtime_consent(placement: Placement) -> dict[str, str]:
    """What a command that restarts the members needs in a cluster that is too small to keep its quorum."""
    return {"etcd_allow_downtime": "true"} if len(placement.cluster.voters) <= 2 else {}


def to_tls(world: World, placement: Placement) -> str:
    consent = downtime_consent(placement)
    begin = command("enable_tls", world, **consent)
    finish = command("enable_tls", world, etcd_enable_tls_finish="true", **consent)
    return f"run {begin}, give the clients their certificates, and run {finish}."
