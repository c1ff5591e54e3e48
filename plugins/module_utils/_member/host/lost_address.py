"""Noticing that this host has lost its member's address, without asking any other host.

Where one host has moved, the others may have moved too, and their old addresses may be other machines' by now.
"""

from __future__ import annotations

import errno
import ipaddress
import os
import re
from collections.abc import Iterable
from dataclasses import replace

from ..._base.urls import Url, is_ip, split_list, valid_urls
from ..._model.members.cluster import Member
from ..._model.node import Data
from ..._model.setup import Setup, in_force
from .network import cannot_listen, read_network


def lost_listeners(setup: Setup) -> tuple[str, ...]:
    """A bind decides, because a host may be allowed to listen on an address that it holds only at times."""
    if not setup.exists or (setup.wrapper and not setup.static_pod):
        return ()
    values = [value for key, value in setup.settings.items() if re.fullmatch(r"ETCD_LISTEN_\w+_URLS", key)]
    lost = []
    for url in valid_urls(split_list(",".join(values))):
        if _is_real_address(url) and cannot_listen(replace(url, port=0)) == os.strerror(errno.EADDRNOTAVAIL):
            lost.append(url.host)
    return tuple(dict.fromkeys(lost))


def has_lost_its_address(setup: Setup, data: Data, names: Iterable[str]) -> bool:
    """`names` are etcd_address and ansible_host. Behind NAT they lead to this host, which does not own them."""
    if not setup.exists or not data.member_id:
        return False
    texts = list(split_list(setup.settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", "")))
    texts += [url for member in data.members if member.id == data.member_id for url in member.peer_urls]
    addresses = {url.host for url in valid_urls(texts) if _is_real_address(url)}
    if addresses & set(lost_listeners(setup)):
        return True
    network = read_network(names)
    leading_here = {*network.addresses, *names, *(one for found in network.resolved.values() for one in found)}
    has_public_address = any(ipaddress.ip_address(own).is_global for own in network.addresses)
    # A public address beside private ones alone is most likely that of a NAT.
    return any(has_public_address or not ipaddress.ip_address(one).is_global for one in addresses - leading_here)


def as_seen_locally(setup: Setup) -> Member:
    """The running member, with the URLs at which this host reaches it although it has lost an address."""
    own = read_network(()).addresses

    def local_urls(key: str) -> tuple[str, ...]:
        urls = []
        for url in valid_urls(split_list(in_force(setup).get(key, ""))):
            if url.is_wildcard:
                urls.append(replace(url, host="127.0.0.1"))
            elif url.is_loopback or url.host in own:
                urls.append(url)
        return tuple(map(str, urls))

    return Member("", "this member", local_urls("ETCD_LISTEN_PEER_URLS"), local_urls("ETCD_LISTEN_CLIENT_URLS"))


def _is_real_address(url: Url) -> bool:
    return is_ip(url.host) and not url.is_loopback and not url.is_wildcard
