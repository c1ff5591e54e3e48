"""The inputs of `inspect`, and the parts of its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .....module_utils._model.backups.backups import NONE, newest_first
from .....module_utils._model.inspection.diagnostics import Diagnostics
from .....module_utils._model.inspection.space import Space
from .....module_utils._model.inspection.speed import Speed
from .....module_utils._model.operations.observe import BackupQuestions
from ...._analysis.core.wording import in_utc
from ...._analysis.fleet.files import Renderer, ResultFile, bundle_files
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import World
from ...._analysis.inputs.options import Options
from ...._analysis.report import inspection_report
from ...._analysis.report.bundle_parts import bundle_parts
from ...._analysis.report.cluster_report import ClusterReport
from ...backup.backup_search import Search, search_repository
from ...declaration.job_inputs import InputReader, JobInput, with_folder_listed
from ...declaration.job_results import EndOfRun, ResultPart


class AllBackups(JobInput):
    """Every backup in the hosts' folders, and in the repository."""

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        return replace(with_folder_listed(options, questions), list_all=True)

    def needs_repository(self, options: Options, is_first_host: bool) -> bool:
        return is_first_host and options.backup_repository != NONE


class Measurements(JobInput):
    """What the steps have measured and collected."""

    step_values = ("speed", "space", "diagnostics")

    def read_each_round(self, world: World, reader: InputReader) -> World:
        speeds = reader.step_value("speed", Speed)
        hosts = tuple(replace(host, node=replace(host.node, speed=speeds.get(host.name))) for host in world.hosts)
        diagnostics = reader.step_value("diagnostics", Diagnostics)
        return replace(world, hosts=hosts, spaces=reader.step_value("space", Space), diagnostics=diagnostics)


class Inspection(ResultPart):
    """The space, the speed and the backups."""

    def data(self, world: World, placement: Placement) -> dict[str, Any]:
        return {
            "space": inspection_report.space_summary(world, placement),
            "speed": inspection_report.speed_summary(world, placement),
            "backups": _backups(world, placement),
        }

    def lines(self, end: EndOfRun) -> list[str]:
        return list(inspection_report.inspection_lines(end.data))


class Bundle(ResultPart):
    """etcd_inspect_bundle."""

    def attachments(self, end: EndOfRun) -> dict[str, str]:
        return bundle_parts(end.world) if end.world.options.inspect_bundle else {}

    def files(self, reports: Sequence[ClusterReport], render: Renderer) -> list[ResultFile]:
        return bundle_files(reports, render)


def search_backups(world: World) -> Search:
    """The backups in the repository. No restic is installed for this, as the job changes nothing."""
    search = Search()
    search_repository(search, world)
    if search.places:
        lacking = (name for name, listing in world.listings.items() if listing.lacks_restic)
        search.failures += (f"{name}: restic is not installed, so the repository is not listed." for name in lacking)
    return search


def _backups(world: World, placement: Placement) -> list[dict[str, Any]]:
    """The newest first. A restore gives a cluster a new ID, so a folder's backups count whatever their ID."""
    found = {}
    places: dict[str, list[str]] = {}
    for host in world.seen:
        for backup in host.node.backups.in_folder or ():
            found[backup.name] = backup
            places.setdefault(backup.name, []).append(host.name)
    # A repository may hold the backups of other clusters as well.
    cluster_ids = {placement.cluster.id, *placement.record.replaced_cluster_ids}
    for name, stored in search_backups(world).found.items():
        if name in found or stored.backup.cluster_id in cluster_ids or not placement.cluster.id:
            found.setdefault(name, stored.backup)
            places.setdefault(name, []).append(stored.repository)
    return [
        {
            **{key: getattr(backup, key) for key in ("name", "cluster_id", "revision", "size", "with_quorum")},
            "taken": in_utc(backup.taken),
            "age": max(int(world.now - backup.taken), 0),
            "places": places[backup.name],
        }
        for backup in newest_first(found.values())
    ]
