"""Rolling restarts, and the lock."""

import re

import pytest
from lab import etcd
from support.clusters import assert_unharmed, assert_voters, by_hand, findings, refusal

slow = pytest.mark.slow


def restarted(run):
    return re.findall(r"TASK \[.* : Restart (\w+)", run.output)


def test_settings_roll_with_the_leader_last_and_a_bad_one_is_rolled_back(lab):
    hosts = by_hand(lab, 3)
    leader = etcd.leader(hosts)
    settings = {"etcd_settings": "ETCD_SNAPSHOT_COUNT=5000\nETCD_AUTO_COMPACTION_RETENTION=1h"}
    with lab.witness(hosts) as witness:
        run = lab.playbook("cluster", vars=settings)
    assert_unharmed(witness, pause=2)
    assert (len(restarted(run)), restarted(run)[-1]) == (3, leader.name)
    assert all(host.environment()["ETCD_SNAPSHOT_COUNT"] == "5000" for host in hosts)
    assert lab.playbook("cluster", vars=settings).changed == 0

    files, pids = [host.read("/etc/default/etcd") for host in hosts], [host.main_pid() for host in hosts]
    with lab.witness(hosts) as witness:
        run = lab.playbook("cluster", vars={"etcd_settings": {"ETCD_ELECTION_TIMEOUT": 200}}, check=False)
    assert run.rc != 0
    assert "should be at least as 5 times as" in run.output, run.output
    assert "rolled back, and the member is healthy again" in run.output
    assert_unharmed(witness, pause=2)
    assert_voters(hosts)
    assert [host.read("/etc/default/etcd") for host in hosts] == files
    assert sum(host.main_pid() != pid for host, pid in zip(hosts, pids, strict=True)) == 1

    # A run that ended between the edit and the restart leaves this.
    hosts[1].write("/etc/default/etcd", files[1].replace("5000", "6000"))
    owed = {"etcd2": {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 6000}}}
    assert restarted(lab.playbook("cluster", host_vars=owed)) == ["etcd2"]
    refusal(lab, "cluster", {"etcd": hosts}, "identity or its data", vars={"etcd_settings": {"ETCD_WAL_DIR": "/srv"}})


@slow
def test_restart_takes_the_sick_member_first(lab):
    hosts = by_hand(lab, 3)
    leader = etcd.leader(hosts)
    healthy, sick = (host for host in hosts if host is not leader)
    sick.run("systemctl stop etcd")
    with lab.witness(hosts) as witness:
        run = lab.playbook("restart")
    assert restarted(run) == [sick.name, healthy.name, leader.name]
    assert_unharmed(witness, pause=2)
    assert_voters(hosts)


@slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("systemctl mask etcd", "The service etcd is masked"),
        ("mv /usr/bin/etcd /usr/bin/etcd.gone", "runs /usr/bin/etcd, which is missing"),
    ],
)
def test_a_member_that_would_not_start_again_is_not_stopped(lab, tmp_path, fault, cause):
    hosts = by_hand(lab, 3)
    hosts[1].run(fault)
    refusal(lab, "restart", {"etcd": hosts}, "etcd2: ", cause)
    assert ("cannot-start", "etcd2") in findings(lab, tmp_path)
    assert_voters(hosts)


@slow
def test_a_start_that_systemd_turns_down_puts_the_old_file_back(lab):
    (host,) = by_hand(lab, 1)
    host.write("/etc/systemd/system/etcd.service.d/refuse.conf", "[Unit]\nRefuseManualStart=yes\n")
    host.run("systemctl daemon-reload")
    before = host.read("/etc/default/etcd")
    variables = {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5000}, "etcd_allow_downtime": True}
    run = lab.playbook("cluster", vars=variables, check=False)
    assert "The change was rolled back, but the member is still down" in run.output, run.output
    assert host.read("/etc/default/etcd") == before


@pytest.mark.slow
@pytest.mark.supplied
def test_one_member_restarts_only_with_permission_and_under_the_lock(lab):
    hosts = by_hand(lab, 1)
    allowed = {"etcd_allow_downtime": "yes"}
    refusal(lab, "restart", {"etcd": hosts}, "etcd_allow_downtime")
    # This run stays in its step for longer than its lock lasts, so the lock must be renewed.
    hosts[0].write("/etc/systemd/system/etcd.service.d/wait.conf", "[Service]\nExecStartPre=flock /etc/hosts true\n")
    hosts[0].run("systemctl daemon-reload && systemd-run --unit=hold flock /etc/hosts sleep infinity")
    first = lab.start_playbook("restart", vars={**allowed, "etcd_lock_ttl": 4})
    first.wait_for("TASK [quorate.etcd.etcd : Restart etcd1")
    second = lab.playbook("restart", vars={**allowed, "etcd_lock_wait": 6}, check=False)
    assert second.rc != 0
    assert "The cluster is locked by the `restart` run of root@" in second.output, second.output
    third = lab.start_playbook("restart", vars=allowed)
    third.wait_for("TASK [quorate.etcd.etcd : Wait for the lock, held by")
    hosts[0].run("systemctl stop hold")
    assert restarted(first.wait()) == restarted(third.wait()) == ["etcd1"]


@slow
def test_the_lock_of_a_dead_run_frees_itself(lab):
    hosts = by_hand(lab, 3)
    dead = lab.start_playbook("restart")
    dead.wait_for("Plan under the lock]")
    dead.kill()
    run = lab.playbook("restart", vars={"etcd_lock_wait": 60})
    assert "Wait for the lock" in run.output
    assert len(restarted(run)) == 3
    assert_voters(hosts)
