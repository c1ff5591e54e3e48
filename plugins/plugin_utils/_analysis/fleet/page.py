"""The values for the report's web page. The template only arranges and escapes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from ..core.wording import counted, in_bytes, listed
from ..report import inspection_report
from ..report.backup_report import backup_lines
from ..report.cluster_report import ClusterReport
from ..report.report import quorum_sentence
from .overview import overview_row, state_of, worst_first

TEMPLATE = "report.html.j2"


def page_values(reports: Sequence[ClusterReport]) -> dict[str, Any]:
    times = [report.data["time"] for report in reports if not report.reasons]
    return {"time": max(times, default=""), "clusters": [_cluster(report) for report in worst_first(reports)]}


def _cluster(report: ClusterReport) -> dict[str, Any]:
    shown = {
        "group": report.group,
        "state": state_of(report).value,
        "overview": overview_row(report)[2:],
        "reasons": [*report.reasons, *report.data.get("undone", ())],
        "has_result": not report.reasons,
    }
    if report.reasons:
        return shown
    data = report.data
    space = data.get("space")
    speed = data.get("speed")
    return {
        **shown,
        "quorum": quorum_sentence(data) if data["members"] else "",
        "members": [_member(member, data["time"]) for member in data["members"]],
        "findings": _merged(data["findings"]),
        "backup_sentences": list(backup_lines(data)),
        "backups": inspection_report.backup_table(data.get("backups", ())),
        "space": space and _space(space),
        "speed": speed and {"table": inspection_report.speed_table(speed), "verdicts": speed["verdicts"]},
    }


def _merged(findings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A finding that reads the same on several hosts is shown once."""
    hosts: dict[tuple[Any, ...], list[str]] = {}
    keys = ("severity", "code", "cause", "remedy", "ignored")
    for finding in findings:
        hosts.setdefault(tuple(finding[key] for key in keys), []).append(finding["host"])
    return [{**dict(zip(keys, values)), "host": listed(names)} for values, names in hosts.items()]


def _member(member: Mapping[str, Any], now: str) -> dict[str, Any]:
    size = member["db_size"]
    whole = max(member["quota"] or 0, size)
    in_use = min(member["db_size_in_use"], size)
    return {
        **member,
        "size": f"{in_bytes(size)} of {in_bytes(member['quota'])}" if member["quota"] else in_bytes(size),
        "bar": {"live": _percent(in_use, whole), "free": _percent(size - in_use, whole)},
        "certificate": _time_left(member["certificate_expires"], now),
    }


def _space(space: Mapping[str, Any]) -> dict[str, Any]:
    parts = {"live": space["live_values"], "old": space["old_revisions"], "free": space["free_pages"]}
    return {
        "sentence": inspection_report.space_sentence(space),
        "bar": {name: _percent(size, space["size"]) for name, size in parts.items()},
        "sizes": {name: in_bytes(size) for name, size in parts.items()},
        "tables": inspection_report.space_tables(space),
        # For the rows of the tables that list groups of keys, by the first heading of the table.
        "bars": {
            heading: [_group_bar(group, space["size"]) for group in space[key]]
            for heading, key in (("Prefix", "prefixes"), ("Resource", "resources"), ("Namespace", "namespaces"))
        },
        "verdicts": space["verdicts"],
    }


def _group_bar(group: Mapping[str, Any], whole: int) -> dict[str, float]:
    return {"live": _percent(group["live_values"], whole), "old": _percent(group["old_revisions"], whole)}


def _percent(part: int, whole: int) -> float:
    return round(100 * part / whole, 1) if whole else 0


def _time_left(expires: str, now: str) -> str:
    if not expires:
        return ""
    days = (date.fromisoformat(expires) - date.fromisoformat(now.partition("T")[0])).days
    return f"{counted(days, 'day')} left ({expires})" if days >= 0 else f"expired on {expires}"
