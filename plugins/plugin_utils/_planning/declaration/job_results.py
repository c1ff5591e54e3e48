"""The parts from which a job declares its result: data for etcd_result, lines to print, files, and a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._model.findings import Finding
from ..._analysis.findings.findings import find
from ..._analysis.findings.verdict import failure_of
from ..._analysis.fleet.files import Renderer, ResultFile, report_files
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..._analysis.report import report
from ..._analysis.report.backup_report import backup_lines, backup_summary
from ..._analysis.report.client_report import apiserver_lines, client_lines
from ..._analysis.report.cluster_report import ClusterReport
from ..._analysis.report.undelete_report import undone_lines


@dataclass(frozen=True)
class EndOfRun:
    """What the parts of a result are made from."""

    world: World
    placement: Placement
    findings: Sequence[Finding]
    # All that goes into etcd_result.
    data: dict[str, Any]
    # The steps were only shown, as the run is in check mode.
    is_preview: bool


class ResultPart:
    """Each method is one piece of the result. A part overrides those that it adds to."""

    # The keys of the values that the engine is to keep from the steps, and to put into etcd_result.
    step_values: tuple[str, ...] = ()

    def findings(self, world: World, placement: Placement) -> list[Finding]:
        return []

    def data(self, world: World, placement: Placement) -> dict[str, Any]:
        return {}

    def lines(self, end: EndOfRun) -> list[str]:
        return []

    def attachments(self, end: EndOfRun) -> dict[str, str]:
        """Texts that `files` needs, and that do not belong into etcd_result."""
        return {}

    def files(self, reports: Sequence[ClusterReport], render: Renderer) -> list[ResultFile]:
        """The files on the controller, for all clusters of the run. None is written in check mode."""
        return []

    def failure(self, end: EndOfRun) -> str:
        """The message with which the run fails, or an empty string."""
        return ""


class MemberTable(ResultPart):
    """The members, and the findings."""

    def __init__(self, with_servers: bool = False) -> None:
        self._with_servers = with_servers

    def findings(self, world: World, placement: Placement) -> list[Finding]:
        return find(world, placement, with_servers=self._with_servers)

    def lines(self, end: EndOfRun) -> list[str]:
        return report.table_lines(end.data)


class ApiServerTable(ResultPart):
    """The API servers. Only their own findings are printed, as the role etcd has printed the members'."""

    def findings(self, world: World, placement: Placement) -> list[Finding]:
        return find(world, placement, with_servers=True)

    def lines(self, end: EndOfRun) -> list[str]:
        of_members = {(finding.code, finding.host, finding.cause) for finding in find(end.world, end.placement)}
        own = [one for one in end.data["findings"] if (one["code"], one["host"], one["cause"]) not in of_members]
        return [*apiserver_lines(end.world), *report.finding_lines(own)]


class ClientEndpoints(ResultPart):
    """The endpoints, and a command that runs etcdctl against them."""

    def lines(self, end: EndOfRun) -> list[str]:
        if end.is_preview:
            return []
        return list(client_lines(end.placement))


class BackupSummary(ResultPart):
    """The newest backup and the schedule. The job needs the input BackupFolders."""

    def data(self, world: World, placement: Placement) -> dict[str, Any]:
        return backup_summary(world, placement)


class VerifiedBackup(ResultPart):
    """What the restore of a backup into a scratch folder has shown."""

    step_values = ("verified_backup",)

    def lines(self, end: EndOfRun) -> list[str]:
        return list(backup_lines(end.data))


class UndeletedKeys(ResultPart):
    """The deletion that was undone. The job needs the input UndeleteProgress."""

    def data(self, world: World, placement: Placement) -> dict[str, Any]:
        found = world.undeleted
        if not found or not found.confirmed:
            return {}
        taken_out = [one.stored.key for one in world.read_back.unreadable] if world.read_back else []
        skipped = sum(group.count for group in found.confirmed.skipped)
        counts = {"written": found.written, "skipped": skipped, "taken_out": taken_out}
        return {"undeleted": {"revision_before": found.confirmed.first - 1, **counts}}

    def lines(self, end: EndOfRun) -> list[str]:
        return list(undone_lines(end.world.undeleted)) if end.world.undeleted else []


class ExportedFiles(ResultPart):
    """The folder that a client's files were written to, and their names."""

    # Its key in etcd_result, and the folder of the files' templates in the role.
    KEY = "export"
    TEMPLATE_FOLDER = "export"
    step_values = (KEY,)


class ReportFile(ResultPart):
    """etcd_report_file."""

    def files(self, reports: Sequence[ClusterReport], render: Renderer) -> list[ResultFile]:
        return report_files(reports, render)


class FailOnFindings(ResultPart):
    """An error among the findings fails the run, and so does a warning if etcd_fail_on says so."""

    def failure(self, end: EndOfRun) -> str:
        return failure_of(end.findings, end.world.options)


# The result of a job that declares none.
CLUSTER_STATE: tuple[ResultPart, ...] = (MemberTable(),)
