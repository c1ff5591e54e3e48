"""Work that a run has begun, and that is neither finished nor cancelled."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import Finding
from .....module_utils._model.record import RotationPhase
from ...hosts.placement import Placement
from ...hosts.world import World
from ...unfinished import find_unfinished, has_expired_ca


def of_unfinished_work(world: World, placement: Placement) -> Iterator[Finding]:
    for work in find_unfinished(world, placement):
        if work.phase is RotationPhase.REPLACING and has_expired_ca(world, placement):
            # The rule for certificates reports the expired CA itself.
            continue
        yield work.as_finding(world)
