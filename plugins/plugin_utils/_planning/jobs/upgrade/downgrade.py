"""What a downgrade needs beyond an upgrade: permission and, for another minor, etcd's downgrade API."""

from __future__ import annotations

from .....module_utils._model.operations.upgrade import AwaitEndOfDowngrade, AwaitOlderStorage, EnableDowngrade
from .....module_utils._model.record import Downgrade
from .....module_utils._model.releases import OLDEST_DOWNGRADE_TARGET
from .....module_utils._model.versions import dotted, minor, parse_version
from ...._analysis.advice.advice import command
from ...._analysis.advice.tls_advice import downtime_consent
from ...._analysis.advice.upgrades import downgrade_command
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.downgrade import can_go_back, downgrade_under_way, enabled_downgrade, members_above
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...._analysis.unfinished import unfinished_downgrade
from ...core.steps import Draft


def goes_down(placed: PlacedMember, target: str) -> bool:
    wanted = parse_version(target)
    return wanted < parse_version(placed.member.version)[: len(wanted)]


def require_same_minor_as_begun(world: World, placement: Placement, target: str) -> None:
    begun = enabled_downgrade(placement)
    if begun and minor(begun) != minor(target):
        (work,) = unfinished_downgrade(world, placement)
        raise Refusal(str(work.as_finding(world)), code=RefusalCode.UNFINISHED_WORK)


def require_possible(world: World, placement: Placement, target: str) -> None:
    newer = [placed for placed in placement.members if goes_down(placed, target)]
    if not newer:
        return
    names = listed(placed.host.name for placed in newer)
    newest = max((placed.member.version for placed in newer), key=parse_version)
    consent = downtime_consent(placement)
    needs_api = _needs_enabling(placement, target)
    if needs_api and minor(target) < OLDEST_DOWNGRADE_TARGET:
        raise Refusal(
            f"{names}: etcd cannot go from {newest} down to {target}, because its downgrades end at "
            f"{dotted(OLDEST_DOWNGRADE_TARGET)}. The only way back is to restore a snapshot that etcd {target} has "
            "taken.",
            code=RefusalCode.UNSUPPORTED,
        )
    stops = [f"3.{number}" for number in range(minor(newest)[1] - 1, minor(target)[1], -1)]
    if stops:
        commands = ", then ".join(downgrade_command(world, stop, **consent) for stop in (*stops, target))
        raise Refusal(
            f"{names}: etcd cannot go from {newest} down to {target} in one step. Run {commands}.",
            code=RefusalCode.UNSUPPORTED,
        )
    if not world.options.allow_downgrade:
        raise Refusal(
            f"{names}: etcd {target} is older than the {newest} that runs there. If you mean to downgrade, run "
            f"{downgrade_command(world, target, **consent)}. No write is lost by that.",
            code=RefusalCode.NOT_CONFIRMED,
            consent="etcd_allow_downgrade",
        )
    sick = [placed.host.name for placed in placement.members if not placed.member.healthy]
    if needs_api and sick:
        raise Refusal(
            f"{listed(sick)}: The member is not healthy, and etcd begins a downgrade only while all members answer. "
            f"First run {command('cluster', world)}.",
            code=RefusalCode.UNHEALTHY,
        )


def note(draft: Draft, placement: Placement, target: str) -> None:
    begun = downgrade_under_way(placement)
    versions = [member.version for member in placement.cluster.members]
    if begun and can_go_back(placement, begun):
        versions.append(begun.origin)
    draft.change_record(downgrade=Downgrade(max(versions, key=parse_version), target))
    _write_record(draft, placement, "Note the downgrade on {hosts}")


def forget(draft: Draft, placement: Placement) -> None:
    """Once all members run one version, in whichever direction they have come to it."""
    if draft.record.downgrade:
        draft.change_record(downgrade=None)
        _write_record(draft, placement, "Note the end of the downgrade on {hosts}")


def _write_record(draft: Draft, placement: Placement, title: str) -> None:
    draft.add(title, [(placed.host, draft.recording(placed.host)) for placed in placement.members])


def lower_the_cluster(draft: Draft, placement: Placement, target: str) -> None:
    """The steps after which the older minor can start on every member's data."""
    older = dotted(minor(target))
    newer = members_above(placement, target)
    if _needs_enabling(placement, target):
        first = newer[0]
        title = f"Enable the downgrade to etcd {older}, from {{hosts}}"
        draft.add(title, [(first.host, [EnableDowngrade(first.member.id, older)])])
    # A member that has the older program already has passed this step in an earlier run.
    waiting = [placed for placed in newer if minor(placed.host.node.software.version) > minor(target)]
    work = [(placed.host, [AwaitOlderStorage(placed.member.id, older)]) for placed in waiting]
    draft.add(f"Wait until the data on {{hosts}} has the format of etcd {older}", work)


def await_the_end(draft: Draft, placement: Placement, target: str) -> None:
    if enabled_downgrade(placement) or _needs_enabling(placement, target):
        host = placement.members[0].host
        draft.add("Wait until etcd has ended the downgrade, on {hosts}", [(host, [AwaitEndOfDowngrade()])])


def _needs_enabling(placement: Placement, target: str) -> bool:
    """A cluster in which one member still runs the older minor has never raised its version."""
    if enabled_downgrade(placement):
        return False
    return all(minor(member.version) > minor(target) for member in placement.cluster.members if member.version)
