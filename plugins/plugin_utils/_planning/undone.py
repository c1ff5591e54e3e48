"""The work that a job leaves undone, mostly because hosts are missing. The run does the rest, and then fails."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Callable

from ...module_utils._model.members.cluster import Member
from ...module_utils._model.members.defrag import defrag_turns
from .._analysis.advice.advice import command
from .._analysis.core.refusal import Refusal
from .._analysis.hosts.placement import Placement
from .._analysis.hosts.world import LEFT_OUT, Host, World
from .core.steps import Plan
from .core.targets import members_to_restart
from .jobs import apiservers

Check = Callable[[World, Placement, Plan], Iterator[str]]


def with_undone(world: World, placement: Placement, plan: Plan) -> Plan:
    """Only a job's last plan counts, as a later round may still do what an earlier one could not."""
    if plan.more and not world.check_mode:
        return plan
    found = [text for check in CHECKS.get(world.job, ()) for text in check(world, placement, plan)]
    return replace(plan, undone=tuple(dict.fromkeys((*plan.undone, *found))))


def _members_not_moved(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    for place in placement.places:
        if place.member and not place.host.seen:
            yield _skipped(world, placement, place.member, "checked for a new address")


def _hosts_not_observed(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    for place in placement.places:
        host = place.host
        if host.seen:
            continue
        if place.member:
            yield (
                f"{host.name}: This host {host.absence}, so its member's service, settings and certificates were not "
                f"checked. {_to_reach(world, place.member)}"
            )
        elif not placement.removal_of(host):
            yield (
                f"{host.name}: This host {host.absence}, so it was not joined. Run again with it included, or take it "
                f"out of the group {world.options.group}."
            )


def _members_not_started(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    if plan.more:
        return
    cluster = plan.forecast or placement.cluster
    for placed in placement.members:
        member = cluster.member(placed.member.id)
        if not member or member.healthy:
            continue
        node = placed.host.node
        if node.failure or not node.setup.pid:
            yield f"{placed.host.name}: The member is down, and could not be started. {_to_diagnose(world)}"


def _members_not_restarted(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    for member in members_to_restart(world, placement):
        if not any(placed.member.id == member.id for placed in placement.members):
            yield _skipped(world, placement, member, "restarted")


def _members_not_defragmented(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """A member that answers tells its size, which may show that there was nothing to do on its host."""
    cluster = placement.cluster
    options = world.options
    wasteful = defrag_turns(
        cluster, cluster.healthy_voters, min_percent=options.defrag_min_percent, min_bytes=options.defrag_min_mib << 20
    )
    for member in cluster.voters:
        has_host = any(placed.member.id == member.id for placed in placement.members)
        if not member.healthy or (member in wasteful and not has_host):
            yield _skipped(world, placement, member, "defragmented")


def _skipped(world: World, placement: Placement, member: Member, verb: str) -> str:
    place = placement.place_of(member)
    lead = f"{placement.where(member)}: The member was not {verb}"
    if not place:
        return f"{lead}, as it has no host in the group {world.options.group}. Add its host, and run again."
    if not place.host.seen:
        return f"{lead}, as this host {place.host.absence}. {_to_reach(world, member)}"
    return f"{lead}, as it is not in working order. {_to_diagnose(world)}"


def _to_reach(world: World, member: Member) -> str:
    if member.reachable:
        return "Run again with this host included."
    remove = command("remove", world, etcd_remove=member.id)
    return f"Bring the host back and run again or, if it is lost for good, run {remove}."


def _to_diagnose(world: World) -> str:
    return f"{command('status', world)} shows the cause and the fix. Run again afterwards."


def _rotation_not_begun(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """With a rotation on record, the run only repeats the command of that one."""
    if not (plan.steps or placement.record.rotation or world.options.abandon):
        yield f"{world.options.group}: The CA was not rotated, as no new one was given. Give one in etcd_ca_cert."


def _servers_not_observed(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """A plan that has no work for the API servers does not ask for them."""
    for server in world.observed_servers or ():
        if not server.seen:
            yield _not_updated(world, server)


def _servers_not_given_up(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """The operator has given up a dead host that is removed or left out of a restore, with its API server."""
    cluster = plan.forecast or placement.cluster
    given_up = [
        place.host.name for place in placement.places if not place.member or not cluster.member(place.member.id)
    ]
    for server in world.observed_servers or ():
        if not server.seen and server.name not in given_up:
            yield _not_updated(world, server)


def _servers_of_the_play(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """With `serial`, the other API servers have a batch of their own."""
    for server in world.servers:
        if not server.seen and server.presence != LEFT_OUT:
            yield _not_updated(world, server)


def _not_updated(world: World, server: Host) -> str:
    return (
        f"{server.name}: This API server {server.absence}, so its etcd endpoints and certificates were not updated. "
        f"Bring it back and run again, or take it out of the group {world.options.apiserver_group}."
    )


def _servers_outside_the_limit(world: World, placement: Placement, plan: Plan) -> Iterator[str]:
    """Ansible skips them in the play that follows, so that play is planned here to see what they would miss."""
    if not world.limit_excludes_servers:
        return
    for server in world.servers:
        if not server.off_limits:
            continue
        if not server.seen or _needs_update(world, placement, plan, server):
            yield (
                f"{server.name}: --limit leaves this API server out, so its etcd endpoints and certificates were not "
                f"updated. Run {command('cluster', world)} with no limit."
            )


def _needs_update(world: World, placement: Placement, plan: Plan, server: Host) -> bool:
    included = replace(server, off_limits=False)
    afterwards = replace(world, observed_servers=(included,), forecast=plan.forecast or placement.cluster)
    try:
        return bool(apiservers.plan(afterwards, placement).steps)
    except Refusal:
        return True


# A job with no check refuses to begin without the hosts that it needs, or needs no particular host.
CHECKS: dict[str, tuple[Check, ...]] = {
    "access": (),
    "apiservers": (_servers_of_the_play,),
    "backup": (),
    "cluster": (_hosts_not_observed, _members_not_started, _servers_outside_the_limit),
    "defrag": (_members_not_defragmented,),
    "enable_tls": (_servers_not_observed,),
    "export": (),
    "inspect": (),
    "maintain": (),
    "readdress": (_members_not_moved, _members_not_started, _servers_not_observed),
    "remove": (_servers_not_given_up,),
    "replace": (_servers_not_observed,),
    "restart": (_members_not_restarted,),
    "restore": (_servers_not_given_up,),
    "rotate_ca": (_rotation_not_begun, _servers_not_observed),
    "status": (),
    "undelete": (),
    "upgrade": (),
    "verify_backup": (),
}
