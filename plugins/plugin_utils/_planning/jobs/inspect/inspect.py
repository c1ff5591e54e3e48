"""The job `inspect`: say what fills the database, why the cluster is slow, and which backups exist."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._model.operations.observe import CollectDiagnostics, MeasureSpace, WatchMember
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.findings.unmanaged import unmanaged_notes
from ...._analysis.hosts.placement import HostPlace, Placement
from ...._analysis.hosts.world import Host, World
from ...core.steps import Draft, Plan
from ...declaration.job import STATUS_DETAILS, Job
from ...declaration.job_results import BackupSummary, MemberTable, ReportFile
from .parts import AllBackups, Bundle, Inspection, Measurements, search_backups

_WATCHED_SECONDS = 3
# A follower's database is read in place of the leader's, unless it has less than this share of the size.
_ABOUT_AS_LARGE = 0.9


def plan(world: World, placement: Placement) -> Plan:
    draft = Draft(world, placement.cluster, placement.record)
    search = search_backups(world)
    is_first_round = not world.taken
    if is_first_round:
        # The members are watched first, so that reading a database does not slow them meanwhile.
        _watch_members(draft, placement)
    holders = _holders_of_data(placement)
    has_space = any(not space.error for space in world.spaces.values())
    untried = [host for host in holders if not was_taken(world.taken, StepKind.MEASURE_SPACE, host.name)]
    if untried and not has_space:
        draft.add("Read the database on {hosts}", [(untried[0], [MeasureSpace()])], kind=StepKind.MEASURE_SPACE)
    if is_first_round and world.options.inspect_bundle:
        work = [(host, [CollectDiagnostics(host.node.data.member_id)]) for host in world.seen]
        draft.add("Collect the settings, metrics and log of {hosts}", work)
    if draft.steps:
        return draft.plan(more=True)
    errors = [f"{name}: {space.error}" for name, space in world.spaces.items() if space.error]
    if not has_space:
        draft.leave_undone(f"{world.options.group}: The space was not measured. Follow the findings, and run again.")
    for warning in (*unmanaged_notes(world), *errors, *search.failures):
        draft.warn(warning)
    return draft.plan()


def _watch_members(draft: Draft, placement: Placement) -> None:
    work = [
        (
            placed.host,
            [WatchMember(placed.member, placement.cluster.reachable_peers_of(placed.member), _WATCHED_SECONDS)],
        )
        for placed in placement.members
        if placed.host.node.setup.pid
    ]
    draft.add(f"Watch the metrics of {{hosts}} for {_WATCHED_SECONDS} s", work)


def _holders_of_data(placement: Placement) -> Sequence[Host]:
    """The hosts whose database can be read, the best first. The largest database is the one that reaches its quota."""
    places = [place for place in placement.places if place.host.seen and place.host.node.data.exists]
    own = [place for place in places if place.host.node.data.cluster_id in ("", placement.cluster.id)]
    largest = max((member.db_size for member in placement.cluster.members), default=0)

    def rank(place: HostPlace) -> tuple[bool, ...]:
        member = place.member
        files = place.host.node.files
        is_smaller = not member or member.db_size < _ABOUT_AS_LARGE * largest
        leads = bool(member and member.id == placement.cluster.leader)
        return not member, bool(files and files.damage), is_smaller, leads

    return [place.host for place in sorted(own, key=rank)]


JOB = Job(
    plan,
    locks=False,
    serves_fleet=True,
    only_reads=True,
    details=STATUS_DETAILS,
    compares_data=True,
    inputs=(AllBackups(), Measurements()),
    result=(MemberTable(with_servers=True), BackupSummary(), Inspection(), ReportFile(), Bundle()),
)
