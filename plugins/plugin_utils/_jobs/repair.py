"""Steps that bring a half-broken cluster back to where it can be changed."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._cluster.quorum import no_quorum
from ...module_utils._node.site import in_force
from ...module_utils._urls import split_list, valid_urls
from .._planner.identity import PEER_URLS, configured_urls
from .._planner.newcomer import CLIENT_URLS, URL_KEYS, initial_cluster, newcomer, template_of
from .._planner.seating import Seated, Seating, State
from .._planner.steps import Draft, listed, op, with_member
from .._planner.world import Refusal
from . import growth, rolling


def revive(draft: Draft, seating: Seating) -> None:
    """Start the voters that are stopped, and those that somebody added and never got running."""
    stopped = [seated for seated in seating.members if _is_stopped(seated)]
    seats = [seat for seat in seating.seats if seat.state is State.REGISTERED and seat.member]
    unstarted = [(seat, seat.member) for seat in seats if seat.member and not seat.member.is_learner]
    coming = {seated.member.id for seated in seating.members if seated.host.node.setup.pid or seated in stopped}
    coming |= {member.id for _, member in unstarted} | {voter.id for voter in draft.cluster.voters if voter.reachable}
    if not draft.cluster.has_quorum and 2 * sum(v.id in coming for v in draft.cluster.voters) <= len(
        draft.cluster.voters
    ):
        raise Refusal(
            f"{listed(seating.where(v) for v in draft.cluster.voters if v.id not in coming)}: {no_quorum(draft.cluster)}"
        )

    newcomers = []
    if unstarted:
        template = growth.live_template(seating)
        newcomers = [newcomer(seat.host, template, member) for seat, member in unstarted]
        others = [member for member in draft.cluster.members if all(member != own for _, own in unstarted)]
        growth.check(draft, newcomers, others, ())
        growth.prepare(draft, seating, newcomers, template, others)
        named = [joiner.as_member(member.id, template.version) for joiner, (_, member) in zip(newcomers, unstarted)]
        settings = {"ETCD_INITIAL_CLUSTER": initial_cluster([*others, *named])}
        listing = op("member.configure", settings=settings, config_file=newcomers[0].config_file)
    for seated in stopped:
        rolling.check_restartable(seated.host)
    changes = [(seated.host, rolling.changed_settings(seated.host)) for seated in stopped]
    start = op("member.start")
    draft.add("Start etcd on {hosts}", [(host, [op("member.configure", settings=new), start]) for host, new in changes])
    draft.add("Finish the join of {hosts}", [(joiner.host, [listing, start]) for joiner in newcomers])
    waiting = [
        *stopped,
        *(Seated(joiner.host, member) for joiner, member in zip(newcomers, named if newcomers else ())),
    ]
    then = draft.cluster
    for seated in waiting:
        then = with_member(then, seated.member)
    for seated in seating.members if not draft.cluster.has_quorum else ():
        then = with_member(then, seated.member) if seated.host.node.setup.pid else then
    work = [(seated.host, [op("member.settle", member_id=seated.member.id)]) for seated in waiting]
    draft.add("Wait until {hosts} can serve", work, then=then)


def readdress(draft: Draft, seating: Seating) -> None:
    """Give a founder that is registered as localhost its real address, where somebody has a use for it."""
    for seated in seating.members:
        host, member = seated.host, seated.member
        meant = host.wishes.address or any(not url.is_loopback for url in configured_urls(host, PEER_URLS))
        if not any(url.is_loopback for url in valid_urls(member.peer_urls)) or not (
            meant or len(draft.world.hosts) > 1
        ):
            continue
        own = newcomer(host, template_of(host, member, member.version))
        if any(url.is_loopback for url in valid_urls(own.urls(PEER_URLS))):
            continue
        running = in_force(host.node.setup)
        deaf = [
            key for key in URL_KEYS[1:] if all(url.is_loopback for url in valid_urls(split_list(running.get(key, ""))))
        ]
        settings = {key: own.settings[key] for key in (PEER_URLS, *deaf)}
        if deaf:
            rolling.check_restartable(host)
            rolling.roll(
                draft,
                [seated],
                "Restart {hosts} to listen on its real address",
                lambda seated, may_pause, settings=settings: op(  # type: ignore[misc]
                    "member.restart", member_id=seated.member.id, settings=settings, allow_downtime=may_pause
                ),
            )
        moved = replace(member, peer_urls=own.urls(PEER_URLS), client_urls=own.urls(CLIENT_URLS))
        work = [
            op("member.configure", settings=settings),
            op("member.readdress", member_id=member.id, peer_urls=moved.peer_urls),
        ]
        draft.add(
            f"Register {{hosts}} as {listed(moved.peer_urls)}", [(host, work)], then=with_member(draft.cluster, moved)
        )


def _is_stopped(seated: Seated) -> bool:
    setup = seated.host.node.setup
    return bool(setup.unit_file) and not setup.pid and not seated.member.is_learner and not seated.member.reachable
