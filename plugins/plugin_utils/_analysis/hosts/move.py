"""One member's change of address, and the URLs and settings that follow from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ....module_utils._base.urls import same_urls, split_list, valid_urls
from ....module_utils._model.members.cluster import Member
from ....module_utils._model.setup import in_force
from .identity import CLIENT_URLS, PEER_URLS, configured_urls
from .placement import PlacedMember
from .world import Host

PEER_LISTENERS = "ETCD_LISTEN_PEER_URLS"
LISTENERS = (PEER_LISTENERS, "ETCD_LISTEN_CLIENT_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS", "ETCD_LISTEN_METRICS_URLS")
_ADVERTISED = (PEER_URLS, CLIENT_URLS, "ETCDCTL_ENDPOINTS")
# No two members may have one peer URL. So a member whose URL another needs is first registered this many ports higher.
_PARKING_DISTANCE = 10000
_PORTS = 1 << 16


@dataclass(frozen=True)
class Move:
    """One member's change of address. Its mappings are empty for a member that stays."""

    host: Host
    member: Member
    # The address or DNS name that it is to have.
    address: str
    # From each old address or name to the new one: in the URLs that it advertises, and in those that it listens on.
    advertised: dict[str, str]
    listening: dict[str, str]
    # The address at which it is registered no longer leads to its host.
    is_lost: bool = False
    # Why the new address cannot be told or used, and the way forward.
    refusal: str = ""

    @property
    def placed(self) -> PlacedMember:
        return PlacedMember(self.host, self.member)

    @property
    def peer_urls(self) -> tuple[str, ...]:
        ports = {url.port for url in configured_urls(self.host, PEER_LISTENERS)}
        return _mapped((_unparked(text, ports) for text in self.member.peer_urls), self.advertised)

    @property
    def client_urls(self) -> tuple[str, ...]:
        return _mapped(self.member.client_urls, self.advertised)

    @property
    def has_old_address_too(self) -> bool:
        """Whether the host still has an address that the member leaves, as in a planned move."""
        return any(map(self.host.node.network.own_address, self.advertised))

    @property
    def is_registered(self) -> bool:
        return same_urls(self.member.peer_urls, self.peer_urls)

    def settings(self, *, keep_old_listeners: bool = False) -> dict[str, str]:
        """The final value of each URL setting that the member has."""
        setup = self.host.node.setup
        written = {**setup.variables, **setup.settings}
        values = {key: _mapped(split_list(written[key]), self.advertised) for key in _ADVERTISED if key in written}
        for key in (key for key in LISTENERS if key in written):
            values[key] = _mapped(split_list(written[key]), self.listening)
            if keep_old_listeners and not any(url.is_wildcard for url in valid_urls(values[key])):
                values[key] += self._old_listeners(key)
        return {key: ",".join(urls) for key, urls in values.items()}

    def lacking(self, *, keep_old_listeners: bool = False) -> dict[str, str]:
        """The part of `settings` that the member's files lack, or its process."""
        wanted = self.settings(keep_old_listeners=keep_old_listeners)
        setup = self.host.node.setup
        written = {**setup.variables, **setup.settings}
        # A process never reads the peer URLs that it advertises again.
        running = {**written, **in_force(setup), PEER_URLS: written.get(PEER_URLS, "")}
        lacking = {}
        for key, value in wanted.items():
            has_old_address = self._has_old_address(key, running[key]) or self._has_old_address(key, written[key])
            is_in_force = all(same_urls(split_list(value), split_list(now[key])) for now in (written, running))
            if has_old_address and not is_in_force:
                lacking[key] = value
        return lacking

    def _has_old_address(self, key: str, value: str) -> bool:
        mapping = self.listening if key in LISTENERS else self.advertised
        return any(url.host in mapping for url in valid_urls(split_list(value)))

    def _old_listeners(self, key: str) -> tuple[str, ...]:
        """Those of the running process that still work."""
        urls = valid_urls(split_list(in_force(self.host.node.setup).get(key, "")))
        own = self.host.node.network.addresses
        return tuple(str(url) for url in urls if url.host in self.listening and url.host in own)

    @property
    def is_due(self) -> bool:
        return bool(self.refusal or self.lacking() or not self.is_registered)


def parked(peer_urls: Iterable[str]) -> tuple[str, ...]:
    return tuple(str(replace(url, port=(url.port + _PARKING_DISTANCE) % _PORTS)) for url in valid_urls(peer_urls))


def _unparked(text: str, listening_ports: set[int]) -> str:
    for url in valid_urls([text]):
        port = (url.port - _PARKING_DISTANCE) % _PORTS
        if port in listening_ports and url.port not in listening_ports:
            return str(replace(url, port=port))
    return text


def _mapped(texts: Iterable[str], mapping: dict[str, str]) -> tuple[str, ...]:
    """Each URL once. One that does not change keeps its spelling."""
    urls = []
    for text in texts:
        url = next(iter(valid_urls([text])), None)
        urls.append(str(replace(url, host=mapping[url.host])) if url and url.host in mapping else text)
    return tuple(dict.fromkeys(urls))
