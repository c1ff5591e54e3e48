"""`restore` founds no second cluster, stops nothing in vain, and can always be finished or cancelled."""

import pytest
from lab import etcd
from support.advice import status
from support.breakages import disks, hands
from support.clusters import assert_unharmed, assert_voters, by_hand, refusal, set_aside
from support.watchers import assert_watcher_is_told, quiet_old_cluster

slow = pytest.mark.slow


@slow
def test_a_survivor_is_not_restored_while_an_api_server_sees_a_quorum(lab):
    *majority, minority = hosts = quiet_old_cluster(lab, 3)
    (control,) = lab.add("control")
    server = lab.kube.unit(control, [f"http://{host.address}:2379" for host in hosts])
    cluster_id, groups = etcd.status(minority).cluster_id, {"etcd": hosts, "kube_apiserver": [control]}
    hands.show_only_the_minority(minority, majority)
    etcd.put(majority[0], "acknowledged", "write")
    before = server.pid(), server.etcd_servers()
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": cluster_id}
    refusal(lab, "restore", groups, "quorum", vars=variables)
    assert (server.pid(), server.etcd_servers()) == before
    assert etcd.status(minority).cluster_id == cluster_id
    report = status(lab, groups)
    assert report["quorum"] == "yes"
    assert "no-quorum" not in report.error_codes
    assert "restore" not in report.playbooks


@slow
def test_the_log_of_a_survivor_that_is_behind_fills_the_hole_in_that_of_a_corrupt_one(lab):
    behind, ahead, *_ = hosts = by_hand(lab, 5)
    confirm = {"etcd_restore_confirm": etcd.status(behind).cluster_id}
    hands.leave_a_corrupt_survivor_ahead(hosts)
    lab.playbook("restore", vars={**confirm, "etcd_restore_survivor": "auto"})
    assert_voters([behind, ahead])
    assert etcd.get(ahead, disks.CANARY) == disks.GENUINE
    assert [etcd.get(ahead, f"late/{number}") for number in range(3)] == ["write"] * 3


@slow
def test_a_named_survivor_that_is_behind_stops_nothing_and_serves_with_permission(lab):
    behind, ahead, *_ = hosts = by_hand(lab, 5)
    confirm = {"etcd_restore_confirm": etcd.status(behind).cluster_id}
    hands.leave_a_corrupt_survivor_ahead(hosts)
    pids = behind.main_pid(), ahead.main_pid()
    run = lab.playbook("restore", vars={**confirm, "etcd_restore_survivor": behind.name}, check=False)
    assert run.rc != 0, run.output
    assert (behind.main_pid(), ahead.main_pid()) == pids, run.output
    assert "etcd_restore_allow_loss" in run.output, run.output
    lab.playbook("restore", vars={**confirm, "etcd_restore_survivor": behind.name, "etcd_restore_allow_loss": True})
    assert_voters([behind, ahead])
    assert (etcd.get(ahead, disks.CANARY), etcd.get(ahead, "late/0")) == (disks.GENUINE, None)
    assert len(set_aside(ahead)) == 1


@pytest.mark.always("safety of a restore")
@pytest.mark.runs("restore")
def test_a_restore_that_has_stopped_nothing_can_be_abandoned(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 3)
    variables = hands.restore_variables(lab, tmp_path, hosts[0])
    pids = [host.main_pid() for host in hosts]
    with lab.witness(hosts) as witness:
        hands.kill_restore_after_its_note(lab, variables)
        report = status(lab)
        assert report.error_codes == ["restore-unfinished"]
        lab.playbook("restore", vars={"etcd_abandon": True})
    assert_unharmed(witness)
    assert "etcd_abandon" in report.errors[0]["remedy"]
    assert [host.main_pid() for host in hosts] == pids
    assert status(lab).errors == []
    lab.playbook("backup")
    assert lab.playbook("restore", vars={"etcd_abandon": True}).changed == 0


@slow
def test_another_host_founds_the_cluster_when_the_founder_dies(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 3)
    variables = hands.restore_variables(lab, tmp_path, hosts[0])
    revision = etcd.status(hosts[0]).revision
    founder = hands.lose_the_founder_of_a_restore(lab, variables)
    others = [host for host in hosts if host is not founder]
    assert [(host.main_pid(), len(set_aside(host))) for host in others] == [(0, 1), (0, 1)]
    lab.playbook("restore", vars=variables)
    assert_voters(others)
    assert etcd.get(others[1], "precious") == "data"
    assert_watcher_is_told(others[1], revision)


@slow
def test_a_snapshot_taken_under_the_nospace_alarm_gives_a_cluster_that_takes_writes(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 3, settings=disks.SMALL_QUOTA)
    disks.exceed_the_quota(hosts[0])
    disks.make_room_under_the_alarm(hosts)
    assert "NOSPACE" in dict(disks.alarms(hosts[0]))
    lab.playbook("restore", vars=hands.restore_variables(lab, tmp_path, hosts[0]))
    assert disks.alarms(hosts[0]) == []
    assert_voters(hosts)
    etcd.put(hosts[2], "writable", "again")
    assert etcd.get(hosts[1], "precious") == "data"
