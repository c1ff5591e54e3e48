"""What a run's result says of backups: as data, and as sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..backups.backups import newest_in_folders, newest_schedule, newest_uploaded
from ..backups.log_reach import logs_reach_back
from ..core.wording import counted, duration, in_bytes, in_utc, listed
from ..hosts.placement import Placement
from ..hosts.world import World

_REACH_OF_LOGS = {
    True: "The members' logs reach back to it, so `undelete` and `restore` can reach the revisions since.",
    False: "The members' logs do not reach back to it. Take backups more often, or raise ETCD_MAX_WALS.",
    None: (
        "Only a minority of the members' logs begin before it, and a member that has caught up by a snapshot has a gap "
        "in its log. To be sure that later revisions can be reached, take a backup."
    ),
}


def backup_summary(world: World, placement: Placement) -> dict[str, Any]:
    """The result's keys on backups, for a job that has had the hosts' folders listed."""
    schedule = newest_schedule(placement)
    shown = {key: getattr(schedule, key) for key in ("calendar", "folder", "keep", "repository")}
    return {"backup_schedule": shown if schedule.calendar else None, "newest_backup": _newest(world, placement)}


def _newest(world: World, placement: Placement) -> dict[str, Any] | None:
    held = newest_in_folders(placement)
    uploaded = newest_uploaded(placement)
    if not held:
        return None
    host, backup = held
    return {
        **{key: getattr(backup, key) for key in ("name", "path", "size", "revision")},
        "host": host.name,
        "taken": in_utc(backup.taken),
        "age": max(int(world.clocks[host.name] - backup.taken), 0),
        "repository": newest_schedule(placement).repository if uploaded and uploaded.name == backup.name else "",
        "can_roll_forward": logs_reach_back(placement, backup.marks) if backup.marks else False,
    }


def backup_lines(result: Mapping[str, Any]) -> Iterator[str]:
    taken = result.get("snapshot")
    newest = result.get("newest_backup")
    schedule = result.get("backup_schedule")
    if taken:
        fetched = f" A copy is in {taken['fetched']} on the controller." if taken.get("fetched") else ""
        yield f"The backup is {_described(taken)}{fetched}"
    if newest:
        yield f"The newest backup is {duration(newest['age'])} old: {_described(newest)}"
        yield _REACH_OF_LOGS[newest["can_roll_forward"]]
    elif "newest_backup" in result and result["members"]:
        yield "No host of the group has a backup of this cluster in its folder."
    if schedule:
        stored = f"in {schedule['repository']}" if schedule["repository"] else "on the members alone"
        yield f"The backup schedule is `{schedule['calendar']}`. The newest {schedule['keep']} are kept {stored}."
    if result.get("verified_backup"):
        yield from _drill_lines(result["verified_backup"])


def _described(backup: Mapping[str, Any]) -> str:
    stored = f" It is also in {backup['repository']}." if backup.get("repository") else ""
    return f"{backup['path']} on {backup['host']}, {in_bytes(backup['size'])} at revision {backup['revision']}.{stored}"


def _drill_lines(found: Mapping[str, Any]) -> Iterator[str]:
    where = f" from {found['repository']}" if found["repository"] else ""
    yield (
        f"The backup {found['name']}{where} restores. It is {duration(found['age'])} old, and has "
        f"{in_bytes(found['size'])}."
    )
    yield (
        f"etcd {found['etcd_version']} on {found['host']} started on it, and served {counted(found['keys'], 'key')} at "
        f"revision {found['revision']}. The drill took {found['seconds']} s."
    )
    if found["has_ca"]:
        yield f"It holds the CA {'and its key' if found['has_ca_key'] else 'without its key, which you must keep'}."
    files = found["control_plane_files"]
    if files:
        held = listed(filter(None, (files["encryption_config"], files["signing_key"], "the control plane's CAs")))
        yield f"It holds {held}, as {files['host']} had them {duration(files['age'])} ago."
    for sentence in found["lacks"]:
        yield f"WARNING {found['host']}: {sentence}"
