"""The hosts that have files from which the cluster's data can be rebuilt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ....module_utils._model.backups.backups import Backup, newest_first
from ....module_utils._model.salvage.member_files import MemberFiles
from ..hosts.placement import HostPlace, Placement
from ..hosts.recovery import survivors, with_unreadable_log
from ..hosts.world import Host, World
from .choice import Holder


def holders_of(
    world: World,
    placement: Placement,
    old_ids: Sequence[str] = (),
    more_backups: Callable[[Host], Iterable[Backup]] = lambda host: (),
) -> list[Holder]:
    """`old_ids` are those of an unfinished restore, which may have set the data aside. The preferred come first."""
    is_old = not old_ids or placement.cluster.id in ("", *old_ids)
    with_own = [*survivors(placement), *with_unreadable_log(placement)] if is_old else []
    cluster_ids = set(old_ids) or {placement.cluster.id or host.node.record.cluster_id for host in with_own}

    def holder_on(host: Host) -> Holder | None:
        node = host.node
        backups = (*(node.backups.in_folder or ()), *more_backups(host))
        newest = tuple(newest_first(one for one in backups if one.cluster_id in cluster_ids and one.marks)[:1])
        if host in with_own:
            has_failed = node.failure == "damaged"
            return Holder(host.name, node.data.member_id, node.files, newest, has_failed) if node.files else None
        if node.files_set_aside and node.set_aside.cluster_id in old_ids:
            return Holder(host.name, node.set_aside.member_id, node.files_set_aside, newest)
        # A host that has lost its data can still roll its backup forward, through the others' logs.
        if newest and node.software.version and not node.data.exists and not placement.removal_of(host):
            return Holder(host.name, "", MemberFiles(), newest, has_failed=True)
        return None

    def is_second_choice(place: HostPlace) -> tuple[bool, bool]:
        files = place.host.node.files
        log_is_short = bool(files and files.log.last_index < files.highest_index)
        return log_is_short, bool(place.member and place.member.is_learner)

    places = sorted((place for place in placement.places if place.host.seen), key=is_second_choice)
    found = list(filter(None, (holder_on(place.host) for place in places)))
    return found if any(holder.files != MemberFiles() for holder in found) else []


def damage_on(host: Host) -> str:
    """What is wrong with its files, in sentences that each begin with a space."""
    return "".join(f" {sentence}" for sentence in host.node.files.damage) if host.node.files else ""
