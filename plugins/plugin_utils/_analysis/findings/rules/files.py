"""What is wrong in a host's unit and settings."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.members.initial_cluster import lists_members
from .....module_utils._model.releases import REFUSES_FLAG_AND_VARIABLE
from .....module_utils._model.restart_problems import restart_problems
from .....module_utils._model.settings.setting_checks import FORCES_NEW_CLUSTER, NOT_ENABLED, restart_owed, state_is_new
from .....module_utils._model.versions import minor
from ...advice.advice import Advice, command, run
from ...core.wording import listed
from ...hosts.placement import HostPlace, Placement, State
from ...hosts.setups import forces_new_cluster, is_stacked, keeps_member_list, other_data_dir, why_it_cannot_start
from ...hosts.world import Host, World


def of_files(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host = place.host
    setup = host.node.setup
    member = place.member
    run_cluster = run("cluster", world)
    for problem in setup.problems:
        version = minor(host.node.software.version)
        is_known_to_accept_both = bool(version) and version < REFUSES_FLAG_AND_VARIABLE
        harmless = problem.code == "flag-and-variable" and is_known_to_accept_both
        yield Finding(WARNING if harmless else ERROR, problem.code, host.name, problem.cause, problem.remedy)
    if place.state is State.MEMBER:
        yield from _of_start(place)
    if place.state is State.MEMBER and other_data_dir(host):
        yield _of_data_dir(world, host)
    if not member or not setup.exists:
        return
    joining = place.state is State.REGISTERED or not member.started
    severity = ERROR if joining else WARNING
    if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE", "new") == "new" and keeps_member_list(host):
        yield Finding(severity, "state-new", host.name, state_is_new(joining), *run_cluster)
    initial_cluster = setup.settings.get("ETCD_INITIAL_CLUSTER", "")
    if keeps_member_list(host) and not lists_members(initial_cluster, placement.cluster.members):
        cause = "ETCD_INITIAL_CLUSTER is not the live member list."
        yield Finding(severity, "initial-cluster", host.name, cause, *run_cluster)
    name = setup.settings.get("ETCD_NAME")
    if joining and name and any(other.name == name and other.id != member.id for other in placement.cluster.members):
        yield Finding(ERROR, "duplicate-name", host.name, f"Its ETCD_NAME {name} is another member's.", *run_cluster)
    if forces_new_cluster(host):
        fix = f"Take it out of {setup.origins['ETCD_FORCE_NEW_CLUSTER'].path}."
        yield Finding(ERROR, "force-new-cluster", host.name, FORCES_NEW_CLUSTER, fix)
    changed = [key for key in setup.restart_keys if key not in host.node.unknown_settings]
    if host.node.certificates.trust_changed:
        changed.append("the trusted CAs")
    if changed:
        cause = restart_owed(listed(changed))
        advice = Advice("Fix the error cannot-start first.") if restart_problems(host.node) else run("restart", world)
        yield Finding(WARNING, "restart-owed", host.name, cause, *advice)
    is_disabled = setup.unit_file and not setup.enabled and not setup.masked
    if place.state is State.MEMBER and is_disabled:
        yield Finding(WARNING, "not-enabled", host.name, NOT_ENABLED, f"Run `systemctl enable {setup.service}` there.")


def _of_start(place: HostPlace) -> Iterator[Finding]:
    host = place.host
    start_problem = why_it_cannot_start(host)
    if not start_problem:
        return
    cause, fix = start_problem
    # A problem in the host's files has been reported under its own code.
    if any(cause == problem.cause for problem in host.node.setup.problems):
        return
    # A member that is down already has an error, which names this cause.
    severity = ERROR if place.member and place.member.reachable else WARNING
    yield Finding(severity, "cannot-start", host.name, cause, fix)


def _of_data_dir(world: World, host: Host) -> Finding:
    desired = other_data_dir(host)
    cause = f"etcd_data_dir is {desired}, and the member keeps its data in {host.node.data.path}."
    # A host's own value comes from the inventory. As an extra variable it would count for all hosts.
    folder = {} if host.options.data_dir else {"etcd_data_dir": desired}
    move = command("replace", world, etcd_replace=host.name, etcd_replace_force="true", **folder)
    fix = f"To move it, run {move}. If you mean a second cluster on this host, set etcd_service and the ports too."
    if is_stacked(host):
        fix = "kubeadm decides that folder, so take the variable out. To use another disk, mount it at that path."
    return Finding(WARNING, "data-dir-differs", host.name, cause, fix)
