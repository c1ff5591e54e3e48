"""A restore that is neither finished nor cancelled on every host."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.findings import ERROR, Finding
from ..placement import Placement
from ..recovery import unfinished_restore
from ..restore_advice import has_set_aside, missed_the_cancellation, new_members, to_cancel_restore, to_end_restore
from ..wording import listed
from ..world import World


def of_restore(world: World, placement: Placement) -> Iterator[Finding]:
    group, record = world.options.group, unfinished_restore(world, placement)
    if record:
        advice = to_end_restore(world, placement, record)
        yield Finding(ERROR, "restore-unfinished", group, "A restore was interrupted.", *advice)
        return
    missed = [
        host
        for host in missed_the_cancellation(world, placement)
        if placement.cluster.id in host.node.record.old_cluster_ids
        and (has_set_aside(host, host.node.record) or new_members([host], host.node.record))
    ]
    if missed:
        cause = f"A restore was cancelled, but not yet on {listed(host.name for host in missed)}."
        yield Finding(ERROR, "restore-unfinished", group, cause, to_cancel_restore(world, missed[0].node.record))
