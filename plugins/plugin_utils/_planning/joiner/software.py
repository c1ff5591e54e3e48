"""Which etcd a joiner gets, and whether that fits the cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.install import InstallEtcd
from ....module_utils._model.releases import is_old
from ....module_utils._model.versions import matches, minor, parse_version
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import UPGRADE
from ..._analysis.hosts.world import Host
from ..core.guards import require_startable
from ..core.steps import Draft
from .joiner import Joiner


def providing(draft: Draft, joiner: Joiner, live_version: str) -> list[Operation]:
    """The operations that give the joiner an etcd which fits a cluster, or data, of `live_version`."""
    host = joiner.host
    options = host.options
    # A restore keeps the etcd that a host has, and a cluster that runs an old one gets no newer one unasked.
    avoids_old = _leaves_the_choice(host) and not (live_version and is_old(live_version))
    replaces_old = avoids_old and not draft.is_restoring
    if replaces_old and host.node.software.version and is_old(host.node.software.version):
        draft.warn(
            f"{host.name}: Its etcd {host.node.software.version} is too old to be safe, so it gets a current one. To "
            "keep it, set etcd_install=none."
        )
        host = without_old_etcd(host)
    present = host.node.software.version
    coming = coming_version(host)
    if not abilities_of(host).can_install:
        require_startable(host)
        if present and live_version and not can_run_on(present, live_version):
            raise Refusal(
                f"{host.name}: Its image has etcd {present}, and the data is of etcd {live_version}. kubeadm decides "
                f"that version: run {UPGRADE} or, with no cluster left, set the image in {host.node.setup.static_pod}.",
                code=RefusalCode.UNSUPPORTED,
            )
        return []
    if host.node.setup.masked:
        # A missing unit or program is installed. A mask is somebody's decision.
        require_startable(host)
    if host.node.setup.wrapper and not host.node.setup.binary:
        raise Refusal(
            f"{host.name}: {host.node.setup.unit_file} runs etcd through a {host.node.setup.wrapper}, where its "
            "version cannot be checked. Move that unit away and run again, which installs etcd with a new unit.",
            code=RefusalCode.UNSUPPORTED,
        )
    if options.install == "none" and (not present or coming != present):
        raise Refusal(
            f"{host.name}: etcd {options.version} is not installed, and etcd_install is `none`. Install it.",
            code=RefusalCode.HOST_NOT_READY,
        )
    if coming and live_version and not can_run_on(coming, live_version):
        raise Refusal(
            f"{host.name}: etcd {coming} cannot join a cluster that runs {live_version}. "
            f"Set etcd_version={live_version} to have that installed.",
            code=RefusalCode.HOST_NOT_READY,
        )
    if coming and live_version and minor(coming) != minor(live_version):
        draft.warn(f"{host.name}: It joins with etcd {coming}, and the cluster runs {live_version}.")
    installing = InstallEtcd(
        method=options.install,
        version=options.version,
        live_version=live_version,
        source="" if present and coming == present else options.archive,
        checksum=options.archive_checksum,
        config_file=joiner.config_file,
        avoids_old=avoids_old,
        replaces_old=replaces_old,
    )
    return [installing]


def can_run_on(version: str, data_version: str) -> bool:
    """etcd starts on data, and joins a cluster, of its own minor version or of the one before."""
    return minors_ahead(version, data_version) in (0, 1)


def minors_ahead(version: str, other: str) -> int:
    """1 for 3.6.0 and 3.5.9, and -1 the other way round."""
    return minor(version)[1] - minor(other)[1]


def without_old_etcd(host: Host) -> Host:
    """The host as a new cluster sees it: an etcd that is out of support or can damage data counts as none."""
    software = host.node.software
    if not (_leaves_the_choice(host) and software.version and is_old(software.version)):
        return host
    return replace(host, node=replace(host.node, software=replace(software, version="")))


def _leaves_the_choice(host: Host) -> bool:
    """Whether neither a variable nor kubeadm says which etcd this host is to run."""
    options = host.options
    if options.version or options.archive or not abilities_of(host).can_install:
        return False
    return options.install in ("auto", "archive")


def coming_version(host: Host) -> str:
    """The etcd that a joiner will run. Empty where it is to get one that fits the cluster."""
    present = host.node.software.version
    desired = host.options.version
    if not abilities_of(host).can_install:
        return present
    return present if present and matches(present, desired) else desired


def oldest_version(hosts: Sequence[Host]) -> str:
    return min(filter(None, map(coming_version, hosts)), key=parse_version, default="")


def founder_among(hosts: Sequence[Host]) -> Host:
    """The first host that the others can join, as an older minor version cannot join a newer one.

    Hosts whose version cannot be changed come first, and among them those whose etcd is in use.
    """
    fixed = [host for host in hosts if not abilities_of(host).can_install]
    in_use = [host for host in fixed if host.node.setup.enabled or host.node.data.exists]
    candidates = in_use or fixed or hosts
    oldest = minor(oldest_version(candidates))
    return next(host for host in candidates if minor(coming_version(host)) in ((), oldest))
