"""Which etcd on this host is meant, and how this host talks to its cluster."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from .._base.errors import QuorateError
from .._base.urls import Url, split_list, valid_urls
from .._model.connection import Connection
from .._model.setup import Setup, in_force
from .._model.tls_files import TlsFiles

# Client certificates that people keep beside the CA, for clusters whose own certificates are for serving only.
_CLIENT_FILES = ("healthcheck-client", "client", "etcd-client", "../apiserver-etcd-client")


@dataclass(frozen=True)
class LocalMember:
    service: str = ""
    config_file: str = ""
    data_dir: str = ""
    # What the user gave. Whatever is empty here is worked out from etcd's own settings.
    given: Connection = field(default_factory=lambda: Connection(endpoints=()))

    def setup(self) -> Setup:
        # Many steps never ask, and a host compiles what it imports at every call.
        from .config.discover import discover

        return discover(self.service, self.config_file)

    def connection(self, setup: Setup, endpoints: Iterable[str] = (), *, starting: bool = False) -> Connection:
        """A connection to `endpoints`, and to this host's own etcd first if it runs or is starting."""
        settings = in_force(setup)
        own = own_endpoints(settings) if setup.pid or starting else ()
        urls = self.given.endpoints or tuple(dict.fromkeys((*own, *endpoints)))
        connection = replace(self.given, endpoints=urls, tools=os.path.dirname(setup.binary))
        secure = [url for url in valid_urls(urls) if url.scheme == "https"]
        if not secure:
            return connection
        return connection.with_tls_files(self._access(settings, secure))

    def peer_connection(self, setup: Setup) -> Connection:
        settings = in_force(setup)
        files = (settings.get(f"ETCD_PEER_{key}_FILE", "") for key in ("TRUSTED_CA", "CERT", "KEY"))
        return Connection(timeout=self.given.timeout).with_tls_files(TlsFiles(*files))

    def _access(self, settings: Mapping[str, str], urls: list[Url]) -> TlsFiles:
        ca_file = self.given.ca_cert or settings.get("ETCD_TRUSTED_CA_FILE") or settings.get("ETCD_CA_FILE", "")
        if self.given.client_cert:
            return TlsFiles(ca_file, self.given.client_cert, self.given.client_key)
        pairs = [
            (settings.get(f"ETCD_{side}CERT_FILE", ""), settings.get(f"ETCD_{side}KEY_FILE", ""))
            for side in ("", "PEER_")
        ]
        folder = os.path.dirname(ca_file)
        for stem in (os.path.normpath(f"{folder}/{name}") for name in _CLIENT_FILES):
            pairs += [(f"{stem}.crt", f"{stem}.key"), (f"{stem}.pem", f"{stem}-key.pem")]
        choices = [TlsFiles(ca_file, *pair) for pair in dict.fromkeys(pairs) if all(map(os.path.isfile, pair))]
        if len(choices) < 2:
            return choices[0] if choices else TlsFiles(ca_file)
        return next((access for access in choices if not _rejected(access, urls)), choices[0])


def own_endpoints(settings: Mapping[str, str]) -> tuple[str, ...]:
    """Where this host's etcd listens: as advertised, which its certificate covers, and then on the host itself."""
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")))
    advertised = valid_urls(split_list(settings.get("ETCD_ADVERTISE_CLIENT_URLS", "")))
    return local_urls(advertised, listening)


def own_peer_urls(settings: Mapping[str, str]) -> tuple[str, ...]:
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_PEER_URLS", "http://localhost:2380")))
    advertised = valid_urls(split_list(settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", "")))
    return local_urls(advertised, listening)


def local_urls(advertised: tuple[Url, ...], listening: tuple[Url, ...]) -> tuple[str, ...]:
    bound = [replace(url, host="127.0.0.1") if url.is_wildcard else url for url in listening]
    named = [url for url in advertised if not url.is_wildcard]
    # Without TLS the listeners go first: a copied file may advertise another host.
    secure = any(url.scheme == "https" for url in bound)
    return tuple(dict.fromkeys(str(url) for url in (named + bound if secure else bound)))


def _rejected(access: TlsFiles, urls: list[Url]) -> bool:
    """Whether etcd turns this certificate down. Silence is no verdict, as another certificate would not help."""
    import http.client
    import ssl

    from .._etcd_api.tls import tls_context

    for url in urls[:2]:
        try:
            # Nothing is sent here but the certificate; the real connection verifies the server.
            context = tls_context(access, verify=False)
            probe = http.client.HTTPSConnection(url.host, url.port, timeout=1, context=context)
            try:
                probe.request("GET", "/version")
                probe.getresponse().read()
            finally:
                probe.close()
            return False
        except (QuorateError, ssl.SSLError, ConnectionResetError, BrokenPipeError, PermissionError):
            return True
        except (OSError, http.client.HTTPException):
            continue
    return False
