"""kubeadm's stacked etcd. The simulated kubelet fails a test as soon as it could create a cluster."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build_stacked, inject_faults
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.observation import observe
from support.simulation.playbook import killed_anywhere, play

LOOPBACK = ("https://127.0.0.1:2379",)
LEAVE = {"etcd_leave_kubeadm": True}
RESTORE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
QUOTA = {"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": 4294967296}}


def names(simulated):
    return sorted(entry.name for entry in simulated.raft.entries.values() if not entry.learner)


def assert_whole(simulated):
    assert names(simulated) == [machine.name for machine in simulated.machines]
    assert all(machine.stacked and machine.up for machine in simulated.machines)
    assert all(server.running and server.endpoints == LOOPBACK for server in simulated.servers)
    assert all(map(simulated.is_served, simulated.servers))
    assert not diagnose(simulated).findings


def test_an_idle_run_leaves_the_manifests_and_the_loopback_address_alone():
    simulated = build_stacked(3)
    assert play(simulated, "cluster").titles == []
    assert_whole(simulated)


def test_the_api_server_of_a_member_that_is_down_is_not_pointed_elsewhere():
    simulated = inject_faults(build_stacked(3), node2=s.tear_the_log)
    assert play(simulated, "apiservers", kube_apiserver_switch_cluster=True).titles == []
    assert [finding.code for finding in diagnose(simulated).findings] == ["member-down"]


def test_each_api_server_is_ready_before_the_next_member_stops():
    titles = play(build_stacked(3), "restart").titles
    turns = (
        (f"Restart {name}", f"Wait until the API server on {name} is ready again")
        for name in ("node2", "node3", "node1")
    )
    assert titles == [title for turn in turns for title in turn]


def test_a_setting_reaches_kubeadm_wherever_the_run_is_killed():
    for world in killed_anywhere(build_stacked(3), "cluster", **QUOTA):
        assert {machine.running["ETCD_QUOTA_BACKEND_BYTES"] for machine in world.machines} == {"4294967296"}
        assert world.kubeadm == {"local": {"quota-backend-bytes": "4294967296"}}
        assert_whole(world)
        assert play(world, "cluster", **QUOTA).titles == []


def test_a_setting_that_is_taken_out_leaves_kubeadm_too():
    simulated = build_stacked(3)
    play(simulated, "restart", **QUOTA)
    assert simulated.kubeadm["local"]
    play(simulated, "cluster", etcd_settings={"ETCD_QUOTA_BACKEND_BYTES": None})
    assert simulated.kubeadm == {"local": {}}


@pytest.mark.parametrize("size", [1, 3])
def test_a_members_own_value_is_not_given_to_kubeadm(size):
    simulated = build_stacked(size)
    for machine in simulated.machines:
        machine.variables = {"etcd_settings": {"ETCD_LISTEN_METRICS_URLS": f"http://{machine.address}:2381"}}
    result = play(simulated, "cluster", etcd_allow_downtime=True)
    assert all("ETCD_LISTEN_METRICS_URLS" in machine.running for machine in simulated.machines)
    assert simulated.kubeadm == {"local": {}}
    assert any(
        "ETCD_LISTEN_METRICS_URLS has a different value on each member" in warning for warning in result.warnings
    )


@pytest.mark.parametrize(
    ("job", "variables", "said"),
    [
        ("cluster", {}, "`kubeadm join --control-plane`"),
        ("replace", {"etcd_replace": "node4"}, "`kubeadm join --control-plane`"),
        ("upgrade", {"etcd_version": "3.5.32"}, "`kubeadm upgrade apply`"),
        ("rotate_ca", {}, "the CA is kubeadm's"),
        ("restart", {"etcd_settings": {"GOMAXPROCS": 2}}, "etcd.local.extraEnvs"),
        ("remove", {"etcd_remove": "node3", **LEAVE}, "has no external member"),
    ],
)
def test_refusals(job, variables, said):
    result = play(build_stacked(3, empty=1), job, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert said in result.message


def test_only_kubeadm_creates_a_stacked_cluster():
    simulated = build_stacked(1)
    simulated["node1"].enabled = False
    b.wipe(simulated, simulated["node1"])
    assert "`kubeadm init`" in play(simulated, "cluster", etcd_bootstrap_size=1).message


def test_a_reinstalled_control_plane_is_removed_and_left_to_kubeadm():
    simulated = inject_faults(build_stacked(3), node3=b.reinstall)
    del simulated.servers[2]
    assert play(simulated, "replace", etcd_replace="node3").end == "refused"
    (error,) = diagnose(simulated).errors
    assert "`kubeadm join --control-plane`" in error.remedy
    assert commands_in(error.remedy)[0].run(simulated).end == "done"
    assert names(simulated) == ["node1", "node2"]
    assert not diagnose(simulated).errors


@pytest.mark.parametrize("fault", [b.unlink_data, s.alter_a_value, s.tear_the_log, b.remove_by_hand])
@pytest.mark.parametrize("name", ["node1", "node3"])
def test_replace_works_in_place_wherever_it_is_killed(fault, name):
    simulated = inject_faults(build_stacked(3), **{name: fault})
    for world in killed_anywhere(simulated, "replace", named=[name], etcd_replace=name):
        assert_whole(world)


def test_status_leads_out_of_a_replacement_that_has_left_the_api_server_stopped():
    simulated = inject_faults(build_stacked(3), node2=s.tear_the_log)
    play(simulated, "replace", named=["node2"], etcd_replace="node2", kill_before="Start the API server")
    (finding,) = diagnose(simulated).findings
    assert finding.code == "apiserver-stopped"
    run_fix(simulated, finding)
    assert_whole(simulated)


@pytest.mark.parametrize("fault", [lambda *_: None, b.unlink_data, b.remove_by_hand])
def test_a_removal_stops_the_api_server_of_that_host_alone(fault):
    simulated = inject_faults(build_stacked(3), node1=fault)
    for world in killed_anywhere(simulated, "remove", named=["node1"], etcd_remove="node1"):
        assert names(world) == ["node2", "node3"]
        assert [server.running for server in world.servers] == [False, True, True]
        assert {server.endpoints for server in world.servers} == {LOOPBACK}
        assert (world["node1"].enabled, world["node1"].disk) == (False, None)
        assert not diagnose(world).errors


@pytest.mark.parametrize("size", [1, 3])
def test_restore_works_in_place_wherever_it_is_killed(size):
    for world in killed_anywhere(build_stacked(size), "restore", **RESTORE):
        assert world.raft.keys == "snapshot"
        assert_whole(world)


def test_a_restore_leaves_a_host_without_a_manifest_to_kubeadm():
    simulated = inject_faults(build_stacked(3), node1=b.reinstall)
    del simulated.servers[0]
    result = play(simulated, "restore", **RESTORE)
    assert names(simulated) == ["node2", "node3"]
    assert not simulated["node1"].binary
    assert "Restart the scheduler, the controller manager and kubelet on node2 and node3" in result.titles


@pytest.mark.parametrize("size", [1, 3])
def test_the_move_to_external_hosts_resumes_wherever_it_is_killed(size):
    simulated = build_stacked(size, empty=3)
    stacked, external = (
        [machine.name for machine in part] for part in (simulated.machines[:size], simulated.machines[size:])
    )
    for world in killed_anywhere(simulated, "cluster", **LEAVE):
        assert names(world) == stacked + external
        assert {server.endpoints for server in world.servers} == {LOOPBACK}
        assert world.backups
    urls = sorted(f"https://{world[name].address}:2379" for name in external)
    for moved in killed_anywhere(world, "remove", named=stacked, etcd_remove=stacked, **LEAVE):
        assert names(moved) == external
        assert all(server.running and sorted(server.endpoints) == urls for server in moved.servers)
        assert moved.kubeadm == {"external": urls}
        assert not any(machine.stacked for machine in moved.machines)


def test_an_unfinished_move_needs_the_variable_and_status_prints_it():
    simulated = build_stacked(1, empty=3)
    play(simulated, "cluster", kill_before="Join node3", **LEAVE)
    for job, variables in (("cluster", {}), ("remove", {"etcd_remove": "node1"}), ("restore", RESTORE)):
        assert "etcd_leave_kubeadm=true" in play(simulated, job, **variables).message
    findings = {finding.code: finding for finding in diagnose(simulated).findings}
    assert run_fix(simulated, findings["not-joined"]).end == "done"
    assert commands_in(findings["leaving-kubeadm"].remedy)[0].run(simulated).end == "done"
    assert names(simulated) == ["node2", "node3", "node4"]


def test_the_configmap_changes_with_the_last_stacked_member():
    simulated = build_stacked(2, empty=3)
    play(simulated, "cluster", **LEAVE)
    play(simulated, "remove", named=["node1"], etcd_remove="node1", **LEAVE)
    assert "local" in simulated.kubeadm
    play(simulated, "remove", named=["node2"], etcd_remove="node2", **LEAVE)
    assert [sorted(server.endpoints) for server in simulated.servers] == [simulated.kubeadm["external"]] * 2


def test_the_move_is_cancelled_by_removing_the_external_members():
    simulated = build_stacked(3, empty=2)
    play(simulated, "cluster", **LEAVE)
    play(simulated, "remove", named=["node4", "node5"], etcd_remove="node4,node5")
    del simulated.machines[3:]
    assert_whole(simulated)


def test_an_api_server_that_is_ready_and_tells_no_cluster_id_is_waited_for_too():
    world = observe(build_stacked(3), "restart", {})
    servers = tuple(
        replace(server, apiserver=replace(server.apiserver, cluster_id="", sees_quorum=("",)))
        for server in world.servers
    )
    titles = [step.title for step in make_plan(replace(world, observed_servers=servers)).steps]
    assert sum("is ready again" in title for title in titles) == 3
