"""Creating a cluster where there is none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.urls import valid_urls
from ....module_utils._model.kubernetes.desired_endpoints import address, shares_address
from ....module_utils._model.members.cluster import Cluster, with_member
from ....module_utils._model.operations.join import CreateCluster
from ....module_utils._model.settings.own_settings import is_own
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.findings.findings import find
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS, answers_to, founder_ids
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.recovery import unfinished_restore
from ..._analysis.hosts.world import Host, World
from ..backup.backup_schedule import has_schedule
from ..clients import shared_ca
from ..core.steps import Draft, Plan
from ..joiner.checks import check_joiners
from ..joiner.joiner import Joiner, joiner_on
from ..joiner.member_list import sync_member_list
from ..joiner.software import founder_among, oldest_version, without_old_etcd
from ..joiner.template import fresh_template
from . import growth


def bootstrap(world: World, placement: Placement) -> Plan:
    if not unfinished_restore(world, placement):
        _require_able_hosts(world)
    _require_permission(world, placement)
    as_installed = [without_old_etcd(host) for host in world.hosts]
    first = world.hosts[as_installed.index(founder_among(as_installed))]
    template = fresh_template(first, world.fresh_token, oldest_version(as_installed))
    founder = joiner_on(first, template)
    # The other hosts get the founder's settings, except those that are each member's own.
    shared = {key: value for key, value in founder.values.items() if not is_own(key)}
    template = replace(template, settings={**template.settings, **shared})
    joiners = [founder, *(joiner_on(host, template) for host in world.hosts if host is not first)]
    _require_no_clients(world, joiners)
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), founder.values["ETCD_INITIAL_CLUSTER_TOKEN"])

    draft = Draft(world, Cluster(cluster_id, ()), clientless=True)
    shared_ca.check_new_cluster(draft)
    check_joiners(draft, joiners, (), ())
    growth.prepare(draft, placement, joiners, template, ())
    founded = replace(with_member(draft.cluster, founder.as_member(member_id, template.version)), leader=member_id)
    draft.add("Create the cluster on {hosts}", [(first, [CreateCluster(member_id=member_id)])], then=founded)
    growth.join_all(draft, joiners[1:], template.version)
    sync_member_list(draft, (), joiners)
    return draft.plan(more=has_schedule(world, placement))


def _require_able_hosts(world: World) -> None:
    unable = [host.name for host in world.seen if not abilities_of(host).can_create_cluster]
    if unable:
        raise Refusal(
            f"{listed(unable)}: kubeadm runs etcd here, so `kubeadm init` creates the cluster. If there was one, bring "
            f"it back with {command('restore', world)}.",
            code=RefusalCode.UNSUPPORTED,
        )


def _require_permission(world: World, placement: Placement) -> None:
    """A second cluster must never be created beside one that cannot be seen, or in place of one that was lost."""
    absent = [
        f"{host.name}: This host {host.absence}, and may hold a cluster. No other host has one, and creating one needs "
        "every host of the group. Run again with it included."
        for host in world.hosts
        if not host.seen
    ]
    findings = find(world, placement)
    # A host is not empty if its data lies under another name.
    has_data = [str(finding) for finding in findings if finding.code == "data-left-behind"]
    about_hosts = growth.reasons_not_to_join(findings, placement.places)
    if has_data:
        raise Refusal(*has_data, *absent, *about_hosts, code=RefusalCode.DATA_AT_RISK)
    if absent:
        raise Refusal(*absent, *about_hosts, code=RefusalCode.HOST_MISSING)
    unconfirmed = _missing_permission(world)
    if about_hosts:
        raise Refusal(*about_hosts, *unconfirmed, code=RefusalCode.DATA_AT_RISK)
    if unconfirmed:
        raise Refusal(*unconfirmed, code=RefusalCode.NOT_CONFIRMED, consent="etcd_bootstrap_size")


def _missing_permission(world: World) -> list[str]:
    """The reason to refuse, unless etcd_bootstrap_size is the number of hosts."""
    size = len(world.hosts)
    given = world.options.bootstrap_size
    if given == size:
        return []
    cause = "creating one needs permission"
    if given:
        cause = f"etcd_bootstrap_size is {given}, and the group has {size} hosts"
    return [
        f"{world.options.group}: No host holds a cluster, and {cause}. For a new, empty cluster set "
        f"etcd_bootstrap_size={size}. If there was one, bring it back with {command('restore', world)}."
    ]


def _require_no_clients(world: World, joiners: list[Joiner]) -> None:
    """An API server that met an empty cluster in place of its own would see every object as deleted."""
    urls = [url for joiner in joiners for url in joiner.urls(CLIENT_URLS, PEER_URLS)]
    for server in world.servers:
        if not server.seen:
            raise Refusal(
                f"{server.name}: This API server {server.absence}, so it is not known whether it had a cluster on "
                f"these hosts. Bring it back, or take it out of the group {world.options.apiserver_group}.",
                code=RefusalCode.HOST_MISSING,
            )
        endpoints = sum(server.apiserver.overrides, server.apiserver.endpoints)
        if _points_at_hosts(world, server, endpoints, urls) or shares_address(endpoints, urls):
            raise Refusal(
                f"{server.name}: This API server already points at these hosts ({', '.join(endpoints)}), and they are "
                f"empty. This means that the cluster's data was lost. Restore it with {command('restore', world)}. If "
                "the API server has never run, create the cluster with kube_apiserver_group=none.",
                code=RefusalCode.DATA_AT_RISK,
            )


def _points_at_hosts(world: World, server: Host, endpoints: Sequence[str], planned_urls: Sequence[str]) -> bool:
    """Whether one of the server's endpoints is a host of the group, at a port that the new cluster will use."""
    ports = {url.port for url in valid_urls(planned_urls)}
    for url in filter(None, map(address, endpoints)):
        if url.port not in ports:
            continue
        for host in world.hosts:
            if answers_to(host, url.host) or (url.is_loopback and host.name == server.name):
                return True
    return False
