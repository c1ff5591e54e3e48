"""A first cluster from Debian's package has gone wrong, and the printed commands lead to a healthy one."""

import pytest
from lab import etcd, wait_until
from support.advice import assert_healthy, commands_in, consent, status
from support.breakages import first_steps, units
from support.clusters import assert_voters, by_hand, refusal, set_aside, use_own_tls

pytestmark = pytest.mark.slow


def assert_whole(lab, hosts):
    assert_voters(hosts)
    assert [etcd.get(host, "precious") for host in hosts] == ["data"] * len(hosts)
    assert_healthy(status(lab), hosts)


@pytest.mark.parametrize("tls", ["generate", "disabled"])
def test_a_founder_on_localhost_with_a_voter_at_the_client_port_is_rebuilt_with_its_data(lab, tls):
    founder, second = hosts = first_steps.started_by_the_package(lab, used=[0], count=2)
    first_steps.add_at_the_client_port(second, founder, pasted=tls == "disabled")
    wait_until(lambda: etcd.status(founder, endpoint=first_steps.LOCAL).leader_id == "0", "the loss of the leader")
    error = status(lab).only_error("no-quorum")
    assert "has the client port" in error["remedy"]
    assert error["fix"] is None
    refusal(lab, "cluster", {"etcd": hosts}, "etcd_restore_survivor")
    (chosen,) = (command for command in commands_in(error) if command.variables["etcd_tls"] == tls)
    chosen.run(lab)
    if tls == "generate":
        use_own_tls(hosts)
    assert_whole(lab, hosts)


def test_with_quorum_a_voter_at_the_client_port_is_removed_and_added_again(lab):
    hosts = by_hand(lab, 2, 1)
    first_steps.add_at_the_client_port(hosts[2], hosts[0], pasted=True)
    for command in commands_in(status(lab).only_error("unstarted-voter", hosts[2])):
        command.run(lab)
    assert_whole(lab, hosts)


def test_the_cluster_with_data_is_kept_although_only_the_unused_ones_are_configured(lab):
    hosts = first_steps.started_by_the_package(lab, used=[2], etcd="3.4")
    first_steps.configure_too_late(hosts[:2], hosts)
    units.stop(hosts[0])
    error = status(lab).errors[0]
    assert "Nothing was ever stored on etcd1 and etcd2" in error["remedy"]
    # It must restart, and opens its port.
    assert error["fix"] is None
    (command,) = commands_in(error)
    command.run(lab)
    assert_whole(lab, hosts)
    assert [len(set_aside(host)) for host in hosts] == [1, 1, 0]


def test_a_stopped_cluster_with_data_is_not_given_up_for_a_running_one(lab):
    hosts = first_steps.started_by_the_package(lab, used=[1])
    first_steps.configure_too_late(hosts)
    units.stop(hosts[1])
    error = status(lab).errors[0]
    assert "`systemctl start etcd` on etcd2" in error["remedy"]
    hosts[1].run("systemctl start etcd")
    consent(lab, error)
    assert_whole(lab, hosts)


def test_where_two_hosts_have_data_a_person_chooses_and_the_other_data_is_kept_aside(lab):
    hosts = first_steps.started_by_the_package(lab, used=[0, 2])
    etcd.put(hosts[0], "one", "more", endpoint=first_steps.LOCAL)
    first_steps.configure_too_late(hosts)
    report = status(lab)
    error = report.only_error("two-clusters")
    assert not any("etcd_reset_stale_data" in (one["fix"] or {}).get("variables", {}) for one in report["findings"])
    refusal(lab, "cluster", {"etcd": hosts}, "each hold data", vars={"etcd_reset_stale_data": True})
    keep_first, keep_last = commands_in(error)
    assert keep_first.variables["etcd_replace"] == "etcd2,etcd3"
    keep_last.run(lab)
    assert_whole(lab, hosts)
    assert etcd.get(hosts[0], "written-on") == "etcd3"
    assert [len(set_aside(host)) for host in hosts] == [1, 1, 0]
