"""A fleet at a glance: one line for each cluster, the worst first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

from ....module_utils._model.findings import ERROR
from ....module_utils._model.versions import parse_version
from ..core.wording import aligned, counted, duration, in_bytes
from ..report.cluster_report import ClusterReport

_NAMED_CODES = 4
_LONGEST_REASON = 120


class ClusterState(Enum):
    """From the worst to the best. The values are public: the report of a fleet has them."""

    NO_QUORUM = "no-quorum"
    # The job was refused or has stopped, so the cluster may be in any state.
    FAILED = "failed"
    ERROR = "error"
    WARNING = "warning"
    OK = "ok"


def state_of(report: ClusterReport) -> ClusterState:
    if report.reasons:
        return ClusterState.FAILED
    data = report.data
    # Where no member can start, there may be no member list.
    is_lost = any(finding["code"] in ("no-quorum", "no-cluster") for finding in data["findings"])
    if is_lost or (data["members"] and data["quorum"] == "no"):
        return ClusterState.NO_QUORUM
    if _errors(data):
        return ClusterState.ERROR
    if data["undone"]:
        return ClusterState.FAILED
    return ClusterState.WARNING if _open_findings(data) else ClusterState.OK


def worst_first(reports: Iterable[ClusterReport]) -> list[ClusterReport]:
    """Within a state, the cluster that is nearest to losing its quorum comes first."""

    def rank(report: ClusterReport) -> tuple[int, ...]:
        place = list(ClusterState).index(state_of(report))
        if report.reasons:
            return (place,)
        data = report.data
        has_sick_member = any(member["health"] != "healthy" for member in data["members"])
        spare_failures = data["spare_failures"] if has_sick_member else 0
        return place, not has_sick_member, spare_failures, -len(_errors(data)), -len(_open_findings(data))

    return sorted(reports, key=rank)


def lines_of_clusters(reports: Iterable[ClusterReport]) -> list[str]:
    """What a run on each cluster alone would print, under the name of its group."""
    lines = []
    for report in worst_first(reports):
        lines += ["", f"{report.group}:", *report.lines]
    return lines


def overview_lines(reports: Iterable[ClusterReport]) -> list[str]:
    heading = ["STATE", "CLUSTER", "HEALTHY", "VERSION", "DB SIZE", "BACKUP", "FINDINGS"]
    return aligned([heading, *map(overview_row, worst_first(reports))])


def overview_row(report: ClusterReport) -> list[str]:
    state = state_of(report).value.upper()
    if report.reasons:
        return [state, report.group, "-", "-", "-", "-", _shortened(report.reasons[0])]
    data = report.data
    members = data["members"]
    healthy = sum(member["health"] == "healthy" for member in members)
    codes = _codes(_open_findings(data))
    cells = [f"{healthy} of {len(members)}", _versions(members), _size(members), _backup(data), codes]
    return [state, report.group, *(cell or "-" for cell in cells)]


def failure_of_fleet(reports: Sequence[ClusterReport]) -> str:
    """The message with which the run fails, or an empty string."""
    failing = [report.group for report in worst_first(reports) if report.fails]
    if not failing:
        return ""
    return f"The run fails for {len(failing)} of {counted(len(reports), 'cluster')}. Start with {failing[0]}."


def _errors(data: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [finding for finding in data["findings"] if finding["severity"] == ERROR]


def _open_findings(data: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [finding for finding in data["findings"] if not finding["ignored"]]


def _codes(findings: Iterable[Mapping[str, Any]]) -> str:
    codes = list(dict.fromkeys(finding["code"] for finding in findings))
    named = ", ".join(codes[:_NAMED_CODES])
    return f"{named} and {len(codes) - _NAMED_CODES} more" if len(codes) > _NAMED_CODES else named


def _versions(members: Iterable[Mapping[str, Any]]) -> str:
    return ", ".join(sorted({member["version"] for member in members} - {""}, key=parse_version))


def _size(members: Sequence[Mapping[str, Any]]) -> str:
    largest = max(members, key=lambda member: member["db_size"], default=None)
    if not largest or not largest["db_size"]:
        return ""
    share = f" ({100 * largest['db_size'] // largest['quota']}%)" if largest["quota"] else ""
    return in_bytes(largest["db_size"]) + share


def _backup(data: Mapping[str, Any]) -> str:
    if data.get("snapshot"):
        return "taken now"
    if data.get("newest_backup"):
        return f"{duration(data['newest_backup']['age'])} old"
    return "none" if "newest_backup" in data else ""


def _shortened(reason: str) -> str:
    line = " ".join(reason.split())
    return line if len(line) <= _LONGEST_REASON else f"{line[:_LONGEST_REASON]}..."
