"""The fixes for a member that was added by hand, and can never start."""

from __future__ import annotations

from ....module_utils._base.urls import schemes_of, valid_urls
from ....module_utils._model.members.cluster import Member
from ....module_utils._model.settings.listeners import listening_urls
from ..core.wording import listed
from ..hosts.placement import Placement
from ..hosts.recovery import held_clusters, lost_voters
from ..hosts.stuck_joins import has_wrong_peer_port, why_join_is_stuck
from ..hosts.world import World
from .advice import Advice, command, run


def to_add_again(world: World, placement: Placement, member: Member) -> Advice:
    """The fix while the others have quorum."""
    join = command("replace", world, etcd_replace=placement.where(member), **_right_peer_port(placement, [member]))
    text = f"Take it out with {{command}}, and then join the host with {join}."
    return run("remove", world, text, etcd_remove=member.id)


def to_regain_quorum(world: World, placement: Placement) -> Advice | None:
    """The fix if such members alone have cost the quorum, and otherwise None. etcd removes no member without one."""
    lost = lost_voters(placement)
    if not lost or not all(why_join_is_stuck(placement, voter) for voter in lost):
        return None
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": held_clusters(world, placement)}
    variables.update(_right_peer_port(placement, lost))
    sentences = [f"{placement.where(voter)} can never join. {why_join_is_stuck(placement, voter)}" for voter in lost]
    holders = listed(placed.host.name for placed in placement.members)
    rebuild = f"Rebuild the cluster from the data on {holders}"
    if _would_open_plain_http(world, placement):
        with_tls = command("restore", world, **variables, etcd_tls="generate")
        plain = command("restore", world, **variables, etcd_tls="disabled")
        sentences.append(
            f"{rebuild}, which so far serves only its own host. Run {with_tls}, after which clients need certificates. "
            f"Or run {plain}, after which anybody on the network can read and write all keys."
        )
    else:
        sentences.append(f"{rebuild} with {command('restore', world, **variables)}.")
    sentences.append(
        "That keeps every acknowledged write, joins the other hosts, gives the cluster a new ID, and stops the API "
        "servers meanwhile."
    )
    return Advice(" ".join(sentences))


def _right_peer_port(placement: Placement, stuck: list[Member]) -> dict[str, str]:
    """A joiner keeps the peer URL that is in its own settings, unless a variable names another port."""
    if not any(has_wrong_peer_port(placement, member) for member in stuck):
        return {}
    urls = valid_urls(url for member in placement.cluster.members if member.started for url in member.peer_urls)
    return {"etcd_peer_port": str(urls[0].port)} if urls else {}


def _would_open_plain_http(world: World, placement: Placement) -> bool:
    if len(world.hosts) < 2 or world.options.tls != "auto":
        return False
    listeners = [url for placed in placement.members for url in listening_urls(placed.host.node.setup.settings)]
    return "https" not in schemes_of(listeners) and all(url.is_loopback for url in valid_urls(listeners))
