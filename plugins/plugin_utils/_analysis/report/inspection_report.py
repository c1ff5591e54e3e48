"""What the result of `inspect` says of the space, the speed and the backups: as data, as tables and as lines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ....module_utils._base.plain import to_plain
from ....module_utils._model.inspection.speed import Speed
from ..core.wording import aligned, counted, duration, in_bytes, in_milliseconds
from ..hosts.placement import Placement
from ..hosts.setups import quota_of
from ..hosts.world import Host, World
from ..inspection.elections import unplanned_elections
from ..inspection.links import timers_of
from ..inspection.space_verdict import space_verdicts
from ..inspection.speed_verdict import speed_verdicts, watched_members

_PRINTED_BACKUPS = 20
_PRINTED_ROWS = 5


class Table(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def space_summary(world: World, placement: Placement) -> dict[str, Any] | None:
    """None if no database could be read."""
    readable = [host for host in world.seen if host.name in world.spaces and not world.spaces[host.name].error]
    if not readable:
        return None
    host = readable[0]
    space = world.spaces[host.name]
    figures = {key: value for key, value in to_plain(space).items() if key != "error"}
    verdicts = to_plain(space_verdicts(world, placement, host, space))
    return {"host": host.name, "size": space.size, "quota": quota_of(host), **figures, "verdicts": verdicts}


def speed_summary(world: World, placement: Placement) -> dict[str, Any]:
    return {
        "members": [_speed_of(placement, host, speed) for host, speed in watched_members(placement)],
        "elections": unplanned_elections(placement),
        "verdicts": to_plain(speed_verdicts(world, placement)),
    }


def _speed_of(placement: Placement, host: Host, speed: Speed) -> dict[str, Any]:
    peers = (placement.cluster.member(member_id) for member_id in speed.round_trips)
    counts = ("writes", "reads", "slow_requests", "late_heartbeats", "failed_proposals", "leader_changes", "unapplied")
    return {
        "host": host.name,
        "seconds": speed.seconds,
        "wal_fsync": speed.wal_fsync.average,
        "backend_commit": speed.backend_commit.average,
        "round_trips": {placement.where(peer): speed.round_trips[peer.id] for peer in peers if peer},
        "cpu_seconds": speed.cpu_seconds,
        **{key: getattr(speed, key) for key in counts},
        **timers_of(host)._asdict(),
    }


def space_sentence(space: Mapping[str, Any]) -> str:
    of_quota = f", which is {100 * space['size'] // space['quota']}% of its quota" if space["quota"] else ""
    sentence = (
        f"The database on {space['host']} has {in_bytes(space['size'])}{of_quota}: {in_bytes(space['live_values'])} of "
        f"live values, {in_bytes(space['old_revisions'])} of old revisions and {in_bytes(space['free_pages'])} of free "
        "pages."
    )
    if space["unreadable"]:
        sentence += f" It is damaged in {counted(space['unreadable'], 'place')}, and what is lost there counts as free."
    return sentence


def space_tables(space: Mapping[str, Any]) -> list[Table]:
    def groups(heading: str, key: str, noun: str) -> Table:
        rows = [_group_row(group) for group in space[key]]
        return Table([heading, noun, "Live values", "Old revisions"], rows)

    resources = groups("Resource", "resources", "Objects")
    resources.headings.append("Largest namespaces")
    for row, resource in zip(resources.rows, space["resources"]):
        row.append(", ".join(namespace["name"] for namespace in resource["namespaces"]) or "-")
    largest = [[key["name"], in_bytes(key["size"])] for key in space["largest_keys"]]
    rewritten = [[key["name"], str(key["revisions"]), in_bytes(key["size"])] for key in space["rewritten_keys"]]
    tables = [
        groups("Prefix", "prefixes", "Keys"),
        resources,
        groups("Namespace", "namespaces", "Objects"),
        Table(["Largest key", "Size"], largest),
        Table(["Most rewritten key", "Old revisions", "Size"], rewritten),
    ]
    return [table for table in tables if table.rows]


def _group_row(group: Mapping[str, Any]) -> list[str]:
    return [group["name"], str(group["keys"]), in_bytes(group["live_values"]), in_bytes(group["old_revisions"])]


def speed_table(speed: Mapping[str, Any]) -> Table:
    def row(member: Mapping[str, Any]) -> list[str]:
        times = (member["wal_fsync"], member["backend_commit"], max(member["round_trips"].values(), default=None))
        rates = (member["writes"] / member["seconds"], member["reads"] / member["seconds"])
        return [
            member["host"],
            *("-" if seconds is None else in_milliseconds(seconds) for seconds in times),
            *(f"{rate:.0f}" for rate in rates),
            str(member["slow_requests"]),
            str(member["late_heartbeats"]),
            f"{member['cpu_seconds'] / member['seconds']:.1f}",
        ]

    headings = ["Host", "Log sync", "Commit", "Round trip", "Writes/s", "Reads/s", "Slow requests", "Late heartbeats"]
    return Table([*headings, "Cores"], [row(member) for member in speed["members"]])


def backup_table(backups: Iterable[Mapping[str, Any]]) -> Table:
    def row(backup: Mapping[str, Any]) -> list[str]:
        revision = str(backup["revision"] or "damaged")
        return [
            backup["name"],
            duration(backup["age"]),
            revision,
            in_bytes(backup["size"]),
            ", ".join(backup["places"]),
        ]

    return Table(["Backup", "Age", "Revision", "Size", "Where"], [row(backup) for backup in backups])


def inspection_lines(result: Mapping[str, Any]) -> Iterator[str]:
    space = result["space"]
    if space:
        yield from ("", space_sentence(space))
        for table in space_tables(space):
            yield from _table_lines(table, _PRINTED_ROWS)
        yield from (f"SPACE {verdict['text']} {verdict['remedy']}" for verdict in space["verdicts"])
    yield ""
    yield from _table_lines(speed_table(result["speed"]))
    yield from (f"SPEED {verdict['text']} {verdict['remedy']}".strip() for verdict in result["speed"]["verdicts"])
    backups = result["backups"]
    if backups:
        yield ""
        yield from _table_lines(backup_table(backups), _PRINTED_BACKUPS)
    if len(backups) > _PRINTED_BACKUPS:
        yield f"etcd_report_file also lists the {counted(len(backups) - _PRINTED_BACKUPS, 'older backup')}."


def _table_lines(table: Table, most_rows: int | None = None) -> list[str]:
    """They are indented, so that no key's name passes for the start of a message."""
    if not table.rows:
        return []
    lines = aligned([[heading.upper() for heading in table.headings], *table.rows[:most_rows]])
    return [*(f"  {line}" for line in lines), ""]
