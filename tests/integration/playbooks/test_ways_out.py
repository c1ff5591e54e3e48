"""States that an operator or a disk can bring about, and the way out of each."""

from functools import partial

import pytest
from lab import etcd, handbuilt, wait_until
from support.advice import assert_healthy, assert_same_data, commands_in, consent, follow, run_fix, status, text_of
from support.breakages import disks, hands, tls, units
from support.clusters import assert_unharmed, assert_voters, boot, by_hand, refusal, set_aside

pytestmark = pytest.mark.slow


def assert_whole(lab, hosts):
    assert_healthy(status(lab), hosts)
    assert_voters(hosts)
    assert [etcd.get(host, "precious") for host in hosts] == ["data"] * len(hosts)
    assert_same_data(hosts)


def test_a_member_that_was_removed_and_added_again_joins_once_its_data_is_set_aside(lab):
    first, second = hosts = by_hand(lab, 2)
    hands.remove_and_add_again(second, first)
    assert len(etcd.members(first)) == 2
    report = status(lab)
    assert len(report["members"]) == 2, report["members"]
    assert set_aside(second) == []
    run_fix(lab, report.errors[0])
    assert_whole(lab, hosts)
    assert (len(set_aside(first)), len(set_aside(second))) == (0, 1)


def test_one_command_brings_back_a_member_that_was_restored_alone(lab):
    hosts = by_hand(lab, 3)
    hands.restore_alone(hosts[2])
    etcd.wait_healthy(*hosts)
    assert etcd.status(hosts[2]).cluster_id != etcd.status(hosts[0]).cluster_id
    with lab.witness(hosts[:2]) as witness:
        report = status(lab)
        assert [finding["host"] for finding in report.errors] == ["etcd3"], report.errors
        follow(lab, report, partial(status, lab), partial(consent, lab), limit=1)
    assert_unharmed(witness)
    assert_whole(lab, hosts)
    assert [len(set_aside(host)) for host in hosts] == [0, 0, 1]


def test_two_members_that_were_each_restored_alone_are_two_clusters_with_a_way_back(lab):
    hosts = by_hand(lab, 2)
    hands.restore_alone(*hosts, with_own_url=False)
    assert len({(etcd.status(host).cluster_id, etcd.status(host).member_id) for host in hosts}) == 1
    report = status(lab)
    assert report.error_codes[:1] == ["two-clusters"], report.errors
    assert report.errors[0]["fix"] is None
    assert "blocked-peer-port" not in report.error_codes
    follow(lab, report, partial(status, lab), partial(consent, lab))
    assert_whole(lab, hosts)


def test_a_cluster_of_one_beside_a_host_of_another_cluster_is_not_taken_for_stale_data(lab):
    alone, *others = boot(lab, 4)
    units.found_alone(alone)
    handbuilt.cluster(others)
    groups = {"etcd": [alone, others[0]]}
    report = status(lab, groups)
    assert report.only_error("two-clusters")["fix"] is None
    assert not any("etcd_reset_stale_data" in (one["fix"] or {}).get("variables", {}) for one in report["findings"])
    refusal(lab, "cluster", groups)
    assert etcd.get(alone, "theirs") == "data"


def test_one_run_replaces_a_wiped_member_that_systemd_starts_again_midway(lab):
    hosts = by_hand(lab, 3)
    disks.wipe_between_restarts(hosts[2], pause="1h")
    run = lab.start_playbook("replace", vars={"etcd_replace": "etcd3"})
    # The plan is printed, so the host has been seen without data. Now the pause ends, and etcd makes a new log.
    run.wait_for("spare failure")
    hosts[2].run("systemctl restart --no-block etcd")
    wait_until(lambda: hosts[2].exists(disks.WAL), "a new log")
    run.wait()
    assert_whole(lab, hosts)


def test_one_run_replaces_a_wiped_member_that_systemd_keeps_restarting(lab):
    hosts = by_hand(lab, 3)
    disks.wipe_between_restarts(hosts[2], pause="1s")
    lab.playbook("replace", vars={"etcd_replace": "etcd3"})
    assert_whole(lab, hosts)


@pytest.mark.parametrize(
    ("breakage", "playbook", "copies"),
    [(units.freeze, "restart", 0), (disks.damage_the_log, "replace", 1)],
    ids=["frozen", "damaged-log"],
)
def test_a_member_that_a_start_would_not_help_gets_the_cure_that_does(lab, breakage, playbook, copies):
    hosts = by_hand(lab, 3)
    units.make_leader(hosts[0], hosts)
    breakage(hosts[2])
    finding = status(lab).only_error("member-down", hosts[2])
    assert f"quorate.etcd.{playbook}" in finding["remedy"]
    assert finding["fix"]["playbook"] == f"quorate.etcd.{playbook}"
    run_fix(lab, finding)
    assert_whole(lab, hosts)
    assert len(set_aside(hosts[2])) == copies


def test_an_expired_ca_is_named_and_a_rotation_with_downtime_replaces_it(lab):
    authority = tls.Authority()
    hosts = tls.cluster(lab, 3, authority)
    tls.let_the_ca_expire(hosts, authority)
    assert hosts[0].run(["openssl", "x509", "-checkend", 0, "-in", f"{tls.PKI}/ca.crt"], check=False).returncode == 1
    report = status(lab)
    finding = report.only_error("ca-expired")
    assert report["quorum"] != "no"
    assert finding["fix"] is None
    assert "etcd_allow_downtime" in text_of(finding)
    assert commands_in(finding)[0].playbook == "quorate.etcd.rotate_ca"
    refusal(lab, "rotate_ca", {"etcd": hosts}, "expired", "etcd_allow_downtime")
    follow(lab, report, partial(status, lab), partial(consent, lab))
    assert_whole(lab, hosts)
