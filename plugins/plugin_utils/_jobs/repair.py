"""Steps that bring a half-broken cluster back to where it can be changed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ...module_utils._cluster.model import Member
from ...module_utils._cluster.quorum import no_quorum, quorum
from ...module_utils._node.site import in_force
from ...module_utils._urls import split_list, valid_urls
from .._planner.identity import PEER_URLS, configured_urls
from .._planner.newcomer import CLIENT_URLS, URL_KEYS, Newcomer, initial_cluster, newcomer, template_of
from .._planner.seating import Seated, Seating, State
from .._planner.setups import start_obstacle
from .._planner.steps import Draft, Operation, listed, op, require, with_member
from .._planner.world import Refusal
from . import growth, rolling


def revive(draft: Draft, seating: Seating) -> None:
    """Start the voters that are stopped, and those that somebody added and never got running."""
    if not draft.cluster.has_quorum and not can_regain_quorum(seating):
        raise Refusal(f"{listed(map(seating.where, _beyond_help(seating)))}: {no_quorum(draft.cluster)}")
    # While the others have quorum, a member that cannot be started blocks no more than a dead one does.
    stopped = [seated for seated in _stopped(seating) if not (draft.cluster.has_quorum and start_obstacle(seated.host))]
    joiners, first_starts = _prepare_unstarted(draft, seating)
    starts = []
    for seated in stopped:
        rolling.check_restartable(seated.host)
        configuring = op("member.configure", settings=rolling.changed_settings(seated.host))
        starts.append((seated.host, [configuring, op("member.start")]))
    draft.add("Start etcd on {hosts}", starts)
    draft.add("Finish the join of {hosts}", [(joiner.host, first_starts) for joiner in joiners])

    started = [*stopped, *joiners]
    # Members that run without quorum get well along with those that are started.
    waiting = [seated for seated in seating.members if seated.host.node.setup.pid and not draft.cluster.has_quorum]
    then = reduce(with_member, (seated.member for seated in (*started, *waiting)), draft.cluster)
    work = [(seated.host, [op("member.settle", member_id=seated.member.id)]) for seated in started]
    draft.add("Wait until {hosts} can serve", work, then=then)


def can_regain_quorum(seating: Seating) -> bool:
    voters = len(seating.cluster.voters)
    return not seating.cluster.has_quorum and voters - len(_beyond_help(seating)) >= quorum(voters)


def readdress(draft: Draft, seating: Seating) -> None:
    """Give a founder that is registered as localhost its real address, where somebody has a use for it."""
    for seated in seating.members:
        host, member = seated.host, seated.member
        meant = host.wishes.address or any(not url.is_loopback for url in configured_urls(host, PEER_URLS))
        if _has_loopback(member.peer_urls) and (meant or len(draft.world.hosts) > 1):
            real = newcomer(host, template_of(host, member, member.version))
            if not _has_loopback(real.urls(PEER_URLS)):
                _move(draft, seating, seated, real)


def _move(draft: Draft, seating: Seating, seated: Seated, real: Newcomer) -> None:
    host, member = seated.host, seated.member
    # A package starts such a cluster by itself, so the real one may well be on a host that was not observed.
    for other in draft.world.hosts if len(draft.cluster.members) == 1 else ():
        require(other)
    running = in_force(host.node.setup)
    deaf = [key for key in URL_KEYS[1:] if all(url.is_loopback for url in valid_urls(split_list(running.get(key, ""))))]
    settings = {key: real.settings[key] for key in (PEER_URLS, *deaf)}

    def restarting(_: Seated, may_pause: bool) -> Operation:
        return op("member.restart", member_id=member.id, settings=settings, allow_downtime=may_pause)

    if deaf:
        rolling.check_restartable(host)
        rolling.roll(draft, seating, [seated], "Restart {hosts} to listen on its real address", restarting)
    moved = replace(member, peer_urls=real.urls(PEER_URLS), client_urls=real.urls(CLIENT_URLS))
    work = [
        op("member.configure", settings=settings),
        op("member.readdress", member_id=member.id, peer_urls=moved.peer_urls),
    ]
    title = f"Register {{hosts}} as {listed(moved.peer_urls)}"
    draft.add(title, [(host, work)], then=with_member(draft.cluster, moved))


def _prepare_unstarted(draft: Draft, seating: Seating) -> tuple[list[Seated], list[Operation]]:
    """Returns the voters that have never started, as they will be named, and the operations that start each."""
    unstarted = _unstarted(seating)
    if not unstarted:
        return [], []
    template = growth.live_template(seating)
    newcomers = [newcomer(seated.host, template, seated.member) for seated in unstarted]
    others = [member for member in draft.cluster.members if all(member != seated.member for seated in unstarted)]
    growth.check(draft, newcomers, others, ())
    growth.prepare(draft, seating, newcomers, template, others)
    named = [
        Seated(joiner.host, joiner.as_member(seated.member.id, template.version))
        for joiner, seated in zip(newcomers, unstarted)
    ]
    settings = {"ETCD_INITIAL_CLUSTER": initial_cluster([*others, *(seated.member for seated in named)])}
    return named, [op("member.configure", settings=settings, config_file=newcomers[0].config_file), op("member.start")]


def _beyond_help(seating: Seating) -> list[Member]:
    """The voters that neither run nor can be started from here."""
    running = [seated for seated in seating.members if seated.host.node.setup.pid]
    coming = {seated.member.id for seated in (*running, *_stopped(seating), *_unstarted(seating))}
    return [voter for voter in seating.cluster.voters if not voter.reachable and voter.id not in coming]


def _unstarted(seating: Seating) -> list[Seated]:
    registered = (seat for seat in seating.seats if seat.state is State.REGISTERED)
    return [Seated(seat.host, seat.member) for seat in registered if seat.member and not seat.member.is_learner]


def _stopped(seating: Seating) -> list[Seated]:
    silent = (seated for seated in seating.members if not seated.member.reachable and not seated.member.is_learner)
    return [seated for seated in silent if seated.host.node.setup.unit_file and not seated.host.node.setup.pid]


def _has_loopback(urls: Sequence[str]) -> bool:
    return any(url.is_loopback for url in valid_urls(urls))
