"""A printed command means the same cluster, and carries what its run needs, as a shell and Ansible read it."""

import pytest
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose


def printed(simulated, **arguments):
    """The command that rebuilds node3, which must agree with the finding's fix."""
    (error,) = diagnose(inject_faults(simulated, node3=b.wipe), **arguments).errors
    (command,) = commands_in(error.remedy)
    assert (command.job, command.variables) == (error.fix.job, dict(error.fix.variables))
    return command


def test_a_command_has_no_variable_that_it_does_not_need():
    assert printed(build(3), etcd_lock_wait=5).variables == {"etcd_replace": "node3"}


@pytest.mark.parametrize("inventory", [("hosts.ini",), ("/srv/my sites/it's.yml", "$HOME;x"), ("node1,node2,",)])
def test_a_command_carries_every_inventory(inventory):
    assert printed(build(3), inventory=inventory).inventory == inventory


def test_a_command_carries_what_selects_the_cluster():
    selectors = {
        "etcd_group": "events",
        "etcd_service": "etcd-events",
        "etcd_client_port": "2379",
        "etcd_timeout": "20",
        "etcd_server_ca_file": "/etc/ssl/servers.crt",
        "kube_apiserver_group": "masters",
    }
    assert printed(build(3), **selectors).variables == {"etcd_replace": "node3", **selectors}


@pytest.mark.parametrize("name", ["a b", "it's", 'a "b"', "a\\b", "a=b c=d", "$(id)", "tab\there", "größe"])
def test_a_value_arrives_as_it_is(name):
    assert printed(build(3), etcd_config_file=f"/etc/{name}").variables["etcd_config_file"] == f"/etc/{name}"


def test_a_value_that_differs_between_hosts_is_left_to_the_inventory():
    simulated = build(3)
    for machine in simulated.machines:
        machine.variables = {"etcd_config_file": f"/etc/{machine.name}.env", "etcd_service": "etcd-events"}
    assert printed(simulated).variables == {"etcd_replace": "node3", "etcd_service": "etcd-events"}


def test_a_command_holds_no_password():
    command = printed(build(3), etcd_auth_user="root", etcd_auth_password="a-long-password")
    assert "a-long-password" not in str(command)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("given", [False, True])
def test_a_pause_of_writes_is_a_persons_decision(size, given):
    simulated = build(size)
    simulated["node1"].settings["ETCD_SNAPSHOT_COUNT"] = "5000"
    (owed,) = (one for one in diagnose(simulated, etcd_allow_downtime=given).findings if one.code == "restart-owed")
    (command,) = commands_in(owed.remedy)
    pauses = size < 3
    assert (owed.fix is None, "Writes pause" in owed.remedy) == (pauses, pauses)
    assert command.variables == ({"etcd_allow_downtime": "true"} if pauses else {})
    assert command.run(simulated).end == "done"


@pytest.mark.parametrize("size", [1, 2])
def test_a_small_cluster_that_takes_no_writes_needs_no_consent(size):
    stopped, full = inject_faults(build(size), node1=b.stop), build(size)
    full.raft.full = True
    for simulated in (stopped, full):
        (error,) = diagnose(simulated).errors
        assert error.fix and commands_in(error.remedy)[0].run(simulated).end == "done"
        assert simulated.takes_writes(simulated.raft)


@pytest.mark.parametrize("lost", [b.power_off, s.tear_the_log])
def test_a_loss_of_writes_is_a_persons_decision(lost):
    simulated = inject_faults(build(2), node2=lost)
    (error,) = diagnose(simulated).errors
    assert error.fix is None and "loses the writes" in error.remedy
    assert commands_in(error.remedy)[0].run(simulated).end == "done"
    assert simulated.takes_writes(simulated.raft)
