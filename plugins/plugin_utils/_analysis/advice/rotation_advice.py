"""The commands that go on with a CA rotation, or cancel it."""

from __future__ import annotations

from ....module_utils._model.record import Rotation, RotationPhase
from ..hosts.placement import Placement
from ..hosts.world import World
from .advice import Advice, run
from .tls_advice import finish_command


def to_go_on_rotating(world: World, placement: Placement) -> Advice:
    """The next run of a CA rotation, or its first."""
    rotation = placement.record.unfinished_rotation
    if not rotation:
        return run("rotate_ca", world)
    if rotation.phase == RotationPhase.TRUSTED:
        finish = finish_command("rotate_ca", world, placement)
        return Advice(f"Once every client has a certificate from the new CA, continue with {finish}.")
    if rotation.phase == RotationPhase.FINISHING:
        return run("rotate_ca", world, "Continue with {command}.", etcd_rotate_ca_finish="true")
    return run("rotate_ca", world, "Continue with {command}.")


def can_be_cancelled(rotation: Rotation) -> bool:
    """Once the old CA is being dropped, its key may be gone."""
    return rotation.phase not in (RotationPhase.FINISHING, RotationPhase.REPLACING)
