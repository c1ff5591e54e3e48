"""Members that advertise no client URL which another host can use, and the settings that correct that."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .....module_utils._base.urls import Url, remote_urls, split_list, valid_urls
from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.setup import in_force
from ...advice.advice import command
from ...advice.tls_advice import downtime_consent
from ...core.wording import listed
from ...hosts.identity import CLIENT_URLS, address_of, listen_address
from ...hosts.placement import PlacedMember, Placement
from ...hosts.world import World

_LISTEN = "ETCD_LISTEN_CLIENT_URLS"
_DEFAULT_URL = "http://localhost:2379"


def of_client_urls(world: World, placement: Placement) -> Iterator[Finding]:
    if len(placement.cluster.members) < 2:
        return
    local = [placed for placed in placement.members if placed.member.healthy and _is_local_only(placed)]
    if not local:
        return
    fix = _to_real_addresses(world, placement, local)
    for placed in local:
        cause = (
            f"It advertises {', '.join(placed.member.client_urls)}, where no other host can reach it, so its data "
            "cannot be compared either."
        )
        yield Finding(WARNING, "blocked-client-port", placed.host.name, cause, fix)


def _is_local_only(placed: PlacedMember) -> bool:
    return not remote_urls(placed.member.client_urls)


def _to_real_addresses(world: World, placement: Placement, local: list[PlacedMember]) -> str:
    """The fix is not automatic, as somebody may have kept the clients of other hosts out on purpose."""
    by_host = {placed.host.name: _corrected_settings(placed) for placed in local}
    consent = downtime_consent(placement)
    variables = {"etcd_settings": "{{ by_host[inventory_hostname] | default({}) }}", "by_host": by_host}
    correction = f"`{command('cluster', world, **consent).strip('`')} -e {shlex.quote(json.dumps(variables))}`"
    writes = "Writes pause meanwhile" if consent else "Writes go on meanwhile"
    sentences = [f"Run {correction}, which restarts {listed(by_host)} in turn. {writes}."]
    opened = [placed.host.name for placed in local if _opens_plain_port(placed, by_host[placed.host.name])]
    if opened:
        sentences.append(f"Anybody on the network can then connect to {listed(opened)} over plain HTTP.")
    if any(key in placed.host.options.settings for placed in local for key in by_host[placed.host.name]):
        sentences.append("Put these values into your own etcd_settings too, or the next run brings the old ones back.")
    return " ".join(sentences)


def _corrected_settings(placed: PlacedMember) -> dict[str, str]:
    """Every listener stays, so the clients on the member's own host keep their endpoint."""
    listening = _listening(placed)
    advertised = []
    added = []
    for url in valid_urls(placed.member.client_urls) or valid_urls([_DEFAULT_URL]):
        same_port = [one for one in valid_urls(listening) if (one.scheme, one.port) == (url.scheme, url.port)]
        real = remote_urls(map(str, same_port))
        if real:
            advertised.append(real[0])
            continue
        public = replace(url, host=_address(placed))
        advertised.append(str(public))
        if not any(one.is_wildcard for one in same_port):
            added.append(replace(public, host=listen_address(placed.host, public.host)))
    settings = {CLIENT_URLS: ",".join(dict.fromkeys(advertised))}
    if added:
        kept = _not_covered(listening, added)
        settings[_LISTEN] = ",".join(dict.fromkeys((*map(str, added), *kept)))
    return settings


def _listening(placed: PlacedMember) -> tuple[str, ...]:
    return split_list(in_force(placed.host.node.setup).get(_LISTEN) or _DEFAULT_URL)


def _address(placed: PlacedMember) -> str:
    """The other members reach this host at its peer URL, so that address is known to work."""
    peers = valid_urls(remote_urls(placed.member.peer_urls))
    return peers[0].host if peers else address_of(placed.host)


def _not_covered(listening: tuple[str, ...], added: list[Url]) -> list[str]:
    """A wildcard listener takes its port on every address, so another listener on that port would fail."""
    taken = {url.port for url in added if url.is_wildcard}
    return [text for text in listening if not any(url.port in taken for url in valid_urls([text]))]


def _opens_plain_port(placed: PlacedMember, settings: Mapping[str, str]) -> bool:
    new = set(valid_urls(split_list(settings.get(_LISTEN, "")))) - set(valid_urls(_listening(placed)))
    return any(url.scheme == "http" for url in new)
