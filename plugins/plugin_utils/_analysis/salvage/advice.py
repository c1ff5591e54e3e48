"""What `status` advises for a cluster that has no quorum, and no sound survivor."""

from __future__ import annotations

from ....module_utils._model.salvage.recipes import BaseKind
from ..advice.advice import Advice, command
from ..backups.histories import folder_variable
from ..core.wording import listed
from ..hosts.placement import Placement
from ..hosts.world import World
from .choice import forecasts
from .holders import holders_of
from .losses import what_would_come_back


def needs_salvage(world: World, placement: Placement) -> bool:
    """Also where a sound survivor is so far behind that a database with holes is worth more."""
    holders = holders_of(world, placement)
    is_mended = any(best.recipe.kind is BaseKind.MENDED for best in forecasts(holders)[:1])
    return is_mended or (bool(holders) and not any(holder.is_sound for holder in holders))


def to_salvage(world: World, placement: Placement) -> Advice:
    """The command has no confirmation, so the operator sees what has come back before anything is changed."""
    holders = holders_of(world, placement)
    best = next(iter(forecasts(holders)), None)
    away = [host.name for host in world.hosts if not host.seen]
    first = f"Bring back {listed(away)} if you can, and otherwise make sure that etcd stays off there. " if away else ""
    if not best:
        return Advice(f"{first}The files hold nothing to begin with. Run quorate.etcd.restore with a snapshot.")
    variables = {"etcd_restore_survivor": "auto"}
    variables.update(folder_variable(world))
    return Advice(
        f"{first}{what_would_come_back(best, holders)} Run {command('restore', world, **variables)}. That tries it on "
        "a copy, says what has come back, and asks before it changes anything."
    )
