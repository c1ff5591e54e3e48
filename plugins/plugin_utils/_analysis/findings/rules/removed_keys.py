"""Removed hosts that can still connect to the cluster."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.record import KeysLeft
from ...advice.advice import command, run
from ...core.wording import listed
from ...hosts.placement import HostPlace, Placement, StaleData
from ...hosts.world import World
from ...tls.removed_keys import may_still_connect, place_of_removed, working_keys


def of_removed_keys(world: World, placement: Placement) -> Iterator[Finding]:
    recorded = []
    for left in placement.record.keys_left:
        place = place_of_removed(placement, left)
        if place:
            recorded.append(place.host.name)
        if may_still_connect(placement, left):
            yield _of_keys_left(world, left, place)
    # An earlier release deleted no keys when it removed a host, and did not record that.
    for place in placement.places:
        host = place.host
        if place.member or host.name in recorded or place.stale_data is not StaleData.NONE:
            continue
        if not placement.removal_of(host):
            continue
        paths = [key.path for key in working_keys(placement, host)]
        if paths:
            cause = f"This host was removed, and can still connect to the cluster with {listed(paths)}."
            advice = run("remove", world, "Delete these keys with {command}.", etcd_remove=host.name)
            yield Finding(WARNING, "removed-host", host.name, cause, *advice)


def _of_keys_left(world: World, left: KeysLeft, place: HostPlace | None) -> Finding:
    """The finding has no automatic fix, because a rotation needs new certificates for every client."""
    name = place.host.name if place else left.name
    cause = "This host was removed and its keys were not deleted, so whoever has them can connect to the cluster."
    cleaning = command("remove", world, etcd_remove=name)
    fix = (
        f"A new CA is due: run {command('rotate_ca', world)}, and finish that rotation. Or, once this host is "
        f"reachable in the group {world.options.group} and nothing else there uses the keys, run {cleaning}."
    )
    return Finding(WARNING, "removed-host", name, cause, fix)
