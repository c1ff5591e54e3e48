"""One member first: the steps that prove a change as clients would use it, and then keep it or roll it back."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._base.urls import remote_urls
from ....module_utils._model.kubernetes.desired_endpoints import shares_address, uses_cluster
from ....module_utils._model.members.cluster import with_member
from ....module_utils._model.members.quorum import needs_every_voter, restart_refusal
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import SettleTrial
from ....module_utils._model.operations.member import StartMember, WaitUntilHealthy
from ....module_utils._model.operations.trial import ProveApiServer, ProveMember, RollBackChange
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.hosts.placement import PlacedMember, Placement, State
from ..._analysis.hosts.setups import why_it_cannot_start
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls.apiserver_trust import own_endpoints_of
from ..core.steps import Draft, Plan
from .pause import may_pause_writes


def prove(draft: Draft, placement: Placement, placed: PlacedMember, change: str, may_pause: bool = False) -> None:
    """The steps that follow the one in which this member got the change."""
    ask_clients(draft, placement, placed)
    settling = SettleTrial(placed.member.id, may_pause)
    draft.add(f"Keep {change} on {{hosts}} if clients are served, or else go back", [(placed.host, [settling])])


def ask_clients(draft: Draft, placement: Placement, placed: PlacedMember) -> None:
    """Read and write through the member, from another host and from each API server. A later step acts on that.

    What failed before the change does not count against it. An open trial was observed after the change, so there
    every failure counts.
    """
    host = placed.host
    write = not draft.cluster.alarms
    as_before = placed.member.healthy and not host.node.trial
    client_host = _client_host(placement, placed, as_before)
    proof = ProveMember(placed.member.id, from_elsewhere=client_host is not host, write=write)
    draft.add(f"Read and write through {host.name} from {{hosts}}", [(client_host, [proof])])
    for server in draft.world.servers:
        if not server.seen:
            draft.warn(f"{server.name}: This API server {server.absence}, so changes are not tested from that host.")
        elif server.apiserver.path and uses_cluster(
            server.apiserver, cluster_id=draft.cluster.id, member_urls=placement.urls
        ):
            title = f"Read and write through {host.name} as the API server on {{hosts}}"
            work = [(replace(server, off_limits=False), [_as_apiserver(placement, placed, server, write)])]
            draft.add(title, work, on_apiserver=True)


def settle_open_trial(world: World, placement: Placement, *, start: bool = True) -> Plan | None:
    """An interrupted run may have left a member with a change that nobody has proved, or even stopped."""
    for placed in placement.members:
        host = placed.host
        member = placed.member
        trial = host.node.trial
        if not trial:
            continue
        draft = Draft(world, placement.cluster, placement.record)
        may_pause = may_pause_writes(draft)
        if was_taken(world.taken, StepKind.ROLL_BACK_FILES, host.name) and restart_refusal(placement.cluster, member):
            continue
        if trial.in_force and member.healthy and _is_needed_for_quorum(placement, placed):
            # A rollback would restart it. So the trial stays open until the job has mended the other members.
            title = f"Take {trial.change} out of the files on {{hosts}}, whose restart must wait for the other members"
            draft.add(
                title,
                [(host, [RollBackChange(member.id, allow_downtime=False, restart=False)])],
                kind=StepKind.ROLL_BACK_FILES,
            )
            return draft.plan(more=True)
        if trial.in_force and member.healthy:
            prove(draft, placement, placed, trial.change, may_pause)
            return draft.plan(more=True)
        work: list[Operation] = [RollBackChange(member.id, may_pause)]
        if start and not host.node.setup.pid and not why_it_cannot_start(host):
            work.append(StartMember())
            if draft.cluster.has_quorum:
                work.append(WaitUntilHealthy(member.id))
        title = f"Undo {trial.change} on {{hosts}}, which an interrupted run has not proved"
        draft.add(title, [(host, work)], then=with_member(draft.cluster, member))
        return draft.plan(more=True)
    return _undo_without_member(world, placement)


def _undo_without_member(world: World, placement: Placement) -> Plan | None:
    """A host that has lost its member during a trial keeps its files, and would join again with the change."""
    for place in placement.places:
        host = place.host
        if place.state in (State.LOST, State.OUTSIDE) and host.node.trial and not host.node.setup.pid:
            draft = Draft(world, placement.cluster, placement.record)
            title = f"Undo {host.node.trial.change} on {{hosts}}, which an interrupted run has not proved"
            draft.add(title, [(host, [RollBackChange(member_id="", allow_downtime=False)])])
            return draft.plan(more=True)
    return None


def _is_needed_for_quorum(placement: Placement, placed: PlacedMember) -> bool:
    """Only because others are down."""
    return not needs_every_voter(placement.cluster) and bool(restart_refusal(placement.cluster, placed.member))


def _client_host(placement: Placement, placed: PlacedMember, as_before: bool) -> Host:
    """Another host that has reached the member as it was before, or else any other. Failing that, the member's own."""
    member = placed.member
    if not remote_urls(member.client_urls) and not placed.host.node.trial:
        return placed.host
    for other in placement.members:
        view = other.host.node.cluster
        reached = [one.id for one in view.healthy_voters if one.id != other.member.id] if view else []
        is_proven = member.id in reached if as_before else bool(reached)
        if other.host is not placed.host and other.member.healthy and is_proven:
            return other.host
    return placed.host


def _as_apiserver(placement: Placement, placed: PlacedMember, host: Host, write: bool) -> Operation:
    server = host.apiserver
    member = placed.member
    cluster = placement.cluster
    others = [url for voter in cluster.healthy_voters if voter.id != member.id for url in voter.client_urls]
    theirs = [url for other in cluster.members if other.id != member.id for url in other.client_urls]
    own = own_endpoints_of(host, placement)
    excused = [url for url in server.dead if not (placed.host.node.trial and _may_lead_to(placed, host, url))]
    was_out_of_reach = member.healthy and shares_address(excused, member.client_urls)
    return ProveApiServer(
        path=host.options.apiserver_config_file,
        endpoints=tuple(
            url for url in own if url not in excused and not shares_address([server.aliases.get(url, url)], theirs)
        ),
        advertised=() if was_out_of_reach else remote_urls(member.client_urls),
        controls=remote_urls(others),
        write=write,
    )


def _may_lead_to(placed: PlacedMember, server: Host, endpoint: str) -> bool:
    local = server.name == placed.host.name and not remote_urls([endpoint])
    return local or shares_address([endpoint], placed.member.client_urls)
