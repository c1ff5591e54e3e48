"""What will stop a member, soon or at its next start."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.members.cluster_causes import nearly_full
from .....module_utils._model.outlook import LEAST_FREE_BYTES
from .....module_utils._model.restart_problems import restart_problems
from .....module_utils._model.settings.compaction import compacts
from .....module_utils._model.setup import in_force
from ...advice.advice import Advice, command, run, with_inspection
from ...core.wording import in_bytes
from ...hosts.placement import PlacedMember, Placement
from ...hosts.setups import quota_of
from ...hosts.world import World

# Beside its database, a member keeps up to five segments of its log, and has one more ready.
_LOG_GROWTH = 4 * 64_000_000
# The percentage of the quota from which writes are about to stop.
_AT_QUOTA = 90
# So near the quota, any gain is worth a defragmentation.
_TO_FREE_SPACE = {"etcd_defrag_compact": "true", "etcd_defrag_min_percent": "0", "etcd_defrag_min_mib": "0"}


def of_outlook(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    host = placed.host
    for problem in restart_problems(host.node):
        cause = f"The member runs now, and would not come back from a restart. {problem.cause}"
        yield Finding(ERROR, "cannot-start", host.name, cause, problem.remedy)
    yield from _of_disks(world, placed)
    yield from _of_quota(world, placement, placed)


def _of_disks(world: World, placed: PlacedMember) -> Iterator[Finding]:
    host = placed.host
    fix = "Free some space there, or enlarge the disk. Delete nothing inside the folder `member`."
    for position, disk in enumerate(host.node.outlook.disks):
        # A defragmentation writes a second copy of the database, and so does a member that has fallen behind.
        holds_database = position == 0
        second_copy = placed.member.db_size if holds_database else 0
        wanted = LEAST_FREE_BYTES + _LOG_GROWTH + second_copy
        if disk.shortage and placed.member.reachable:
            cause = f"{disk.shortage} etcd exits as soon as it needs more, and would not start again."
            yield Finding(ERROR, "disk-space", host.name, cause, fix)
        elif disk.shortage:
            cause = f"{disk.shortage} etcd cannot run on so little."
            yield Finding(ERROR, "disk-space", host.name, cause, f"{fix} Then run {command('cluster', world)}.")
        elif disk.free_bytes < wanted:
            cause = (
                f"The disk of {disk.folder} has {in_bytes(disk.free_bytes)} free. etcd should have {in_bytes(wanted)}, "
                "for its log to grow and for a second copy of its database."
            )
            yield Finding(WARNING, "disk-space", host.name, cause, fix)
        if disk.is_in_memory:
            cause = f"{disk.folder} is in memory, so a reboot or a power cut loses this member's data."
            move = "Set etcd_data_dir to a folder on a disk, and follow the finding data-dir-differs."
            yield Finding(WARNING, "data-in-memory", host.name, cause, move)


def _of_quota(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    """etcd uses the free pages inside its file before it lets the file grow."""
    member = placed.member
    quota = quota_of(placed.host)
    cause = nearly_full(member, quota)
    if not cause:
        return
    is_urgent = 100 * member.db_size_in_use >= _AT_QUOTA * quota or member.db_size >= quota
    severity = WARNING
    if is_urgent and not placement.cluster.has_alarm("NOSPACE"):
        severity = ERROR
        cause += " At 100%, the cluster takes no more writes."
    yield Finding(
        severity, "quota", placed.host.name, cause, *with_inspection(_fix_for_quota(world, placed, quota), world)
    )


def _fix_for_quota(world: World, placed: PlacedMember, quota: int) -> Advice:
    """If the history is compacted already, the space in use is mostly live keys, and `defrag` would free little."""
    node = placed.host.node
    is_compacted = node.is_compacted_by_kubernetes or compacts(in_force(node.setup))
    doubled = json.dumps({"ETCD_QUOTA_BACKEND_BYTES": str(2 * quota)})
    if is_compacted and nearly_full(replace(placed.member, db_size=placed.member.db_size_in_use), quota):
        return run("cluster", world, "Delete keys, or double the quota with {command}.", etcd_settings=doubled)
    raising = command("cluster", world, etcd_settings=doubled)
    text = f"Run {{command}}. If that frees too little, double the quota with {raising}."
    return run("defrag", world, text, **_TO_FREE_SPACE)
