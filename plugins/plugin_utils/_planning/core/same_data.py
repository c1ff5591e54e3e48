"""What the members' hashes must show before the membership changes, so that wrong data never gains a majority."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.members.cluster import Cluster, Member
from ....module_utils._model.members.data_hashes import differing, disputed
from ....module_utils._model.versions import minor
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.findings.findings import find
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import NeedHashes, World
from .steps import Draft


def in_doubt(cluster: Cluster) -> tuple[Member, ...]:
    """The voters whose data is wrong, or may be."""
    return (*differing(cluster), *disputed(cluster))


def require_same_data(draft: Draft, placement: Placement) -> None:
    """A new member copies the data of whichever voter leads at that moment, so all that can lead must agree."""
    world = draft.world
    voters = [voter for voter in draft.cluster.voters if voter.healthy or voter.data_hash]
    if not world.options.verify_data:
        return
    # In a new or a restored cluster, all data has just come from one member.
    if draft.clientless:
        return
    if len(voters) < 2 or not placement.cluster.has_quorum:
        return
    comparers = [placed.host.name for placed in placement.members if placed.member in placement.cluster.healthy_voters]
    if comparers and not world.has_compared and not all(voter.data_hash for voter in voters):
        raise NeedHashes(comparers[0])
    if in_doubt(draft.cluster):
        causes = [str(finding) for finding in find(world, placement) if finding.code == "data-differs"]
        raise Refusal(
            *causes,
            f"{world.options.group}: Until then no member joins, as it could copy the wrong data.",
            code=RefusalCode.UNHEALTHY,
        )
    names = listed(map(placement.where, voters))
    hashed = [voter for voter in voters if voter.data_hash]
    versions = {minor(voter.version) for voter in hashed}
    # Hashes are comparable only within one minor version, so each version may have a hash of its own.
    if len(hashed) < len(voters) or len({voter.data_hash for voter in hashed}) > len(versions):
        raise Refusal(
            f"{names}: Their data could not be compared, and a new member could copy wrong data. Before etcd 3.5.10, "
            "that needs etcdctl on the members' hosts. Each of those must also reach the others' client ports. Correct "
            "that and run again or, to join without the comparison, set etcd_verify_data=false.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_verify_data",
        )
    if len(versions) > 1:
        draft.warn(f"{names}: The data was compared only among the members that run the same minor version of etcd.")


def require_undisputed(world: World, placement: Placement, going: Sequence[Member]) -> None:
    """Refuse a removal that would decide whose data is right.

    If a majority agrees, the other members count as unhealthy, and the quorum rule protects that majority.
    """
    parties = disputed(placement.cluster)
    deciding = [member for member in going if member in parties]
    if deciding:
        words = ",".join(world.options.remove)
        raise Refusal(
            f"{listed(map(placement.where, parties))}: Their data differs, and no majority shows which is right. "
            f"Removing {listed(map(placement.where, deciding))} would decide that. Compare the keys that matter on "
            f"each member. If the right data stays, run "
            f"{command('remove', world, etcd_remove=words, etcd_verify_data='false')}.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_verify_data",
        )


def require_no_doubtful_learner(placement: Placement, going: Sequence[Member]) -> None:
    """Refuse to remove a voter with wrong data while a learner stays that may have copied it.

    etcd gives no hash of a learner's data. Once that voter is gone, nothing would prevent the learner's promotion.
    """
    wrong = [member for member in going if member in in_doubt(placement.cluster)]
    if not wrong:
        return
    for learner in placement.cluster.members:
        if learner.is_learner and learner.started and learner not in going:
            where = placement.where(learner)
            raise Refusal(
                f"{where}: This learner may have copied the data of {listed(map(placement.where, wrong))}, and its own "
                f"cannot be compared. Name {where} as well, and run again.",
                code=RefusalCode.DATA_AT_RISK,
            )
