"""The one roll that all maintenance shares: sick members first, the leader last, one at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...module_utils._base.urls import valid_urls
from ...module_utils._model.cluster import rolling_order, with_member
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.member import RestartMember
from ...module_utils._model.quorum import restart_refusal
from ...module_utils._model.setup import in_force
from .._analysis.identity import PEER_URLS
from .._analysis.placement import PlacedMember, Placement
from .._analysis.setups import forces_new_cluster
from .._analysis.wording import listed
from .._analysis.world import Host, Refusal
from . import apiservers
from .guards import require_quorum, require_startable
from .kubeadm import require_changeable
from .steps import Draft

# Changing one of these would give a live member another identity, or other data.
_IDENTITY = ("ETCD_NAME", "ETCD_DATA_DIR", "ETCD_WAL_DIR", PEER_URLS)


def roll(
    draft: Draft,
    placement: Placement,
    members: Sequence[PlacedMember],
    title: str,
    work: Callable[[PlacedMember, bool], Operation],
) -> None:
    """`work` is told whether the step may pause writes."""
    apiservers.give_all_endpoints(draft, placement, members)
    for placed in sorted(members, key=lambda placed: rolling_order(draft.cluster, placed.member)):
        cluster, host = draft.cluster, placed.host
        if not cluster.has_quorum:
            require_quorum(draft.world, placement)
        require_changeable(host)
        # An earlier step may have promoted it.
        member = cluster.member(placed.member.id) or placed.member
        cost = restart_refusal(cluster, member)
        # Among three or more, quorum is only ever at stake because others are down. No permission covers that.
        may_pause = (draft.world.options.allow_downtime or draft.clientless) and len(cluster.voters) <= 2
        if cost and not may_pause:
            raise Refusal(f"{host.name}: {cost}")
        told = title + ("; writes pause meanwhile" if cost else "")
        draft.add(told, [(host, [work(placed, may_pause)])], then=with_member(cluster, member))


def restart(draft: Draft, placement: Placement, members: Sequence[PlacedMember], why: str = "") -> None:
    """Restart these members, with etcd_settings applied."""
    for placed in members:
        check_restartable(placed.host)

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        settings = changed_settings(placed.host)
        return RestartMember(member_id=placed.member.id, settings=settings, allow_downtime=may_pause)

    roll(draft, placement, members, f"Restart {{hosts}}{why}", work)


def check_restartable(host: Host) -> None:
    require_startable(host)
    setup = host.node.setup
    moved = [key for key in setup.restart_keys if key in ("ETCD_DATA_DIR", "ETCD_WAL_DIR")]
    if moved:
        raise Refusal(
            f"{host.name}: {listed(moved)} has changed since etcd started, so it would restart without its data. "
            "Put the old value back."
        )
    if forces_new_cluster(host) and host.options.settings.get("ETCD_FORCE_NEW_CLUSTER", "") is not None:
        raise Refusal(
            f"{host.name}: ETCD_FORCE_NEW_CLUSTER is on, so a start would drop all other members. Take it out."
        )


def changed_settings(host: Host) -> dict[str, str | None]:
    """The part of etcd_settings that a member's files lack. The token is used up once the member has data."""
    return {
        key: value
        for key, value in host.options.settings.items()
        if key not in (*_IDENTITY, "ETCD_INITIAL_CLUSTER_TOKEN") and not _has(host.node.setup.settings, key, value)
    }


def needs_restart(host: Host) -> bool:
    """Whether the process lacks etcd_settings. That also finds a restart which an interrupted run still owes."""
    owed = set(host.node.setup.restart_keys) & set(host.options.settings)
    running = in_force(host.node.setup)
    return bool(owed) or any(not _has(running, key, value) for key, value in changed_settings(host).items())


def identity_conflicts(placement: Placement) -> list[str]:
    reasons = []
    for placed in placement.members:
        host, member = placed.host, placed.member
        options, data = host.options, host.node.data
        live: dict[str, tuple[object, Sequence[object]]] = {
            "etcd_name": (options.name or options.settings.get("ETCD_NAME"), [member.name] if member.started else []),
            "etcd_data_dir": (_bare(options.data_dir or options.settings.get("ETCD_DATA_DIR")), [data.path]),
            "ETCD_WAL_DIR": (_bare(options.settings.get("ETCD_WAL_DIR")), [_bare(data.wal_path)]),
            "etcd_peer_port": (options.peer_port, [url.port for url in valid_urls(member.peer_urls)]),
            "etcd_client_port": (options.client_port, [url.port for url in valid_urls(member.client_urls)]),
            PEER_URLS: (options.settings.get(PEER_URLS), [",".join(member.peer_urls)]),
        }
        reasons += [
            f"{host.name}: {name} is {desired}, and the live member has {actual[0] or 'none'}. That would change its "
            "identity or its data: take the variable out or, for a second cluster on this host, set etcd_service too."
            for name, (desired, actual) in live.items()
            if desired and actual and desired not in actual
        ]
    return reasons


def _has(observed: Mapping[str, str], key: str, value: str | None) -> bool:
    """An observation leaves out empty values, as etcd does."""
    return observed.get(key) == (value or None)


def _bare(path: str | None) -> str:
    return (path or "").rstrip("/")
