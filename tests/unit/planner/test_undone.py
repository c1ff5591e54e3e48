"""What each job leaves undone, for which its run fails at the end."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS, make_plan
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.undone import CHECKS
from support.simulation import building as b
from support.simulation.building import PKI, build, inject_faults
from support.simulation.diagnosis import commands_in
from support.simulation.playbook import consult, play


def undone(simulated, job, **variables):
    """The hosts that the failure names."""
    result = play(simulated, job, **variables)
    assert result.end == "done", result
    return [text.partition(":")[0] for text in result.undone]


def test_every_job_says_what_it_can_leave_undone():
    assert set(CHECKS) == set(JOBS)


@pytest.mark.parametrize("fault", [b.power_off, b.leave_out])
def test_cluster_joins_the_hosts_that_it_reaches_and_names_the_other(fault):
    simulated = inject_faults(build(3, empty=2, servers=1), node5=fault)
    assert undone(simulated, "cluster") == ["node5"]
    assert len(simulated.raft.voters) == len(simulated.servers[0].endpoints) == 4


@pytest.mark.parametrize("fault", [b.power_off, b.cut_ssh, b.stop_and_mask])
def test_cluster_names_a_member_that_it_could_not_check_or_start(fault):
    assert undone(inject_faults(build(3), node3=fault), "cluster") == ["node3"]


def test_the_printed_removal_of_a_dead_member_ends_the_failure():
    simulated = inject_faults(build(3), node3=b.power_off)
    (command,) = commands_in(play(simulated, "cluster").undone[0])
    assert command.run(simulated).undone == []
    assert undone(simulated, "cluster") == []


@pytest.mark.parametrize("fault", [b.power_off, b.cut_ssh, b.unlist, b.wipe])
def test_restart_takes_the_others_and_names_the_member_that_it_missed(fault):
    simulated = inject_faults(build(5), node5=fault)
    assert undone(simulated, "restart") == ["node5"]
    assert [machine.starts for machine in simulated.machines] == [2, 2, 2, 2, 1]


@pytest.mark.parametrize(
    ("fault", "wasteful", "named"), [(b.cut_ssh, True, ["node5"]), (b.cut_ssh, False, []), (b.stop, False, ["node5"])]
)
def test_defrag_names_a_member_that_is_due_or_may_be(fault, wasteful, named):
    simulated = inject_faults(build(5), node5=fault)
    simulated["node5"].disk.wasteful = wasteful
    assert undone(simulated, "defrag") == named


def test_a_backup_passes_while_a_member_is_down_and_a_schedule_that_misses_it_does_not():
    simulated = inject_faults(build(3), node3=b.power_off)
    assert undone(simulated, "backup") == []
    assert undone(simulated, "backup", etcd_backup_schedule="daily") == ["node3"]
    assert len(simulated.backups) == 2


@pytest.mark.parametrize(
    ("job", "variables"),
    [
        ("cluster", {}),
        ("remove", {"etcd_remove": "node3"}),
        ("replace", {"etcd_replace": "node3", "etcd_replace_force": True}),
        ("enable_tls", {}),
    ],
)
def test_an_unreachable_api_server_is_named(job, variables):
    simulated = build(3, servers=2)
    simulated.servers[1].ssh = False
    assert undone(simulated, job, named=["node3"], **variables) == ["api2"]


def test_a_dead_host_is_removed_with_its_api_server():
    simulated = inject_faults(build(3, servers=2), node3=b.power_off)
    simulated.servers[1].name = "node3"
    simulated.servers[1].ssh = False
    assert undone(simulated, "remove", named=["node3"], etcd_remove="node3") == []


@pytest.mark.parametrize(("empty", "count"), [(0, 0), (1, 1)])
def test_an_api_server_outside_the_limit_is_named_only_if_it_misses_something(empty, count):
    def limited(world):
        servers = tuple(replace(server, off_limits=True) for server in world.servers)
        return make_plan(replace(world, observed_servers=servers, limit_excludes_servers=True))

    assert len(consult(limited, build(3, empty=empty, servers=1), "cluster", {}).undone) == count


@pytest.mark.parametrize("words", ["node33", "node2,node33", "node4"])
def test_nothing_is_removed_from_a_list_with_a_word_that_means_no_member(words):
    result = play(build(3, empty=1), "remove", etcd_remove=words)
    assert (result.end, result.titles) == ("refused", [])
    assert "This is not a member" in result.message and "node3 (a003)" in result.message


def test_a_rotation_to_the_ca_that_is_in_use_does_not_pass():
    simulated = build(3, tls=True)
    node = simulated["node1"]
    same = {"etcd_ca_cert": node.pems[f"{PKI}/ca.crt"], "etcd_ca_key": node.keys[f"{PKI}/ca.key"]}
    assert undone(simulated, "rotate_ca", **same) == ["etcd"]


def test_an_upgrade_to_two_versions_is_refused():
    simulated = build(3)
    for machine, version in zip(simulated.machines, ("3.5.32", "3.5", "3.6.11"), strict=True):
        machine.variables = {"etcd_version": version}

    def plan(world):
        return make_plan(replace(world, options=world.hosts[0].options))

    with pytest.raises(Refusal, match=r"^node3: etcd_version is not 3\.5\.32"):
        consult(plan, simulated, "upgrade", {})
