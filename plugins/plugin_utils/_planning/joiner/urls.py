"""A member's URLs, with a joiner's addresses in them."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.urls import Url, is_ip, is_loopback, split_list, valid_urls
from ..._analysis.hosts.identity import listen_address
from ..._analysis.hosts.world import Host

# Listeners that etcd has only if it is told to. They keep their ports, and may well be on loopback alone.
EXTRA_LISTENERS = ("ETCD_LISTEN_METRICS_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS")
# The host bits of the widest networks in use: a /16 in IPv4, and a /48 in IPv6.
_IPV4_HOST_BITS = 16
_IPV6_HOST_BITS = 80


def mirrored(host: Host, key: str, model: str, model_address: str, address: str) -> tuple[str, list[str]]:
    """The joiner's value for the setting `key`, made from the model's value, and the model's URLs that it lacks."""
    listens = "LISTEN" in key
    bound = listen_address(host, address)
    models = valid_urls(split_list(model))
    lacking = [text for text in split_list(model) if not valid_urls([text])]

    real = list(dict.fromkeys(url.host for url in models if not url.is_wildcard and not url.is_loopback))
    main = model_address if model_address in real else next(iter(real), "")
    own = host.node.network.addresses
    spare = [one for one in own if one != bound]
    # For each further address of the model, the joiner's address in that network, or "" if it has none there.
    counterparts = {other: _nearest(spare, other) for other in real if other != main}
    # Clients and peers may each have a network of their own.
    if main != model_address and _nearest(own, main) not in ("", bound):
        counterparts[main] = _nearest(own, main)
    elif _is_in_unknown_network(main, model_address, own):
        lacking += [str(url) for url in models if url.host == main]

    urls = []
    for url in models:
        is_same_on_any_host = url.is_wildcard or url.is_loopback
        if counterparts.get(url.host) == "":
            lacking.append(str(url))
        elif is_same_on_any_host and (listens or real):
            urls.append(url)
        else:
            usual = bound if listens else address
            urls.append(replace(url, host=counterparts.get(url.host) or usual))
    urls = _reachable_from_outside(key, urls, bound)
    port = _given_port(host, key)
    urls = [Url(url.scheme, url.host, port or url.port) for url in urls]
    if listens:
        urls = _without_covered_listeners(urls)
    return ",".join(dict.fromkeys(map(str, urls))), lacking


def _given_port(host: Host, key: str) -> int:
    """The port that a variable asks for, or 0 if the model's port stays."""
    if key in EXTRA_LISTENERS:
        return 0
    return host.options.peer_port if "PEER" in key else host.options.client_port


def _is_in_unknown_network(address: str, model_address: str, own: Sequence[str]) -> bool:
    """Whether the address is neither in the network of the model's peer URL, nor in one of the joiner's."""
    if not is_ip(address) or not is_ip(model_address) or is_loopback(model_address):
        return False
    return not _nearest((*own, model_address), address)


def _reachable_from_outside(key: str, urls: list[Url], bound: str) -> list[Url]:
    """A model may be on loopback alone, but other hosts must be able to reach a joiner."""
    is_for_clients = "CLIENT" in key
    if "LISTEN" not in key:
        # Other hosts cannot use an advertised peer URL on loopback.
        return urls if is_for_clients else [url for url in urls if not url.is_loopback]
    if key in EXTRA_LISTENERS or not all(url.is_loopback for url in urls):
        return urls
    opened = [replace(url, host=bound) for url in urls[:1]]
    return [*opened, *urls] if is_for_clients else opened


def _without_covered_listeners(urls: Sequence[Url]) -> list[Url]:
    """A wildcard listener takes its port for IPv4 and IPv6 alike, so another listener on that port would fail."""
    taken = {url.port for url in urls if url.is_wildcard}
    return [url for url in urls if url.is_wildcard or url.port not in taken]


def _nearest(addresses: Sequence[str], other: str) -> str:
    """The closest of the addresses that are in the same network as `other`, or an empty string."""
    if not is_ip(other):
        return ""
    is_ipv6 = ":" in other
    host_bits = _IPV6_HOST_BITS if is_ipv6 else _IPV4_HOST_BITS

    def differing_bits(address: str) -> int:
        return (int(ipaddress.ip_address(address)) ^ int(ipaddress.ip_address(other))).bit_length()

    same_family = [address for address in addresses if (":" in address) == is_ipv6]
    near = [address for address in same_family if differing_bits(address) <= host_bits]
    return min(near, key=differing_bits, default="")
