"""What is wrong in a host's unit and settings."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.findings import ERROR, WARNING, Finding
from ....module_utils._model.initial_cluster import lists_members
from ....module_utils._model.releases import REFUSES_FLAG_AND_VARIABLE
from ....module_utils._model.restart_obstacles import restart_obstacles
from ....module_utils._model.setting_checks import FORCES_NEW_CLUSTER, NOT_ENABLED, restart_owed, state_is_new
from ....module_utils._model.versions import minor
from ..advice import Advice, command, run
from ..placement import HostPlace, Placement, State
from ..setups import forces_new_cluster, is_stacked, keeps_member_list, other_data_dir, start_obstacle
from ..wording import listed
from ..world import Host, World


def of_files(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host, setup, member = place.host, place.host.node.setup, place.member
    run_cluster = run("cluster", world)
    for problem in setup.problems:
        version = minor(host.node.software.version)
        harmless = problem.code == "flag-and-variable" and () < version < REFUSES_FLAG_AND_VARIABLE
        yield Finding(WARNING if harmless else ERROR, problem.code, host.name, problem.cause, problem.remedy)
    obstacle = start_obstacle(host) if place.state is State.MEMBER else None
    if obstacle and not any(obstacle[0] == problem.cause for problem in setup.problems):
        # A member that is down already has an error, which names this cause.
        yield Finding(ERROR if member and member.reachable else WARNING, "cannot-start", host.name, *obstacle)
    if place.state is State.MEMBER and other_data_dir(host):
        yield _of_data_dir(world, host)
    if not member or not setup.exists:
        return
    joining = place.state is State.REGISTERED or not member.started
    severity = ERROR if joining else WARNING
    if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE", "new") == "new" and keeps_member_list(host):
        yield Finding(severity, "state-new", host.name, state_is_new(joining), *run_cluster)
    if keeps_member_list(host) and not lists_members(
        setup.settings.get("ETCD_INITIAL_CLUSTER", ""), placement.cluster.members
    ):
        yield Finding(
            severity, "initial-cluster", host.name, "ETCD_INITIAL_CLUSTER is not the live member list.", *run_cluster
        )
    name = setup.settings.get("ETCD_NAME")
    if joining and name and any(other.name == name and other.id != member.id for other in placement.cluster.members):
        yield Finding(ERROR, "duplicate-name", host.name, f"Its ETCD_NAME {name} is another member's.", *run_cluster)
    if forces_new_cluster(host):
        remedy = f"Take it out of {setup.origins['ETCD_FORCE_NEW_CLUSTER'].path}."
        yield Finding(ERROR, "force-new-cluster", host.name, FORCES_NEW_CLUSTER, remedy)
    changed = [key for key in setup.restart_keys if key not in host.node.unknown_settings]
    changed += ["the trusted CAs"] if host.node.certificates.trust_changed else []
    if changed:
        cause = restart_owed(listed(changed))
        advice = Advice("Fix the error cannot-start first.") if restart_obstacles(host.node) else run("restart", world)
        yield Finding(WARNING, "restart-owed", host.name, cause, *advice)
    if place.state is State.MEMBER and setup.unit_file and not setup.enabled and not setup.masked:
        cause = NOT_ENABLED
        yield Finding(WARNING, "not-enabled", host.name, cause, f"Run `systemctl enable {setup.service}` there.")


def _of_data_dir(world: World, host: Host) -> Finding:
    desired = other_data_dir(host)
    cause = f"etcd_data_dir is {desired}, and the member keeps its data in {host.node.data.path}."
    # A host's own value comes from the inventory. As an extra variable it would count for all hosts.
    folder = {} if host.options.data_dir else {"etcd_data_dir": desired}
    move = command("replace", world, etcd_replace=host.name, etcd_replace_force="true", **folder)
    remedy = f"To move it, run {move}. If you mean a second cluster on this host, set etcd_service and the ports too."
    if is_stacked(host):
        remedy = "kubeadm decides that folder, so take the variable out. To use another disk, mount it at that path."
    return Finding(WARNING, "data-dir-differs", host.name, cause, remedy)
