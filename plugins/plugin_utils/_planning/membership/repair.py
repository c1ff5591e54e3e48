"""Steps that bring a half-broken cluster back to where it can be changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.members.cluster import with_member
from ....module_utils._model.members.initial_cluster import initial_cluster
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import (
    Configure,
    RestartMember,
    StartMember,
    StopMember,
    WaitUntilHealthy,
)
from ....module_utils._model.operations.membership import SetPeerUrls
from ....module_utils._model.operations.trial import BeginTrial
from ....module_utils._model.settings.setting_keys import FORCE_NEW_CLUSTER
from ....module_utils._model.setup import in_force
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS, configured_urls
from ..._analysis.hosts.placement import HostPlace, PlacedMember, Placement
from ..._analysis.hosts.recovery import can_regain_quorum, stopped_voters, unstarted_voters
from ..._analysis.hosts.setups import forces_new_cluster, why_it_cannot_start
from ..core.editing import editing
from ..core.exposure import require_no_new_plain_port
from ..core.guards import require_quorum
from ..core.same_data import require_same_data
from ..core.settings import changed_settings, check_settings
from ..core.steps import Draft, require
from ..joiner.checks import check_joiners
from ..joiner.joiner import URL_KEYS, Joiner, joiner_on
from ..joiner.kubeadm import require_joinable
from ..joiner.template import template_of
from ..roll import rolling
from . import growth


def revive(draft: Draft, placement: Placement, *, apply_settings: bool = False) -> None:
    """Start the voters that are stopped, and those that somebody added and never got running."""
    # Where nothing else brings quorum back, a damaged member is tried too: somebody may have repaired its data.
    tries_damaged = not draft.cluster.has_quorum and not can_regain_quorum(placement)
    if tries_damaged and not can_regain_quorum(placement, include_unstartable=True):
        require_quorum(draft.world, placement)
    # While the others have quorum, a member that cannot be started blocks no more than a dead one does.
    stopped = [
        placed
        for placed in stopped_voters(placement, include_unstartable=tries_damaged)
        if not (draft.cluster.has_quorum and why_it_cannot_start(placed.host))
    ]
    joiners, first_starts = _prepare_unstarted(draft, placement)
    starts = []
    for placed in stopped:
        rolling.check_restartable(placed.host, placed.host.options.settings)
        starts.append((placed.host, _starting(draft, placement, placed, apply_settings)))
    # A rolling restart is the usual fix for a frozen process, but it needs quorum.
    frozen = [
        placed for placed in placement.members if placed.host.node.failure == "frozen" and not draft.cluster.has_quorum
    ]
    for placed in frozen:
        rolling.check_restartable(placed.host)
        starts.append((placed.host, [StopMember(), StartMember()]))
    draft.add("Start etcd on {hosts}", starts)
    draft.add("Finish the join of {hosts}", [(joiner.host, first_starts[joiner.host.name]) for joiner in joiners])

    started = [*stopped, *frozen, *joiners]
    # Members that run without quorum become healthy together with those that are started.
    waiting = [placed for placed in placement.members if placed.host.node.setup.pid and not draft.cluster.has_quorum]
    then = reduce(with_member, (placed.member for placed in (*started, *waiting)), draft.cluster)
    work = [(placed.host, [WaitUntilHealthy(member_id=placed.member.id)]) for placed in started]
    draft.add("Wait until {hosts} can serve", work, then=then)


def _starting(draft: Draft, placement: Placement, placed: PlacedMember, apply_settings: bool) -> list[Operation]:
    """A stopped member starts on its present files, and gets etcd_settings later, unless that cannot wait."""
    cluster = draft.cluster
    host = placed.host
    settings = changed_settings(host)
    first: list[Operation] = []
    if forces_new_cluster(host):
        # This has been refused unless etcd_settings takes it out.
        first.append(editing(host, {FORCE_NEW_CLUSTER: settings.pop(FORCE_NEW_CLUSTER)}))
    would_pause_writes = not cluster.has_quorum and len(cluster.voters) + cluster.unlisted <= 2
    if settings and apply_settings and would_pause_writes and not host.node.failure:
        # In so small a cluster a later restart would pause writes. The next round settles the trial.
        check_settings(draft.world, placement, [placed])
        return [*first, BeginTrial("the new settings", settings), editing(host, settings), StartMember()]
    # Where etcd exits on its present files, the new settings may be the fix.
    return [*first, StartMember(placed.member.id, settings_if_it_exits=settings)]


def readdress(draft: Draft, placement: Placement) -> None:
    """Give a founder that is registered as localhost its real address, if it is configured so or others will join."""
    for placed in placement.members:
        host = placed.host
        member = placed.member
        if not _has_loopback(member.peer_urls) or abilities_of(host).has_kubeadms_settings:
            continue
        is_configured = host.options.address or any(not url.is_loopback for url in configured_urls(host, PEER_URLS))
        if is_configured or len(draft.world.hosts) > 1:
            real = joiner_on(host, template_of(host, member, member.version))
            if not _has_loopback(real.urls(PEER_URLS)):
                _move(draft, placement, placed, real)


def _move(draft: Draft, placement: Placement, placed: PlacedMember, real: Joiner) -> None:
    host = placed.host
    member = placed.member
    if len(draft.cluster.members) == 1:
        # A package starts such a cluster by itself, so the real one may well be on a host that was not observed.
        for other in draft.world.hosts:
            require(other)
    running = in_force(host.node.setup)
    local_keys = [key for key in URL_KEYS if key != PEER_URLS and _is_all_loopback(running.get(key, ""))]
    settings = {key: real.settings[key] for key in (PEER_URLS, *local_keys)}
    opening = {key: real.values[key] for key in local_keys}
    require_no_new_plain_port(draft.world, placement, host, {**running, **opening})

    def restarting(dummy: PlacedMember, may_pause: bool) -> Operation:
        return RestartMember(member_id=member.id, settings=settings, allow_downtime=may_pause)

    if local_keys:
        rolling.check_restartable(host)
        rolling.roll(draft, placement, [placed], "Restart {hosts} to listen on its real address", restarting)
    moved = replace(member, peer_urls=real.urls(PEER_URLS), client_urls=real.urls(CLIENT_URLS))
    work = [
        Configure(settings=settings),
        SetPeerUrls(member_id=member.id, peer_urls=moved.peer_urls),
    ]
    title = f"Register {{hosts}} as {listed(moved.peer_urls)}"
    draft.add(title, [(host, work)], then=with_member(draft.cluster, moved))


def _prepare_unstarted(draft: Draft, placement: Placement) -> tuple[list[PlacedMember], dict[str, list[Operation]]]:
    """Prepare the voters that have never started. Return them with their names, and what starts each on its host."""
    unstarted = unstarted_voters(placement)
    if not unstarted:
        return [], {}
    places: list[HostPlace] = []
    for placed in unstarted:
        places += [place for place in placement.places if place.host is placed.host]
    require_joinable(draft.world, placement, places)
    require_same_data(draft, placement)
    template = growth.live_template(placement)
    joiners = [joiner_on(placed.host, template, placed.member) for placed in unstarted]
    others = [member for member in draft.cluster.members if all(member != placed.member for placed in unstarted)]
    check_joiners(draft, joiners, others, ())
    growth.prepare(draft, placement, joiners, template, others)
    named = [
        PlacedMember(joiner.host, joiner.as_member(placed.member.id, template.version))
        for joiner, placed in zip(joiners, unstarted)
    ]
    settings = {"ETCD_INITIAL_CLUSTER": initial_cluster([*others, *(placed.member for placed in named)])}
    first_starts = {one.host.name: [editing(one.host, settings, one.config_file), StartMember()] for one in joiners}
    return named, first_starts


def _is_all_loopback(setting: str) -> bool:
    return all(url.is_loopback for url in valid_urls(split_list(setting)))


def _has_loopback(urls: Sequence[str]) -> bool:
    return any(url.is_loopback for url in valid_urls(urls))
