"""A backup schedule keeps working when a folder, an interpreter or a password fails or changes, or else says so."""

import time

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import TIMER_SPREAD_SECONDS
from lab import programs, store
from support.advice import run_fix, status
from support.backups import FOLDER, SCHEDULE_FOLDER, SELDOM, UNIT, fire, in_folder
from support.breakages import units
from support.old_clusters import old_cluster

pytestmark = pytest.mark.slow
SCHEDULE = {"etcd_backup_schedule": SELDOM}


def stale(lab, **variables):
    found = (one for one in status(lab, **variables)["findings"] if one["code"] == "backup-stale")
    return {finding["host"]: finding for finding in found}


def severities(findings):
    return {host: finding["severity"] for host, finding in findings.items()}


def spoil_the_folder(host):
    host.run(f"mkdir -p {FOLDER} && mv {FOLDER} {FOLDER}.kept && touch {FOLDER}")


@pytest.mark.parametrize("shape", ["debian", "kubeadm"])
def test_the_next_member_takes_over_and_a_missed_backup_is_an_error(lab, shape):
    hosts = old_cluster(lab, 3, shape=shape)
    lab.playbook("backup", vars=SCHEDULE)
    assert fire(*hosts) == []
    assert [len(in_folder(host)) for host in hosts] == [2, 0, 0]

    spoil_the_folder(hosts[0])
    # A backup from a few seconds ago counts as this time's, since timers fire that far apart.
    time.sleep(TIMER_SPREAD_SECONDS + 2)
    assert fire(*hosts) == ["etcd1"]
    assert [len(in_folder(host)) for host in hosts[1:]] == [1, 0]
    assert severities(stale(lab)) == {"etcd1": "warning"}
    if shape == "kubeadm":
        return

    for host in hosts[1:]:
        spoil_the_folder(host)
    assert fire(*hosts) == ["etcd1", "etcd2", "etcd3"]
    (error,) = [finding for finding in stale(lab).values() if finding["severity"] == "error"]
    assert "is not a folder" in error["cause"]
    for host in hosts:
        host.run(f"rm {FOLDER}")
    run_fix(lab, error)
    assert stale(lab) == {}


def test_the_timer_finds_another_python_and_a_program_that_cannot_start_is_an_error(lab):
    (host,) = old_cluster(lab, 1)
    host.run("mkdir /opt/python && cp /usr/bin/python3.11 /opt/python/")
    lab.playbook("backup", vars={**SCHEDULE, "ansible_python_interpreter": "/opt/python/python3.11"})
    assert "/opt/python/python3.11" in host.read(f"/etc/systemd/system/{UNIT}.service")
    host.run("rm -r /opt/python")
    assert fire(host) == []

    host.run(f"rm {SCHEDULE_FOLDER}/backup.sh")
    assert "backup.sh, which has been changed or deleted" in stale(lab)[host.name]["cause"]
    assert fire(host) == [host.name]
    finding = stale(lab)[host.name]
    assert (finding["severity"], f"journalctl -u {UNIT}" in finding["cause"]) == ("error", True)
    run_fix(lab, finding)
    assert (stale(lab), fire(host)) == ({}, [])


def test_changed_passwords_are_errors_that_only_a_scheduled_backup_clears(lab):
    hosts = old_cluster(lab, 2)
    bucket = store.minio(*lab.add("store"))
    store.offer_restic(hosts)
    groups = {"groups": {"etcd": hosts}}
    units.enable_authentication(hosts[0], "first")
    first, second = ({"etcd_auth_user": "root", "etcd_auth_password": word} for word in ("first", "second"))
    lab.playbook("backup", **groups, vars={**SCHEDULE, **bucket.variables, **first})
    assert (fire(*hosts), len(bucket.names())) == ([], 2)

    hosts[0].etcdctl("--user=root:first", "user", "passwd", "root", "--interactive=false", input="second\n")
    assert severities(stale(lab, **groups, **second)) == {"etcd1": "error", "etcd2": "warning"}
    assert fire(*hosts) == ["etcd1", "etcd2"]
    assert "rejects the schedule's login" in hosts[0].journal(UNIT)
    lab.playbook("backup", **groups, vars=second)
    assert stale(lab, **groups, **second) == {}

    bucket.host.write("/root/new-password", "another password")
    change = f"{programs.on_host(programs.restic())} --no-cache key passwd --new-password-file /root/new-password"
    bucket.host.run(["env", *(f"{key}={value}" for key, value in bucket.login.items()), "sh", "-c", change])
    assert fire(*hosts) == ["etcd1", "etcd2"]
    lab.playbook("backup", **groups, vars={**second, "etcd_backup_repository": "none"}, check=False)
    assert "error" in severities(stale(lab, **groups, **second)).values()
    lab.playbook("backup", **groups, vars={**second, **bucket.variables, "etcd_backup_password": "another password"})
    assert (stale(lab, **groups, **second), fire(*hosts)) == ({}, [])
