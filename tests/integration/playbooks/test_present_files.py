"""A start on the files that a member has must not drop its peers, nor bring in a setting that nobody has tested."""

import pytest
from lab import etcd
from support.breakages import units
from support.clusters import assert_voters, by_hand
from support.striking import SHORT_WAITS, TASK

pytestmark = pytest.mark.slow
FORCE = "ETCD_FORCE_NEW_CLUSTER"
ON_LOOPBACK = {"ETCD_LISTEN_CLIENT_URLS": "http://127.0.0.1:2379"}
# etcd exits on this, and nothing shows that before its start.
NOT_ITS_ADDRESS = {"ETCD_LISTEN_METRICS_URLS": "http://192.0.2.200:2381"}


def assert_whole(hosts):
    assert_voters(hosts)
    for host in hosts:
        assert f"\n{FORCE}=" not in host.read(units.ENV)


def test_a_stopped_member_loses_the_setting_before_its_start(lab):
    hosts = by_hand(lab, 3)
    units.stop(hosts[2])
    units.set_to(hosts[2], FORCE, "true")
    lab.playbook("cluster", vars={"etcd_settings": {FORCE: None}})
    assert_whole(hosts)


@pytest.mark.parametrize("bad", [ON_LOOPBACK, NOT_ITS_ADDRESS], ids=["shuts clients out", "keeps it down"])
def test_a_rollback_does_not_bring_the_setting_back(lab, bad):
    hosts = by_hand(lab, 3)
    for host in hosts:
        units.set_to(host, FORCE, "true")
    pids = [host.main_pid() for host in hosts]
    run = lab.playbook("cluster", vars={"etcd_settings": {FORCE: None, **bad}}, check=False)
    assert "The change was undone" in run.output or "rolled back, and the member is healthy" in run.output, run.output
    (restarted,) = (host for host, pid in zip(hosts, pids, strict=True) if host.main_pid() != pid)
    assert f"\n{FORCE}=" not in restarted.read(units.ENV)
    assert_voters(hosts)


def test_a_rollback_does_not_return_to_a_process_that_was_started_with_the_setting(lab):
    hosts = by_hand(lab, 1)
    units.set_to(hosts[0], FORCE, "true")
    units.restart(*hosts)
    units.set_to(hosts[0], FORCE, None)
    variables = {"etcd_settings": NOT_ITS_ADDRESS, "etcd_allow_downtime": True}
    run = lab.playbook("cluster", vars=variables, check=False)
    assert "rolled back, and the member is healthy" in run.output, run.output
    assert_whole(hosts)


def test_a_member_that_an_interrupted_run_left_stopped_is_not_started_with_the_setting(lab):
    hosts = by_hand(lab, 3)
    run = lab.start_playbook("cluster", vars={**SHORT_WAITS, "etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5000}})
    run.wait_for(f"{TASK}Read and write through")
    run.kill()
    (on_trial,) = (host for host in hosts if "ETCD_SNAPSHOT_COUNT" in host.read(units.ENV))
    units.stop(on_trial)
    units.set_to(on_trial, FORCE, "true")
    run = lab.playbook("restart", check=False)
    assert "So it was not started. Take it out, and run again." in run.output, run.output
    units.set_to(on_trial, FORCE, None)
    lab.playbook("restart")
    assert_whole(hosts)


def failed_on_its_metrics_address(host):
    units.stop(host)
    for key, value in NOT_ITS_ADDRESS.items():
        units.set_to(host, key, value)
    units.start_in_vain(host)


@pytest.mark.parametrize("crash_loop", [False, True])
def test_a_member_that_still_fails_gets_the_settings_that_mend_it(lab, crash_loop):
    hosts = by_hand(lab, 3)
    if crash_loop:
        units.restart_on_failure(hosts[2], 1)
    failed_on_its_metrics_address(hosts[2])
    lab.playbook("cluster", vars={"etcd_settings": dict.fromkeys(NOT_ITS_ADDRESS)})
    assert_voters(hosts)


def test_a_member_whose_flags_etcd_refuses_gets_the_settings_that_mend_them(lab):
    hosts = by_hand(lab, 3)
    units.stop(hosts[2])
    units.set_to(hosts[2], "ETCD_HEARTBEAT_INTERVAL", "900")
    lab.playbook("cluster", vars={"etcd_settings": {"ETCD_HEARTBEAT_INTERVAL": None}})
    assert_voters(hosts)


def test_a_member_whose_failure_has_passed_gets_no_untested_setting(lab):
    hosts = by_hand(lab, 3)
    failed_on_its_metrics_address(hosts[2])
    units.set_to(hosts[2], "ETCD_LISTEN_METRICS_URLS", None)
    run = lab.playbook("cluster", vars={"etcd_settings": ON_LOOPBACK}, check=False)
    assert "The change was undone" in run.output, run.output
    for host, other in zip(hosts, [*hosts[1:], hosts[0]], strict=True):
        etcd.put(other, "still", "served", endpoint=f"http://{host.address}:2379")
