"""Wrong data never becomes the majority's through a join or a removal."""

import pytest
from lab import etcd
from support.breakages import disks, units
from support.clusters import assert_voters, by_hand, refusal

pytestmark = pytest.mark.slow


def test_a_host_does_not_join_two_members_whose_data_differs(lab):
    hosts = by_hand(lab, 2, 1)
    disks.alter_a_value(hosts[0])
    units.make_leader(hosts[0], hosts[:2])
    assert [disks.own_value(host, disks.CANARY) for host in hosts[:2]] == [disks.ALTERED, disks.GENUINE]

    refusal(lab, "cluster", {"etcd": hosts}, "no majority shows which is right", "no member joins")
    refusal(lab, "remove", {"etcd": hosts}, "Removing etcd2 would decide that", vars={"etcd_remove": "etcd2"})

    lab.playbook("replace", vars={"etcd_replace": "etcd1"})
    lab.playbook("cluster")
    assert_voters(hosts)
    assert [etcd.get(host, disks.CANARY) for host in hosts] == [disks.GENUINE] * 3


def test_a_third_member_joins_on_an_etcd_whose_gateway_gives_no_hash(lab):
    hosts = by_hand(lab, 2, 1, etcd="3.4")
    lab.playbook("cluster")
    assert_voters(hosts)
