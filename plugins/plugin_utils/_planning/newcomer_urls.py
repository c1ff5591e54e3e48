"""A member's URLs, with a newcomer's addresses in them."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._base.urls import Url, is_ip, is_loopback, split_list, valid_urls
from .._analysis.world import Host

# Listeners that etcd has only if it is told to. They keep their ports, and may well be on loopback alone.
EXTRA_LISTENERS = ("ETCD_LISTEN_METRICS_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS")


def mirrored(host: Host, key: str, model: str, model_address: str, address: str) -> tuple[str, list[str]]:
    """The newcomer's value, and the model's URLs that it lacks. etcd listens on addresses, never on a name."""
    listens, extra = "LISTEN" in key, key in EXTRA_LISTENERS
    port = 0 if extra else host.options.peer_port if "PEER" in key else host.options.client_port
    bound = host.node.network.own_address(address) or ("::" if is_ip(address) and ":" in address else "0.0.0.0")
    models = valid_urls(split_list(model))
    real = list(dict.fromkeys(url.host for url in models if not url.is_wildcard and not url.is_loopback))
    main = model_address if model_address in real else next(iter(real), "")
    own, lacking = host.node.network.addresses, [text for text in split_list(model) if not valid_urls([text])]
    counterparts = {other: _nearest([one for one in own if one != bound], other) for other in real if other != main}
    # Clients and peers may each have a network of their own.
    if main != model_address and _nearest(own, main) not in ("", bound):
        counterparts[main] = _nearest(own, main)
    elif (
        is_ip(main)
        and is_ip(model_address)
        and not is_loopback(model_address)
        and not _nearest((*own, model_address), main)
    ):
        lacking += [str(url) for url in models if url.host == main]
    urls = []
    for url in models:
        if counterparts.get(url.host) == "":
            lacking.append(str(url))
        elif (listens or real) and (url.is_wildcard or url.is_loopback):
            urls.append(url)
        else:
            urls.append(replace(url, host=counterparts.get(url.host) or (bound if listens else address)))
    if listens and not extra and all(url.is_loopback for url in urls):
        urls = [replace(url, host=bound) for url in urls[:1]] + (urls if "CLIENT" in key else [])
    # Other hosts can use no advertised peer URL on loopback.
    urls = [
        Url(url.scheme, url.host, port or url.port) for url in urls if listens or "CLIENT" in key or not url.is_loopback
    ]
    # A wildcard listener takes its port for IPv4 and IPv6 alike.
    wild = {url.port for url in urls if url.is_wildcard and listens}
    return ",".join(dict.fromkeys(str(url) for url in urls if url.is_wildcard or url.port not in wild)), lacking


def _nearest(addresses: Sequence[str], other: str) -> str:
    """The one that is in the same network as `other`, or an empty string. The widest in use are a /16 and a /48."""
    alike = [one for one in addresses if is_ip(other) and (":" in one) == (":" in other)]
    bits = {one: (int(ipaddress.ip_address(one)) ^ int(ipaddress.ip_address(other))).bit_length() for one in alike}
    return min((one for one in alike if bits[one] <= (80 if ":" in one else 16)), key=bits.__getitem__, default="")
