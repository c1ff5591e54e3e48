"""What makes a cluster slow at present: its disks, its network, and elections."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import WARNING, Finding
from ...advice.advice import command
from ...hosts.placement import Placement
from ...hosts.world import World
from ...inspection import links
from ...inspection.disks import FOR_A_SLOW_DISK, slow_disk_of
from ...inspection.elections import unstable_leader


def of_speed(world: World, placement: Placement) -> Iterator[Finding]:
    group = world.options.group
    for placed in placement.members:
        cause = slow_disk_of(placed.host)
        if cause:
            remedy = f"A slow disk delays writes, and can cost the cluster its leader. {FOR_A_SLOW_DISK}"
            yield Finding(WARNING, "slow-disk", placed.host.name, cause, remedy)
    measured = links.links_of(placement)
    slow = [link for link in measured if link.is_too_slow]
    if slow:
        timeout = min(link.election_timeout for link in slow)
        cause = f"{links.described(slow, measured)} That is too long for an election timeout of {timeout} ms."
        where = links.far_host(slow, measured) or group
        yield Finding(WARNING, "slow-network", where, cause, links.for_slow_links(world, measured))
    cause = unstable_leader(placement)
    if cause:
        remedy = f"{command('inspect', world)} says whether a disk, the network, the load or the timers cause it."
        yield Finding(WARNING, "unstable-leader", group, cause, remedy)
