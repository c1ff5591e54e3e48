"""What a member's settings become on the way from HTTP to TLS, and on the way back.

Each function gives the settings of one roll, or none where the process and its files have them already. So a run
sees from the hosts alone what an interrupted one has left to do.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Dict, Optional

from .....module_utils._base.urls import same_urls, schemes_of, split_list, with_scheme
from .....module_utils._model.record import TlsMove
from .....module_utils._model.setup import in_force
from ...._analysis.hosts.identity import CLIENT_URLS, PEER_URLS
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...._analysis.tls import trust
from ...._analysis.tls.peer_names import ALLOWED_HOSTNAME, PEER_NAME, can_limit_peers, manages_peer_names
from ...joiner.template import tls_layout

Settings = Dict[str, Optional[str]]
LISTEN_CLIENTS = "ETCD_LISTEN_CLIENT_URLS"
LISTEN_PEERS = "ETCD_LISTEN_PEER_URLS"
CLIENT_LISTENERS = (LISTEN_CLIENTS, "ETCD_LISTEN_CLIENT_HTTP_URLS")
URL_SETTINGS = (*CLIENT_LISTENERS, CLIENT_URLS, LISTEN_PEERS, PEER_URLS)


def with_certificates(placed: PlacedMember, limits_peers: bool) -> Settings:
    """Every client listener also serves https on its port. The peers' files are named too.

    A member dials an https peer with those files, also while it listens on HTTP itself.
    """
    urls = _urls(placed)
    both = {key: (*urls[key], *with_scheme(urls[key], "https")) for key in CLIENT_LISTENERS}
    return _unless_in_force(placed, {**_as_settings(placed, both), **new_certificate_settings(placed, limits_peers)})


def with_peer_scheme(placed: PlacedMember, scheme: str) -> Settings:
    urls = _urls(placed)
    lists = {key: with_scheme(urls[key], scheme) for key in (LISTEN_PEERS, PEER_URLS)}
    return _unless_in_force(placed, _as_settings(placed, lists))


def without_http(placed: PlacedMember) -> Settings:
    urls = _urls(placed)
    lists = {key: with_scheme(urls[key], "https") for key in (*CLIENT_LISTENERS, CLIENT_URLS)}
    return _unless_in_force(placed, _as_settings(placed, lists))


def without_certificates(placed: PlacedMember, move: TlsMove) -> Settings:
    """A side that had TLS before the move keeps all its listeners, as its clients may use any of them by now."""
    urls = _urls(placed)
    lists = {key: with_scheme(urls[key], "http") for key in CLIENT_LISTENERS if move.plain_clients}
    plain_peers = not serves_tls(placed, peers=True)
    files: Settings = {}
    for key in tls_layout(placed.host.options):
        is_plain = plain_peers if "PEER" in key else move.plain_clients
        if is_plain:
            files[key] = None
    if plain_peers and placed.host.node.setup.settings.get(ALLOWED_HOSTNAME) == PEER_NAME:
        files[ALLOWED_HOSTNAME] = None
    return _unless_in_force(placed, {**_as_settings(placed, lists), **files})


def new_certificate_settings(placed: PlacedMember, limits_peers: bool) -> dict[str, str]:
    """Those of each side, clients or peers, that serves no TLS yet. Files that the member names already are kept."""
    own = placed.host.node.setup.settings
    settings = {
        key: own.get(key, value) if key.endswith("_FILE") else value
        for key, value in tls_layout(placed.host.options).items()
        if not serves_tls(placed, peers="PEER" in key)
    }
    if limits_peers and not serves_tls(placed, peers=True):
        settings[ALLOWED_HOSTNAME] = own.get(ALLOWED_HOSTNAME, PEER_NAME)
    return settings


def can_limit_all_peers(world: World, placement: Placement) -> bool:
    """Whether every member is sure to get a peer certificate with the name that the peer ports will ask for."""
    for placed in placement.members:
        host = placed.host
        if not manages_peer_names(host) or not can_limit_peers(host, placed.member.version):
            return False
        # Such a member keeps its certificate.
        if serves_tls(placed, peers=True) and not in_force(host.node.setup).get(ALLOWED_HOSTNAME):
            return False
        if not all(trust.find_signer(bundle, world, placement) for bundle in trust.trusted_files(host).values()):
            return False
    return True


def final_urls(placed: PlacedMember) -> dict[str, str]:
    """What the member will advertise, which its certificates must cover."""
    return {key: ",".join(with_scheme(_urls(placed)[key], "https")) for key in (CLIENT_URLS, PEER_URLS)}


def serves_http(placed: PlacedMember, *, peers: bool) -> bool:
    urls = _urls(placed)
    keys = (LISTEN_PEERS, PEER_URLS) if peers else CLIENT_LISTENERS
    served = [url for key in keys for url in urls[key]]
    if peers:
        served += placed.member.peer_urls
    return "http" in schemes_of(served)


def serves_tls(placed: PlacedMember, *, peers: bool) -> bool:
    urls = _urls(placed)
    keys = (LISTEN_PEERS,) if peers else CLIENT_LISTENERS
    return "https" in schemes_of(url for key in keys for url in urls[key])


def _urls(placed: PlacedMember, settings: Mapping[str, str] | None = None) -> dict[str, tuple[str, ...]]:
    """The lists in these settings, or else those that the member runs with. etcd's defaults are filled in."""
    defaults = {
        LISTEN_CLIENTS: "http://localhost:2379",
        LISTEN_PEERS: "http://localhost:2380",
        # etcd may put the host's own address in place of localhost there.
        CLIENT_URLS: ",".join(with_scheme(placed.member.client_urls, "http")),
        PEER_URLS: ",".join(placed.member.peer_urls),
    }
    given = in_force(placed.host.node.setup) if settings is None else settings
    values = {**defaults, **given}
    return {key: split_list(values.get(key, "")) for key in URL_SETTINGS}


def _as_settings(placed: PlacedMember, lists: Mapping[str, tuple[str, ...]]) -> Settings:
    """The lists that change."""
    now = _urls(placed)
    written = _urls(placed, placed.host.node.setup.settings)
    changed: Settings = {
        key: ",".join(dict.fromkeys(new))
        for key, new in lists.items()
        if not (same_urls(new, now[key]) and same_urls(new, written[key]))
    }
    if LISTEN_CLIENTS in changed:
        # etcd does not start with this listener set and no advertised URL.
        changed.setdefault(CLIENT_URLS, ",".join(now[CLIENT_URLS]))
    return changed


def _unless_in_force(placed: PlacedMember, settings: Settings) -> Settings:
    setup = placed.host.node.setup
    return {
        key: value
        for key, value in settings.items()
        if not in_force(setup).get(key) == setup.settings.get(key) == value
    }
