"""What etcd_settings changes on a member, and which of that is refused before any restart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ....module_utils._base.urls import schemes_of, valid_urls
from ....module_utils._model.settings import setting_keys
from ....module_utils._model.settings.listeners import listening_urls
from ....module_utils._model.settings.setting_checks import quota_refusal
from ....module_utils._model.setup import BY_VARIABLE, in_force
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.identity import PEER_URLS
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.setups import quota_in
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls import trust
from .exposure import require_no_new_plain_port, shut_out_peers
from .stacked_settings import cut_off_reasons, outdated_name_reasons

# Changing one of these would give a live member another identity, or other data.
_IDENTITY = ("ETCD_NAME", "ETCD_DATA_DIR", "ETCD_WAL_DIR", PEER_URLS)


def applicable_settings(host: Host, desired: Mapping[str, str | None] | None = None) -> dict[str, str | None]:
    """The part of etcd_settings that is for a live member. The token is used up once the member has data.

    A job that brings settings of its own gives them as `desired`. They take the place of etcd_settings.
    """
    settings = host.options.settings if desired is None else desired
    return {
        key: value
        for key, value in settings.items()
        if key not in (*_IDENTITY, "ETCD_INITIAL_CLUSTER_TOKEN") and not (value and key in host.node.unknown_settings)
    }


def changed_settings(host: Host, desired: Mapping[str, str | None] | None = None) -> dict[str, str | None]:
    """The part of that which its files lack."""
    written = {**host.node.setup.variables, **host.node.setup.settings}
    return {key: value for key, value in applicable_settings(host, desired).items() if not _has(written, key, value)}


def needs_restart(host: Host) -> bool:
    """Whether the process lacks etcd_settings. That also finds a restart which an interrupted run still owes."""
    setup = host.node.setup
    running = {**setup.variables, **in_force(setup)}
    keys = {key for key, value in changed_settings(host).items() if not _has(running, key, value)}
    keys |= set(setup.restart_keys) & set(host.options.settings)
    return any(setting_keys.needs_restart(key) and key not in host.node.unknown_settings for key in keys)


def coming_into_force(host: Host, desired: Mapping[str, str | None] | None = None) -> dict[str, str | None]:
    """What a restart would change: etcd_settings, and edits that wait in the files."""
    setup = host.node.setup
    return {**{key: setup.settings.get(key) for key in setup.restart_keys}, **changed_settings(host, desired)}


def check_settings(world: World, placement: Placement, members: Sequence[PlacedMember]) -> None:
    """Refuse what can be seen to shut clients out."""
    largest = max((member.db_size for member in placement.cluster.members), default=0)
    reasons: list[str] = []
    for placed in members:
        host = placed.host
        running = in_force(host.node.setup)
        coming = {key: value for key, value in {**running, **coming_into_force(host)}.items() if value}
        if abilities_of(host).has_kubeadms_settings:
            reasons += _fixed_in_static_pod(host)
            reasons += outdated_name_reasons(host, changed_settings(host))
        # Beside TLS, a plain listener is something that the operator has plainly asked for.
        if "https" not in schemes_of(listening_urls(running)):
            require_no_new_plain_port(world, placement, host, coming)
        reasons += shut_out_peers(world, placement, host, coming)
        if abilities_of(host).has_own_apiserver:
            reasons += cut_off_reasons(world, host, running, coming)
        quota = quota_in(coming)
        if quota_refusal(quota, largest) and not 0 < quota_in(running) <= quota:
            reasons.append(f"{host.name}: {quota_refusal(quota, largest)}")
        reasons += _bad_new_certificates(world, placed, running, coming)
    if reasons:
        raise Refusal(*dict.fromkeys(reasons), code=RefusalCode.ACCESS_AT_RISK)


def _fixed_in_static_pod(host: Host) -> Iterator[str]:
    origins = host.node.setup.origins
    for key in changed_settings(host):
        if not setting_keys.is_option(key) or (key in origins and origins[key].locked):
            yield f"{host.name}: {key} cannot be changed in kubeadm's static pod: {BY_VARIABLE}."


def _bad_new_certificates(
    world: World, placed: PlacedMember, running: Mapping[str, str], coming: Mapping[str, str]
) -> Iterator[str]:
    host = placed.host
    in_use = {(leaf.cert_file, leaf.key_file, leaf.ca_file) for leaf in trust.leaves(running)}
    for leaf in trust.leaves({**coming, PEER_URLS: ",".join(placed.member.peer_urls)}):
        if (leaf.cert_file, leaf.key_file, leaf.ca_file) in in_use or leaf.is_for_etcdctl:
            continue
        bundle = host.node.certificates.pems.get(leaf.ca_file, "") if leaf.is_peer else ""
        wrong = trust.leaf_faults(host, leaf, bundle, world.now)
        if wrong:
            yield (
                f"{host.name}: The new settings name the certificate {leaf.cert_file}, which {listed(wrong)}. Put a "
                "valid one there, and run again."
            )


def identity_conflicts(placement: Placement) -> list[str]:
    reasons = []
    for placed in placement.members:
        for name, (desired, actual) in _identity_values(placed).items():
            if desired and actual and desired not in actual:
                reasons.append(
                    f"{placed.host.name}: {name} is {desired}, and the live member has {actual[0] or 'none'}. That "
                    "would change its identity or its data: take the variable out or, for a second cluster on this "
                    "host, set etcd_service too."
                )
    return reasons


def _identity_values(placed: PlacedMember) -> dict[str, tuple[object, Sequence[object]]]:
    """For each variable, the value that is asked for, and the values that the live member has."""
    member = placed.member
    options = placed.host.options
    return {
        "etcd_name": (options.name or options.settings.get("ETCD_NAME"), [member.name] if member.started else []),
        "ETCD_WAL_DIR": (_bare(options.settings.get("ETCD_WAL_DIR")), [_bare(placed.host.node.data.wal_path)]),
        "etcd_peer_port": (options.peer_port, [url.port for url in valid_urls(member.peer_urls)]),
        "etcd_client_port": (options.client_port, [url.port for url in valid_urls(member.client_urls)]),
        PEER_URLS: (options.settings.get(PEER_URLS), [",".join(member.peer_urls)]),
    }


def _has(observed: Mapping[str, str], key: str, value: str | None) -> bool:
    """An observation leaves out empty values, as etcd does."""
    return (observed.get(key) or None) == (value or None)


def _bare(path: str | None) -> str:
    return (path or "").rstrip("/")
