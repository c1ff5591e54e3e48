"""A member that answers, and whose data is not the majority's."""

import pytest
from lab import etcd
from support.advice import assert_healthy, assert_same_data, follow, status
from support.breakages import disks, hands, units
from support.clusters import assert_voters, by_hand, set_aside

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("role", ["follower", "leader"])]


def with_an_altered_member(lab, role, settings=None):
    """The altered member is the first of the group, which a job would otherwise pick."""
    hosts = by_hand(lab, 3)
    disks.alter_a_value(hosts[0])
    if settings:
        leader = hosts[0 if role == "leader" else 1]
        for key, value in settings.items():
            units.set_to(leader, key, value)
        units.restart(leader)
    units.make_leader(hosts[0 if role == "leader" else 1], hosts)
    assert [disks.own_value(host, disks.CANARY) for host in hosts] == [disks.ALTERED, disks.GENUINE, disks.GENUINE]
    return hosts


def assert_rebuilt(hosts):
    assert_voters(hosts)
    assert [etcd.get(host, disks.CANARY) for host in hosts] == [disks.GENUINE] * 3
    assert [len(set_aside(host)) for host in hosts] == [1, 0, 0]
    assert_same_data(hosts)


def test_status_names_the_member_whose_data_differs(lab, role):
    hosts = with_an_altered_member(lab, role)
    report = status(lab)
    fix = report.only_error("data-differs", hosts[0])["fix"]
    assert (fix["playbook"], fix["variables"]["etcd_replace"]) == ("quorate.etcd.replace", "etcd1")
    assert [name for name, health in report.health.items() if health == "healthy"] == ["etcd2", "etcd3"]
    assert status(lab, etcd_verify_data=False).errors == []


def test_a_backup_comes_from_the_majority(lab, tmp_path, role):
    with_an_altered_member(lab, role)
    snapshot = hands.back_up(lab, tmp_path).read_bytes()
    assert (snapshot.count(disks.GENUINE.encode()) > 0, snapshot.count(disks.ALTERED.encode())) == (True, 0)


def test_replace_rebuilds_the_member_whose_data_differs(lab, role):
    hosts = with_an_altered_member(lab, role)
    lab.playbook("replace", vars={"etcd_replace": "etcd1"})
    assert_rebuilt(hosts)
    assert lab.playbook("replace", vars={"etcd_replace": "etcd1"}).changed == 0


def test_the_corrupt_alarm_is_disarmed_once_the_right_member_is_replaced(lab, role):
    hosts = with_an_altered_member(lab, role, disks.CHECKS_ITSELF)
    disks.wait_for_corrupt_alarm(hosts[1])
    report = status(lab)
    report.only_error("data-differs", hosts[0])
    assert_healthy(follow(lab, report, lambda: status(lab), limit=1), hosts)
    assert disks.alarms(hosts[1]) == []
    etcd.put(hosts[0], "writable", "again")
    assert_rebuilt(hosts)
