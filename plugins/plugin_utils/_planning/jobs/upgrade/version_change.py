"""The steps that give members another release, whether that is a newer one or an older one."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._model.members.cluster import rolling_order
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.trial import BeginTrial
from .....module_utils._model.operations.upgrade import FetchEtcd, UpgradeMember
from .....module_utils._model.versions import minor
from ...._analysis.advice.upgrades import log_fix
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import Host, World
from ...backup.snapshot import plan_snapshot
from ...core.steps import Draft
from ...roll import rolling
from .settings import translation_for


def fetching(world: World, placed: PlacedMember, target: str, *, with_archive: bool = True) -> Operation:
    options = placed.host.options
    return FetchEtcd(
        source=options.archive if with_archive else "",
        checksum=options.archive_checksum if with_archive else "",
        version=target,
        translated=tuple(translation_for(placed, target)),
        log_fix=log_fix(world, target),
    )


def prepare(draft: Draft, placement: Placement, target: str, work: Sequence[tuple[Host, Sequence[Operation]]]) -> None:
    draft.add(f"Fetch etcd {target} onto {{hosts}}, and check that it can take over", work)
    plan_snapshot(draft, placement)


def roll_out(
    draft: Draft, placement: Placement, due: Sequence[PlacedMember], target: str, verb: str, *, raises_cluster: bool
) -> None:
    """With `raises_cluster`, the cluster takes no older minor back once the last member has the new one."""
    last = max(due, key=lambda placed: rolling_order(placement.cluster, placed.member))
    is_last_final = raises_cluster and minor(last.member.version) != minor(target)

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        is_final = placed is last and is_last_final
        return UpgradeMember(placed.member.id, target, may_pause, is_final, translation_for(placed, target))

    is_reversible = len(due) > 1 or not is_last_final
    trials = {}
    for placed in due:
        trials[placed.host.name] = BeginTrial(f"etcd {target}", translation_for(placed, target), program=is_reversible)
    rolling.roll(draft, placement, due, f"{verb} {{hosts}} to etcd {target}", work, trials=trials)
