"""Members whose hosts have other addresses than those that the cluster knows."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, Finding
from ...advice.advice import Advice, command, run
from ...core.wording import listed
from ...hosts.move import Move
from ...hosts.moves import reported_moves
from ...hosts.placement import Placement
from ...hosts.world import World


def of_moves(world: World, placement: Placement) -> Iterator[Finding]:
    for move in reported_moves(world, placement):
        yield Finding(ERROR, "moved", move.host.name, _cause(move), *_fix(world, move))


def _cause(move: Move) -> str:
    host = move.host
    registered = ", ".join(move.member.peer_urls)
    if host.node.lost_listeners and not move.is_lost:
        return f"etcd is set to listen on {listed(host.node.lost_listeners)}, and this host now has another address."
    if host.options.address and not move.is_lost:
        return f"The member is registered at {registered}, and etcd_address is {host.options.address}."
    if move.address and not move.refusal:
        return f"The member is registered at {registered}, and this host has another address now: {move.address}."
    return f"The member is registered at {registered}, and this host has another address."


def _fix(world: World, move: Move) -> Advice:
    if move.member.is_learner:
        text = "A learner's peer URL cannot be changed. Join it again with {command}."
        return run("replace", world, text, etcd_replace=move.host.name)
    if move.refusal:
        return Advice(f"{move.refusal} Then run {command('readdress', world)}.")
    # Only for a single host can etcd_address have been an extra variable.
    is_given = len(world.hosts) == 1 and move.host.options.address
    variables = {"etcd_address": move.host.options.address} if is_given else {}
    return run("readdress", world, "Run {command}. The member keeps its ID and its data.", **variables)
