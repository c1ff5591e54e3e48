"""Members that run an old etcd, or different ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.members.cluster_causes import old_release
from .....module_utils._model.releases import (
    day_of,
    kubeadm_minimum,
    oldest_supported_release,
    series_of,
    stops_on_the_way,
)
from .....module_utils._model.versions import parse_version
from ...advice.advice import Advice, command
from ...advice.tls_advice import downtime_consent
from ...advice.upgrades import downgrade_command, to_upgrade
from ...core.wording import listed
from ...hosts.downgrade import downgrade_under_way
from ...hosts.kubeadm import UPGRADE, is_leaving_kubeadm, stacked_members
from ...hosts.placement import Placement
from ...hosts.world import World
from ...inputs.options import version_in_name

_BY_KUBEADM = Advice(f"kubeadm decides a stacked member's version. Run {UPGRADE}.")
_AFTER_LEAVING = Advice("First finish the move from kubeadm's stacked etcd to external hosts, and then upgrade.")


def of_versions(world: World, placement: Placement) -> Iterator[Finding]:
    group = world.options.group
    stacked = stacked_members(placement)
    # A downgrade has a finding of its own, and the way to a newer etcd begins with its end.
    if downgrade_under_way(placement):
        return
    versions = sorted({member.version for member in placement.cluster.members if member.version}, key=parse_version)
    if len(versions) > 1:
        advice = to_upgrade(world, versions[-1:])
        going_down = downgrade_command(world, versions[0], **downtime_consent(placement))
        advice = Advice(f"{advice.remedy} If they are meant to go down, run {going_down} instead.", advice.fix)
        if any(place.member and place.member.version != versions[-1] for place in stacked):
            advice = _BY_KUBEADM
        if is_leaving_kubeadm(placement):
            advice = _AFTER_LEAVING
        yield Finding(WARNING, "mixed-versions", group, f"The members run etcd {listed(versions)}.", *advice)
    # kubeadm's minimum is for an external etcd.
    kubernetes = None if stacked else _kubernetes_version(world)
    causes = [cause for version in versions for cause in _why_old(world, version, kubernetes)]
    if causes:
        advice = _BY_KUBEADM if stacked else _way_to_current(world, versions)
        if is_leaving_kubeadm(placement):
            advice = _AFTER_LEAVING
        yield Finding(WARNING, "old-version", group, " ".join(dict.fromkeys(causes)), *advice)


def _kubernetes_version(world: World) -> str:
    """The newest version among the API servers. Empty where none tells, as before Kubernetes is installed."""
    return max((server.apiserver.version for server in world.observed_servers or ()), key=parse_version, default="")


def _why_old(world: World, version: str, kubernetes: str | None) -> Iterator[str]:
    cause = old_release(version, day_of(world.now))
    if cause:
        yield cause
    if kubernetes is None:
        return
    minimum, since = kubeadm_minimum(kubernetes)
    if parse_version(version) < parse_version(minimum):
        own = f" The API servers run Kubernetes {kubernetes}." if kubernetes else ""
        yield f"From Kubernetes {since}, kubeadm refuses an external etcd that is older than {minimum}.{own}"


def _way_to_current(world: World, versions: Sequence[str]) -> Advice:
    archive = version_in_name(world.options.archive)
    newest = versions[-1]
    supported = oldest_supported_release(day_of(world.now))
    target = max(newest, series_of(newest).newest or newest, supported, key=parse_version)
    # A site without internet access may have an archive that is new enough, although it is not the newest.
    if archive and not any(_why_old(world, archive, "")) and parse_version(archive) >= parse_version(newest):
        target = archive
    first, *later = [*stops_on_the_way(versions[0], target), target]
    if any(host.node.setup.wrapper == "container" for host in world.seen):
        change = f"Change the containers' image to etcd {', then to '.join([first, *later])}"
        return Advice(f"{change}, and run {command('restart', world)} after each change.")
    return to_upgrade(world, [first, *later])
