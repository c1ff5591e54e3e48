"""Members that were added by hand in a way that lets them never start."""

from __future__ import annotations

from ....module_utils._base.urls import remote_urls, split_list, valid_urls
from ....module_utils._model.members.cluster import Member
from .identity import CLIENT_URLS, PEER_URLS, configured_urls
from .placement import Placement
from .world import Host

_DEFAULT_CLIENT_PORT = 2379


def why_join_is_stuck(placement: Placement, member: Member) -> str:
    """Why no start can finish this member's join, in whole sentences. It is empty if a start may."""
    if member.started:
        return ""
    causes = []
    if _is_on_the_client_port(placement, member):
        causes.append(f"Its peer URL {', '.join(member.peer_urls)} has the client port.")
    if remote_urls(member.peer_urls):
        for other in placement.cluster.members:
            if other.started and _is_at_localhost(other):
                causes.append(f"It cannot reach {other.name}, which is registered as {', '.join(other.peer_urls)}.")
    return " ".join(causes)


def has_wrong_peer_port(placement: Placement, member: Member) -> bool:
    """Whether the wrong peer URL is in the host's own settings too, where `member add` says to put it."""
    place = placement.place_of(member)
    return bool(place and _is_configured_as(place.host, member)) and _is_on_the_client_port(placement, member)


def _is_at_localhost(member: Member) -> bool:
    urls = valid_urls(member.peer_urls)
    return bool(urls) and all(url.is_loopback for url in urls)


def _is_on_the_client_port(placement: Placement, member: Member) -> bool:
    return any(url.port in _client_ports(placement, member) for url in valid_urls(member.peer_urls))


def _client_ports(placement: Placement, member: Member) -> set[int]:
    """The ports at which this member would serve clients: its host's own choice, or else the other members'."""
    place = placement.place_of(member)
    own = _chosen_client_ports(place.host, member) if place else set()
    others = valid_urls(url for other in placement.cluster.members for url in other.client_urls)
    return own or {url.port for url in others} or {_DEFAULT_CLIENT_PORT}


def _chosen_client_ports(host: Host, member: Member) -> set[int]:
    given = valid_urls(split_list(host.options.settings.get(CLIENT_URLS) or ""))
    if given:
        return {url.port for url in given}
    if host.options.client_port:
        return {host.options.client_port}
    if _is_configured_as(host, member):
        return {url.port for url in configured_urls(host, CLIENT_URLS)}
    return set()


def _is_configured_as(host: Host, member: Member) -> bool:
    return set(configured_urls(host, PEER_URLS)) == set(valid_urls(member.peer_urls))
