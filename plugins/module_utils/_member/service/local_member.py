"""Which etcd on this host is meant, and how this host talks to its cluster."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..._base.urls import Url, split_list, valid_urls
from ..._model.connection import Connection
from ..._model.settings.tls_files import TlsFiles
from ..._model.setup import Setup, in_force
from ..tls.client_files import choose_tls_files


@dataclass(frozen=True)
class LocalMember:
    service: str = ""
    config_file: str = ""
    data_dir: str = ""
    # What the user gave. Whatever is empty here is worked out from etcd's own settings.
    given: Connection = field(default_factory=lambda: Connection(endpoints=()))

    def setup(self) -> Setup:
        # This is imported late, because many steps do not need it and a host compiles each import at every call.
        from ..config.discover import discover

        return discover(self.service, self.config_file, self.data_dir)

    def connection(self, setup: Setup, endpoints: Iterable[str] = (), *, starting: bool = False) -> Connection:
        """A connection to `endpoints`, and to this host's own etcd first if it runs or is starting."""
        settings = in_force(setup)
        own = _endpoints_of(setup) if setup.pid or starting else ()
        urls = self.given.endpoints or tuple(dict.fromkeys((*own, *endpoints)))
        connection = replace(self.given, endpoints=urls, tools=os.path.dirname(setup.binary))
        connection = replace(connection, peer_files=self.peer_connection(setup).tls_files)
        if self.given.user and not self.given.endpoints:
            connection = self._for_own_cluster(connection, setup)
        secure = [url for url in valid_urls(urls) if url.scheme == "https"]
        # With no endpoint, the peers will name the client URLs.
        if secure or (not urls and settings.get("ETCD_CERT_FILE")):
            return connection.with_tls_files(choose_tls_files(settings, self.given.tls_files, secure))
        return connection

    def peer_connection(self, setup: Setup) -> Connection:
        settings = in_force(setup)
        pair = ("CLIENT_CERT", "CLIENT_KEY") if settings.get("ETCD_PEER_CLIENT_CERT_FILE") else ("CERT", "KEY")
        files = (settings.get(f"ETCD_PEER_{key}_FILE", "") for key in ("TRUSTED_CA", *pair))
        return Connection(timeout=self.given.timeout, patient=self.given.patient).with_tls_files(TlsFiles(*files))

    def _for_own_cluster(self, connection: Connection, setup: Setup) -> Connection:
        """An address in the settings may be another cluster's by now, so the data says whose login it is."""
        from ..data.datadir import find_data

        data = find_data(setup, self.data_dir)
        if not data.member_id:
            return connection
        return replace(connection, cluster_id=data.cluster_id, member_ids=(data.member_id,))


def _endpoints_of(setup: Setup) -> tuple[str, ...]:
    if setup.own_network:
        return _from_outside(setup, "ETCD_ADVERTISE_CLIENT_URLS", "ETCD_LISTEN_CLIENT_URLS")
    return own_endpoints(in_force(setup))


def peer_urls_of(setup: Setup) -> tuple[str, ...]:
    if setup.own_network:
        return _from_outside(setup, "ETCD_INITIAL_ADVERTISE_PEER_URLS", "ETCD_LISTEN_PEER_URLS")
    return own_peer_urls(in_force(setup))


def _from_outside(setup: Setup, advertised_key: str, listening_key: str) -> tuple[str, ...]:
    """For an etcd in a network namespace of its own. The same port on the host's loopback may be another etcd's."""
    from ..host.network import unreachable

    advertised = valid_urls(split_list(in_force(setup).get(advertised_key, "")))
    published = [url for url in advertised if not url.is_loopback and not url.is_wildcard]
    direct = []
    for url in valid_urls(split_list(in_force(setup).get(listening_key, ""))):
        direct += [replace(url, host=own) for own in setup.own_addresses if url.is_wildcard or url.host == own]
    on_loopback = [replace(url, host="127.0.0.1") for url in advertised if url not in published]
    for urls in (published, direct, on_loopback):
        closed = unreachable(urls)
        reached = [str(url) for url in urls if url not in closed]
        if reached:
            return tuple(reached)
    # Nothing answers. The URLs are still returned, so that the failed connection reports the cause.
    return tuple(map(str, published or direct or on_loopback))


def own_endpoints(settings: Mapping[str, str]) -> tuple[str, ...]:
    """Where this host's etcd listens: as advertised, which its certificate covers, and then on the host itself."""
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")))
    advertised = valid_urls(split_list(settings.get("ETCD_ADVERTISE_CLIENT_URLS", "")))
    # Where this is set, the other URLs serve gRPC alone.
    http_only = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_HTTP_URLS", "")))
    return local_urls(advertised, listening) + local_urls((), http_only)


def own_peer_urls(settings: Mapping[str, str]) -> tuple[str, ...]:
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_PEER_URLS", "http://localhost:2380")))
    advertised = valid_urls(split_list(settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", "")))
    return local_urls(advertised, listening)


def local_urls(advertised: tuple[Url, ...], listening: tuple[Url, ...]) -> tuple[str, ...]:
    bound = [replace(url, host="127.0.0.1") if url.is_wildcard else url for url in listening]
    named = [url for url in advertised if not url.is_wildcard]
    # Without TLS the listeners go first: a copied file may advertise another host.
    secure = any(url.scheme == "https" for url in bound)
    urls = named + bound if secure else bound
    return tuple(dict.fromkeys(map(str, urls)))
