"""The name and address that a host has, or would get."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from contextlib import suppress

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.urls import Url, is_ip, normal_host, split_list, valid_urls
from .world import Host

PEER_URLS = "ETCD_INITIAL_ADVERTISE_PEER_URLS"
CLIENT_URLS = "ETCD_ADVERTISE_CLIENT_URLS"


def desired_name(host: Host) -> str:
    return host.options.name or host.options.settings.get("ETCD_NAME") or ""


def address_of(host: Host) -> str:
    """etcd_address, else ansible_host if the host owns it, else the default route's address."""
    if host.options.address:
        return host.options.address
    network = host.node.network
    in_inventory = inventory_address(host)
    return in_inventory if network.own_address(in_inventory) else network.default_address


def listen_address(host: Host, address: str) -> str:
    """etcd listens only on an address that the host owns, and never on a name. Otherwise it must listen on all."""
    owned = host.node.network.own_address(address)
    if owned:
        return owned
    return "::" if is_ip(address) and ":" in address else "0.0.0.0"


def inventory_address(host: Host) -> str:
    with suppress(QuorateError):
        return normal_host(host.address or host.name)
    return ""


def configured_urls(host: Host, key: str) -> tuple[Url, ...]:
    return valid_urls(split_list(host.node.setup.settings.get(key, "")))


def answers_to(host: Host, url_host: str, resolved: Iterable[str] = ()) -> bool:
    """Whether a URL's host is this host. `resolved` is what other hosts' resolvers give for it."""
    own = {host.options.address}
    if host.seen:
        own.update(host.node.network.addresses)
    else:
        own.add(inventory_address(host))
    wanted = {url_host, *resolved} - {""}
    return bool(own & wanted) or bool(host.node.network.own_address(url_host))


def founder_ids(peer_urls: Iterable[str], token: str) -> tuple[str, str]:
    """The member and cluster ID that etcd derives for a cluster of one."""
    member = hashlib.sha1(("".join(sorted(peer_urls)) + token).encode(), usedforsecurity=False).digest()[:8]
    cluster = hashlib.sha1(member, usedforsecurity=False).digest()[:8]
    return f"{int.from_bytes(member, 'big'):x}", f"{int.from_bytes(cluster, 'big'):x}"
