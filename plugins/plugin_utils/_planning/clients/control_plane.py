"""Steps for what goes with a stacked member: the API server beside it, kubeadm's ConfigMap, and the controllers."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.kubernetes.desired_endpoints import shares_address
from ....module_utils._model.kubernetes.kubeadm_flags import breaks_kubeadm_upgrade, is_kubeadm_default
from ....module_utils._model.operations.apiserver import StartApiServer, StopApiServer
from ....module_utils._model.operations.kubeadm import (
    DeclareEtcdExternal,
    DescribeExternalEtcd,
    DescribeStackedEtcd,
    KeepFlagsInKubeadm,
    RestartControllers,
)
from ....module_utils._model.settings.setting_keys import flag_of, is_option
from ..._analysis.core.wording import listed
from ..._analysis.findings.rules.apiserver_health import of_own_certificates
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import place_beside
from ..._analysis.hosts.kubeadm_config import stacked_flags, stacked_hosts, wrongly_says_external, wrongly_says_stacked
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.shared_settings import names_host
from ..._analysis.hosts.world import Host
from ..core.settings import applicable_settings
from ..core.steps import Draft
from . import apiservers

_NAMING_EXTERNAL = "Name the external etcd in kubeadm's ConfigMap, from {hosts}"


def servers_beside(draft: Draft, placement: Placement, hosts: Sequence[Host]) -> list[Host]:
    """The API servers that know the member on one of these hosts alone. For other hosts none is observed."""
    names = {host.name for host in hosts if abilities_of(host).has_own_apiserver}
    if not names:
        return []
    return [server for server in draft.world.servers if server.name in names and place_beside(server, placement)]


def stop_servers(draft: Draft, servers: Sequence[Host]) -> None:
    """An API server must never meet an empty member, and must forget what it has read from a bad one."""
    for server in servers:
        if not _is_stopped(draft, server):
            stopping = StopApiServer(server.options.apiserver_config_file)
            draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)


def start_servers(draft: Draft, servers: Sequence[Host]) -> None:
    for server in servers:
        if _is_stopped(draft, server):
            starting = StartApiServer(server.options.apiserver_config_file, server.options.apiserver_timeout)
            draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)


def look_after_servers(draft: Draft, placement: Placement, joined: Sequence[Host]) -> None:
    """Renew the certificates of the API servers beside healthy members, and start those that a run has stopped."""
    servers = servers_beside(draft, placement, _serving(draft, placement))
    if servers:
        apiservers.follow(draft, placement, servers, with_tls=True)
    start_servers(draft, servers_beside(draft, placement, [*_serving(draft, placement), *joined]))
    for server in servers:
        # The run renews etcd's certificates, and must not leave the impression that these were all.
        for finding in of_own_certificates(draft.world, server):
            draft.warn(str(finding))


def keep_settings(draft: Draft, placement: Placement) -> None:
    """An upgrade writes each manifest anew, from one list of flags for all members."""
    hosts = stacked_hosts(placement)
    if hosts and any(wrongly_says_external(server, placement) for server in draft.world.servers):
        _describe_stacked(draft, placement)
    wanted = [applicable_settings(host) for host in hosts]
    flags: dict[str, str | None] = {}
    for key in sorted({key for settings in wanted for key in settings if is_option(key)}):
        value, *others = {settings.get(key) or None for settings in wanted}
        if others or (len(hosts) == 1 and names_host(value or "", hosts[0])):
            draft.warn(
                f"{listed(host.name for host in hosts)}: {key} has a different value on each member, so the "
                "ConfigMap kubeadm-config cannot keep it. Run this again after each `kubeadm upgrade`, or give "
                "kubeadm a patch with --patches."
            )
        elif any(breaks_kubeadm_upgrade(flag_of(key), host.node.software.version) for host in hosts):
            flags[flag_of(key)] = None
            if value and not is_kubeadm_default(flag_of(key), value):
                draft.warn(
                    f"{listed(host.name for host in hosts)}: {key} stays out of the ConfigMap kubeadm-config, because "
                    "a later etcd would exit on it. So `kubeadm upgrade` drops it. From etcd 3.6, set its new form."
                )
        else:
            flags[flag_of(key)] = value
    if not flags:
        return
    server = _running_server(draft, _serving(draft, placement))
    if not server:
        draft.leave_undone(
            f"{draft.world.options.group}: No API server runs, so the ConfigMap kubeadm-config does not get the "
            "settings, and `kubeadm upgrade` would drop them. Run this again once one does."
        )
        return
    kept = server.apiserver.kubeadm_etcd_args
    if kept is None or any(kept.get(name) != value for name, value in flags.items()):
        keeping = KeepFlagsInKubeadm(server.options.apiserver_config_file, flags, server.options.apiserver_timeout)
        draft.add("Keep the settings in kubeadm's ConfigMap, from {hosts}", [(server, [keeping])], on_apiserver=True)


def correct_restored_config_map(draft: Draft, placement: Placement, servers: Sequence[Host]) -> None:
    """A restore brings back the ConfigMap as it was in the snapshot. `servers` are those that the restore starts.

    What it says now cannot be observed while they are stopped, so the step finds out what must change.
    """
    stacked = {host.name for host in stacked_hosts(placement)}
    start_servers(draft, servers_beside(draft, placement, _serving(draft, placement)))
    # kubeadm can also write the manifests of an external etcd, whose hosts have no API server.
    if any(server.apiserver.path for server in draft.world.servers if server.name in stacked):
        _describe_stacked(draft, placement)
    else:
        _describe_external(draft, [server for server in servers if _may_have_config_map(server, placement)])


def _may_have_config_map(server: Host, placement: Placement) -> bool:
    """kubeadm makes static pods alone. A server that keeps only its events here has its ConfigMaps elsewhere."""
    apiserver = server.apiserver
    is_main = not apiserver.overrides or shares_address(apiserver.endpoints, placement.urls)
    return apiserver.form == "static_pod" and is_main


def keep_external(draft: Draft, placement: Placement, servers: Sequence[Host]) -> None:
    _describe_external(draft, [server for server in servers if wrongly_says_stacked(server, placement)])


def _describe_stacked(draft: Draft, placement: Placement) -> None:
    server = _running_server(draft, _serving(draft, placement))
    if not server:
        draft.warn(
            f"{draft.world.options.group}: No API server runs, so the ConfigMap kubeadm-config is not compared with "
            "the members. Run quorate.etcd.status once one does."
        )
        return
    hosts = stacked_hosts(placement)
    describing = DescribeStackedEtcd(
        path=server.options.apiserver_config_file,
        flags=stacked_flags(hosts),
        data_dir=hosts[0].node.data.path,
        member_urls=tuple(placement.urls),
        wait=server.options.apiserver_timeout,
    )
    title = "Write the members' settings to kubeadm's ConfigMap, from {hosts}"
    draft.add(title, [(server, [describing])], on_apiserver=True)


def _describe_external(draft: Draft, servers: Sequence[Host]) -> None:
    if servers:
        options = servers[0].options
        describing = DescribeExternalEtcd(options.apiserver_config_file, options.apiserver_timeout)
        draft.add(_NAMING_EXTERNAL, [(servers[0], [describing])], on_apiserver=True)


def declare_external(draft: Draft, hosts: Sequence[Host], endpoints: tuple[str, ...]) -> None:
    """`hosts` are the last stacked members, whose API servers have been moved."""
    server = _running_server(draft, hosts)
    if not server:
        draft.leave_undone(
            f"{listed(host.name for host in hosts)}: No API server runs, so the ConfigMap kubeadm-config still has "
            "etcd.local. Replace that by etcd.external there before the next `kubeadm upgrade`."
        )
        return
    declaring = DeclareEtcdExternal(server.options.apiserver_config_file, endpoints, server.options.apiserver_timeout)
    draft.add(_NAMING_EXTERNAL, [(server, [declaring])], on_apiserver=True)


def restart_controllers(draft: Draft, placement: Placement) -> None:
    """The last step of a restore."""
    hosts = [host for host in _serving(draft, placement) if abilities_of(host).has_own_apiserver]
    start_servers(draft, servers_beside(draft, placement, hosts))
    work = [(host, [RestartControllers(host.options.apiserver_timeout)]) for host in hosts]
    draft.add("Restart the scheduler, the controller manager and kubelet on {hosts}", work)
    if hosts:
        draft.warn(f"{draft.world.options.group}: Run `systemctl restart kubelet` on the other nodes afterwards.")


def _serving(draft: Draft, placement: Placement) -> list[Host]:
    healthy = {voter.id for voter in draft.cluster.healthy_voters}
    return [placed.host for placed in placement.members if placed.member.id in healthy]


def _running_server(draft: Draft, hosts: Sequence[Host]) -> Host | None:
    names = {host.name for host in hosts}
    servers = [server for server in draft.world.servers if server.name in names and server.apiserver.path]
    coming = (server for server in servers if server.apiserver.running or server.apiserver.kept_stopped)
    return next((server for server in coming if not _is_stopped(draft, server)), None)


def _is_stopped(draft: Draft, server: Host) -> bool:
    """As the steps so far leave it."""
    operations = (operation for step in draft.steps for operation in step.work.get(server.name, ()))
    orders = [operation for operation in operations if isinstance(operation, (StopApiServer, StartApiServer))]
    return isinstance(orders[-1], StopApiServer) if orders else server.apiserver.kept_stopped
