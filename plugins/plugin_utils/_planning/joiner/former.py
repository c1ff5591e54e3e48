"""A member that was known by DNS names keeps its name and those URLs when its host joins again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._base.urls import Url, is_ip, split_list, valid_urls
from ....module_utils._model.members.cluster import Member
from ....module_utils._model.record import Removal
from ..._analysis.hosts.placement import HostPlace, Placement
from ..._analysis.hosts.world import Host


@dataclass(frozen=True)
class FormerMember:
    # Empty if there is no name to keep.
    name: str = ""
    # Each list is empty unless one of its URLs has a DNS name that still leads to the host.
    peer_urls: tuple[Url, ...] = ()
    client_urls: tuple[Url, ...] = ()
    # For the name or address in each of these URLs, the host's own address that it leads to.
    addresses: Mapping[str, str] = field(default_factory=dict)


def former_members(placement: Placement) -> dict[str, FormerMember]:
    """By the host's name."""
    restore = placement.record.restore
    # The removals are those of the cluster that is being replaced, and a restore has its own list of the old members.
    if restore and not restore.finished:
        return {}
    found = {}
    for place in placement.places:
        # A learner that has lost its data is still in the member list.
        entry = place.member if place.member and place.member.started else placement.removal_of(place.host)
        if entry and place.host.seen:
            found[place.host.name] = _former_member(placement, place, entry)
    return found


def with_former_urls(
    advertised: str, listening: str, former: Sequence[Url], addresses: Mapping[str, str]
) -> tuple[str, str]:
    """The URLs to advertise and to listen on for peers or for clients, in place of those made from the model's."""
    schemes = [url.scheme for url in valid_urls(split_list(advertised))]
    if not former or not schemes:
        return advertised, listening
    # The cluster may have moved to TLS since the member was removed.
    urls = [url if url.scheme in schemes else replace(url, scheme=schemes[0]) for url in former]
    ports = {url.port for url in urls}
    listeners = [url for url in valid_urls(split_list(listening)) if url.port in ports or url.is_loopback]
    for url in urls:
        needed = replace(url, host=addresses[url.host])
        if not any(_covers(listener, needed) for listener in listeners):
            listeners.append(needed)
    return _joined(urls), _joined(listeners)


def _covers(listener: Url, url: Url) -> bool:
    return listener.port == url.port and (listener.is_wildcard or listener.host == url.host)


def _joined(urls: Sequence[Url]) -> str:
    return ",".join(dict.fromkeys(map(str, urls)))


def _former_member(placement: Placement, place: HostPlace, entry: Member | Removal) -> FormerMember:
    host = place.host
    others = [member for member in placement.cluster.members if member != place.member]
    peers = valid_urls(entry.peer_urls)
    clients = valid_urls(entry.client_urls)
    # With another etcd_address, the operator has chosen where the new member is reached.
    if host.options.address not in ("", *(url.host for url in peers)):
        return FormerMember()
    taken = {url for member in others for url in valid_urls((*member.peer_urls, *member.client_urls))}
    addresses = {url.host: _address_for(placement, host, url) for url in (*peers, *clients)}

    def kept(urls: Sequence[Url], given_port: int) -> tuple[Url, ...]:
        own = [url for url in urls if addresses[url.host] and url not in taken]
        if all(is_ip(url.host) for url in own):
            return ()
        return tuple(replace(url, port=given_port or url.port) for url in own)

    peer_urls = kept(peers, host.options.peer_port)
    client_urls = kept(clients, host.options.client_port)
    if not peer_urls and not client_urls:
        return FormerMember()
    # "default" is what etcd calls a member that was given no name.
    is_name_usable = entry.name not in ("default", *(member.name for member in others))
    return FormerMember(entry.name if is_name_usable else "", peer_urls, client_urls, addresses)


def _address_for(placement: Placement, host: Host, url: Url) -> str:
    """The host's address to which the members are led by this URL, or an empty string.

    The host's own resolver does not count: it may give a loopback address for the host's name, as Debian's does.
    """
    found = [url.host]
    for placed in placement.members:
        found += placed.host.node.network.resolved.get(url.host, ())
    return next((address for address in found if address in host.node.network.addresses), "")
