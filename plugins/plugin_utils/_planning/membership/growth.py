"""Steps that prepare and join joiners."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.urls import schemes_of, split_list
from ....module_utils._model.findings import Finding
from ....module_utils._model.members.cluster import Member, client_endpoints, with_member, without_member
from ....module_utils._model.members.initial_cluster import initial_cluster
from ....module_utils._model.members.quorum import fix_for_sick_voters, sick_voters, voter_add_refusal
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import BorrowCaKey
from ....module_utils._model.operations.join import JoinCluster, PrepareJoiner, SetStaleDataAside
from ....module_utils._model.operations.membership import RemoveMember
from ....module_utils._model.operations.upgrade import CancelDowngrade
from ....module_utils._model.releases import ADDS_WHEN_DEGRADED, SERIES, forgets_promotions, knows_learners
from ....module_utils._model.settings.own_settings import is_own
from ....module_utils._model.setup import in_force
from ....module_utils._model.versions import parse_version
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.downgrade import enabled_downgrade
from ..._analysis.hosts.identity import CLIENT_URLS
from ..._analysis.hosts.placement import HostPlace, PlacedMember, Placement, StaleData, State
from ..._analysis.hosts.world import Host, World
from ..._analysis.unfinished import unfinished_downgrade
from ..backup.backup_schedule import removing_foreign_schedule
from ..certificates.certificates import plan_certificates
from ..clients import control_plane
from ..core.guards import with_causes
from ..core.same_data import require_same_data
from ..core.settings import changed_settings
from ..core.steps import Draft
from ..joiner import likeness
from ..joiner.checks import check_identities, check_joiners
from ..joiner.former import former_members
from ..joiner.joiner import Joiner, joiner_on
from ..joiner.kubeadm import require_joinable
from ..joiner.software import providing
from ..joiner.template import Template, template_of
from ..roll.rolling import check_restartable


def grow(draft: Draft, placement: Placement, places: Sequence[HostPlace], is_checked: bool = False) -> list[Joiner]:
    """Join these hosts to a cluster that has quorum. Learners that exist go first, as etcd allows only one.

    `is_checked` says that this run has tried their ports and network paths already.
    """
    learners = [placed for placed in placement.members if placed.member.is_learner]
    if learners or places:
        require_same_data(draft, placement)
    if places:
        _require_no_downgrade(draft, placement)
    for placed in learners:
        if not placed.host.node.setup.pid:
            check_restartable(placed.host)
        # The member list has no name for one that was stopped right after its first start.
        name = placed.member.name or placed.host.node.setup.settings.get("ETCD_NAME", "default")
        _join(draft, placed.host, replace(placed.member, name=name))
    if not places:
        return []
    places = sorted(places, key=lambda place: place.member is None)
    _check_joinable(draft, placement, places)
    template = live_template(placement)
    joiners = [joiner_on(place.host, template, place.member) for place in places]
    staying = [member for member in draft.cluster.members if all(place.member != member for place in places)]
    if is_checked:
        check_identities(joiners, staying)
    else:
        healthy = [placed.host for placed in placement.members if placed.member.healthy]
        check_joiners(draft, joiners, staying, healthy)
    prepare(draft, placement, joiners, template, staying)
    preparing: dict[str, tuple[Operation, ...]] = {}
    if is_checked:
        # Each host is then prepared in the step that joins it. For all but the first, that work falls into the time
        # that etcd makes a new member wait anyway.
        preparing = draft.steps.pop().work
    for place, joiner in zip(places, joiners):
        if place.member and place.member.started:
            # A learner that has lost its data holds nothing, and cannot start again under its old ID.
            work = [(place.host, [RemoveMember(member_id=place.member.id)])]
            draft.add("Remove the dead learner of {hosts}", work, then=without_member(draft.cluster, place.member))
        member_id = place.member.id if place.member and not place.member.started else f"new:{joiner.name}"
        _join(draft, place.host, joiner.as_member(member_id, template.version), preparing.get(place.host.name, ()))
    return joiners


def join_all(draft: Draft, joiners: Sequence[Joiner], version: str) -> None:
    for joiner in joiners:
        _join(draft, joiner.host, joiner.as_member(f"new:{joiner.name}", version))


def live_template(placement: Placement) -> Template:
    """The settings that a joiner copies from the live cluster. The soundest member is its model."""

    def pending(placed: PlacedMember) -> dict[str, str | None]:
        return {key: value for key, value in changed_settings(placed.host).items() if not is_own(key)}

    def rank(placed: PlacedMember) -> tuple[bool, ...]:
        # An interrupted move to TLS may leave one member registered under another scheme than it listens on.
        listening = in_force(placed.host.node.setup).get("ETCD_LISTEN_PEER_URLS", "http://localhost:2380")
        half_moved = not schemes_of(placed.member.peer_urls) <= schemes_of(split_list(listening))
        return half_moved, not placed.member.healthy, not placed.member.started, not pending(placed)

    # A member on trial may run with a setting that shuts clients out.
    proved = [placed for placed in placement.members if not placed.host.node.trial]
    models = sorted(proved or placement.members, key=rank)
    if not models:
        raise Refusal(
            f"{listed(member.label for member in placement.cluster.members)}: No member's host could be checked, so a "
            "new member has no settings to copy. Put the members' hosts in the group, and in the play.",
            code=RefusalCode.HOST_MISSING,
        )
    model = models[0]
    versions = [member.version for member in placement.cluster.members if member.version]
    version = min(versions or [model.host.node.software.version], key=parse_version)
    others = [placed.host for placed in models if placed.host.node.setup.exists and placed.host is not model.host]
    template = template_of(model.host, model.member, version, others)
    # A change that a member is still waiting for may never have been tried: a member whose etcd exits on its present
    # files gets it with no trial. So one that waits is the model, and a joiner starts without the change.
    untried = pending(model)
    returning = tuple(old.host for old in placement.record.old_members)
    return replace(template, untried=untried, returning=returning, former=former_members(placement))


def prepare(
    draft: Draft, placement: Placement, joiners: Sequence[Joiner], template: Template, members: Sequence[Member]
) -> None:
    certificates = plan_certificates(draft, placement, joiners, template, members)
    _merge_checks_with_reading_keys(draft)
    files = likeness.plan_named_files(draft, joiners, template)
    likeness.warn_of_differences(draft, joiners, template)
    work = []
    so_far = list(members)
    for joiner in joiners:
        host = joiner.host
        so_far.append(joiner.as_member("", ""))
        installing = [*providing(draft, joiner, template.version), *certificates[host.name], *files[host.name]]
        clearing = [*_clearing(host), *removing_foreign_schedule(draft, placement, host, joiner.name)]
        work.append((host, [*clearing, *installing, configuring(draft, joiner, so_far), *draft.recording(host)]))
    hosts = [joiner.host for joiner in joiners]
    control_plane.stop_servers(draft, control_plane.servers_beside(draft, placement, hosts))
    installs = any(abilities_of(host).can_install for host in hosts)
    verb = "Install and configure" if installs else "Configure"
    draft.add(f"{verb} etcd on {{hosts}}", work)


def _merge_checks_with_reading_keys(draft: Draft) -> None:
    """Both steps only read, so they can share one call to each host."""
    if len(draft.steps) < 2:
        return
    first, second = draft.steps[-2:]
    operations = (operation for work in second.work.values() for operation in work)
    reads_keys = all(isinstance(operation, BorrowCaKey) for operation in operations)
    if first.kind is StepKind.CHECK_JOINERS and reads_keys:
        draft.merge_last_two(f"{first.title}. {second.title}")


def configuring(draft: Draft, joiner: Joiner, members: Sequence[Member]) -> Operation:
    return PrepareJoiner(
        settings={**joiner.settings, "ETCD_INITIAL_CLUSTER": initial_cluster(members)},
        config_file=joiner.config_file,
        database_size=max((member.db_size for member in draft.cluster.members), default=0),
        adds_corruption_checks=joiner.has_no_model,
    )


def reasons_not_to_join(findings: Sequence[Finding], places: Sequence[HostPlace]) -> list[str]:
    """Data that may be somebody's stops a join, unless the operator has given it up."""
    kept = {
        place.host.name
        for place in places
        if place.stale_data is StaleData.FOREIGN and not place.host.options.reset_stale_data
    }
    # systemd drops a file that it cannot read, and then nobody knows where that host keeps its data.
    stops = {"foreign-data": kept, "unreadable-line": {place.host.name for place in places}}
    return with_causes([finding for finding in findings if finding.host in stops.get(finding.code, ())], findings)


def joiner_places(placement: Placement) -> list[HostPlace]:
    outside = (
        place for place in placement.places if place.state is State.OUTSIDE and not placement.removal_of(place.host)
    )
    return [*(place for place in placement.places if place.state is State.REGISTERED), *outside]


def require_addable(draft: Draft, places: Sequence[HostPlace]) -> None:
    """An older etcd rejects a new member while a voter is down, so nothing is prepared in vain."""
    cluster = draft.cluster
    names = listed(place.host.name for place in places)
    adds_when_degraded = all(parse_version(voter.version) >= ADDS_WHEN_DEGRADED for voter in cluster.healthy_voters)
    sick = [voter for voter in cluster.voters if not voter.healthy]
    if any(voter.unknown for voter in sick) and not adds_when_degraded:
        raise Refusal(
            f"{names}: This etcd cannot add a member while one is down. {fix_for_sick_voters(cluster)}",
            code=RefusalCode.UNHEALTHY,
        )
    if sick and not adds_when_degraded:
        raise Refusal(
            f"{names}: This etcd cannot add a member while one is down: {sick_voters(cluster)}. Bring it back, or "
            f"first run {command('remove', draft.world, etcd_remove=','.join(voter.id for voter in sick))}.",
            code=RefusalCode.UNHEALTHY,
        )


def _clearing(host: Host) -> list[Operation]:
    data = host.node.data
    if not data.exists and host.node.setup.state == "inactive":
        return []
    return [SetStaleDataAside(path=data.path, cluster_id=data.cluster_id, disposable=data.disposable)]


def _join(draft: Draft, host: Host, member: Member, preparing: Sequence[Operation] = ()) -> None:
    cluster = draft.cluster
    learner = knows_learners(member.version)
    adds_voter = not learner and not cluster.member(member.id)
    pause = voter_add_refusal(cluster) if adds_voter else ""
    allowed = draft.world.options.allow_downtime or draft.clientless
    if pause and not allowed:
        # With a sick voter, the operator is told to repair that one, and is not offered the pause.
        consent = "" if sick_voters(cluster) else "etcd_allow_downtime"
        raise Refusal(f"{host.name}: {pause}", code=RefusalCode.DOWNTIME, consent=consent)
    if learner and forgets_promotions(member.version):
        draft.warn(
            f"{host.name}: etcd {member.version} does not save a learner's promotion in its v3 store, which can break "
            f"the upgrade to 3.6. Before that, run {command('upgrade', draft.world, etcd_version=SERIES[3, 5].newest)}."
        )
    way = "as a learner, then promote it" if learner else "as a voter"
    if pause:
        way += "; writes pause until it runs"
    work = JoinCluster(member.name, member.peer_urls, learner, allow_downtime=allowed, in_restore=draft.is_restoring)
    draft.add(
        f"Join {{hosts}} {way}",
        [(host, [*preparing, work])],
        then=with_member(cluster, replace(member, is_learner=False)),
        kind=StepKind.JOIN,
    )


def _require_no_downgrade(draft: Draft, placement: Placement) -> None:
    """etcd rejects every joiner meanwhile. A snapshot that was taken during a downgrade still has that enabled."""
    if not enabled_downgrade(placement):
        return
    if not draft.is_restoring:
        (downgrade,) = unfinished_downgrade(draft.world, placement)
        raise Refusal(str(downgrade.as_finding(draft.world)), code=RefusalCode.UNFINISHED_WORK)
    founder = next(placed for placed in placement.members if placed.member.healthy)
    work = [(founder.host, [CancelDowngrade(founder.member.id)])]
    draft.add("Cancel the downgrade that the restored data has enabled, from {hosts}", work)


def _check_joinable(draft: Draft, placement: Placement, places: Sequence[HostPlace]) -> None:
    cluster = draft.cluster
    world = draft.world
    names = listed(place.host.name for place in places)
    for member in cluster.members:
        place = placement.place_of(member)
        if member.is_learner and place not in places:
            raise Refusal(
                f"{placement.where(member)}: The learner {member.label} blocks the join of {names}, as etcd allows "
                f"only one. Bring its host back, or run {command('remove', world, etcd_remove=member.id)}.",
                code=RefusalCode.UNHEALTHY,
            )
    require_joinable(world, placement, places)
    require_addable(draft, places)
    if not client_endpoints(cluster):
        raise Refusal(
            f"{names}: The members advertise client URLs on loopback only, where a joiner cannot reach them. Set "
            f"{CLIENT_URLS} and ETCD_LISTEN_CLIENT_URLS in etcd_settings, and apply that before adding hosts.",
            code=RefusalCode.HOST_NOT_READY,
        )


def tls_mismatch(world: World, placement: Placement) -> list[str]:
    """The reason to refuse if etcd_tls contradicts the live cluster."""
    group = world.options.group
    wanted = world.options.tls
    if wanted == "auto":
        return []
    members = placement.cluster.members
    secure = "https" in schemes_of(url for member in members for url in (*member.client_urls, *member.peer_urls))
    wants_tls = wanted != "disabled"
    if secure == wants_tls or (placement.record.tls_move and wants_tls):
        return []
    if secure:
        return [
            f"{group}: etcd_tls is `disabled`, and the live cluster uses TLS, which is never turned off. Set "
            "etcd_tls=auto, or restore a backup onto new hosts."
        ]
    return [
        f"{group}: etcd_tls is `{wanted}`, and the live cluster has no TLS. Turn it on with "
        f"{command('enable_tls', world)}, or set etcd_tls=auto."
    ]
