"""Scheduled backups, with real timers, restic and MinIO."""

import re

import pytest
from lab import Tls, etcd, programs, store, wait_until
from support.advice import run_fix, status
from support.backups import (
    FOLDER,
    SCHEDULE_FOLDER,
    SELDOM,
    UNIT,
    failed_after_backup,
    fire,
    has_timer,
    in_folder,
    result_of,
    with_store,
)
from support.breakages import disks
from support.clusters import PLAIN, assert_voters, by_hand, refusal, use_own_tls
from support.watchers import quiet_old_cluster


def stale(lab, hosts, **variables):
    return [one for one in status(lab, {"etcd": hosts}, **variables)["findings"] if one["code"] == "backup-stale"]


@pytest.mark.slow
@pytest.mark.supplied
@pytest.mark.long
def test_backups_outlive_the_first_host_and_then_the_whole_cluster(lab, tmp_path):
    hosts, bucket = with_store(lab, 3)
    groups = {"etcd": hosts}
    lab.playbook("export", groups, vars={"etcd_export_dir": str(tmp_path)})
    variables = {**bucket.variables, "etcd_backup_schedule": "*:*:0/15", "etcd_backup_keep": 3}
    run = lab.playbook("backup", groups, vars=variables, args=["-vvv", "--diff"])
    # A scheduled backup may be under way already, in a hidden file.
    first = min(name for name in in_folder(hosts[0]) if not name.startswith("."))
    assert f"The backup is {FOLDER}/{first} on etcd1" in run.output
    for secret in bucket.secrets:
        assert secret not in run.output
        holders = hosts[1].run(["grep", "-rls", secret, "/etc", "/var/lib", "/var/log", "/run", "/tmp", "/home"], False)
        assert holders.stdout.split() == [f"{SCHEDULE_FOLDER}/credentials.json"]
    assert hosts[1].run(f"stat -c %a:%U {SCHEDULE_FOLDER}/credentials.json").stdout == "600:root\n"
    wait_until(lambda: bucket.names()[-1] != first, "a scheduled backup", 120, 2)
    assert in_folder(hosts[1]) == in_folder(hosts[2]) == []

    # A host that dies while it deletes old backups leaves restic's lock behind, which has a test of its own.
    hosts[0].run(f"systemctl stop {UNIT}.timer")
    assert failed_after_backup(hosts[0]) == []
    hosts[0].power_off()
    etcd.wait_healthy(*hosts[1:])
    etcd.put(hosts[1], "last", "backed up")
    revision = f"revision={etcd.status(hosts[1]).revision}"
    wait_until(lambda: revision in bucket.restic("snapshots", "--json"), "a backup with the last write", 120, 2)
    assert in_folder(hosts[2]) == []
    for host in hosts:
        host.destroy()

    new = lab.add("new1", "new2", "new3")
    store.offer_restic(new)
    latest = {**bucket.variables, "etcd_restore_backup": "latest"}
    result, run = result_of(lab, "verify_backup", new, **latest)
    drill = result["verified_backup"]
    assert (drill["name"], drill["keys"], drill["has_ca_key"]) == (bucket.names()[-1], 2, True)
    assert f"served 2 keys at {revision.replace('=', ' ')}" in run.output
    assert not any(host.exists(FOLDER) or host.run("pgrep -x etcd", check=False).stdout for host in new)

    restore = {**latest, "etcd_restore_confirm": "empty"}
    assert "gets a new CA" not in lab.playbook("restore", {"etcd": new}, vars=restore).output
    use_own_tls(new)
    assert_voters(new)
    old_client = Tls("/root/ca.crt", "/root/client.crt", "/root/client.key")
    for path in old_client:
        new[2].write(path, (tmp_path / path.rpartition("/")[2]).read_text())
    assert etcd.get(new[2], "last", tls=old_client) == "backed up"
    assert lab.playbook("restore", {"etcd": new}, vars=restore).changed == 0


@pytest.mark.slow
def test_the_lock_of_a_dead_host_is_reported_and_the_advice_removes_it(lab):
    (member, dead), bucket = with_store(lab, 1, spares=1)
    lab.playbook("backup", {"etcd": [member]}, vars={**bucket.variables, "etcd_backup_schedule": SELDOM})
    # Like pruning, this takes the exclusive lock. It then waits for a password that never comes.
    holder = f"sleep 600 | {programs.on_host(programs.restic())} --no-cache key passwd"
    dead.run(["systemd-run", *(f"--setenv={key}={value}" for key, value in bucket.login.items()), "sh", "-c", holder])
    wait_until(lambda: bucket.restic("list", "locks"), "the lock")
    dead.power_off()

    assert fire(member) == [member.name]
    said = member.run(f"journalctl --unit={UNIT}.service --output=cat").stdout
    assert "is good and is kept" in said and len(in_folder(member)) == 2

    bucket.restic(*re.search(r"`restic (unlock.*?)`", said)[1].split())
    assert fire(member) == []
    assert len(bucket.names()) == 2


@pytest.mark.slow
@pytest.mark.long
def test_the_schedule_follows_the_members_and_their_certificates(lab):
    hosts, bucket = with_store(lab, 1, spares=3)
    first, later = {"etcd": hosts[:1]}, {"etcd": hosts[1:]}
    for expression, said in (("0 3 * * *", "systemd rejects it"), ("2001-01-01", "never comes")):
        refusal(lab, "cluster", {"etcd": hosts}, said, vars={"etcd_backup_schedule": expression})
    variables = {**bucket.variables, "etcd_backup_schedule": SELDOM, "etcd_backup_keep": 20}
    lab.playbook("cluster", first, vars=variables, args=["--check"])
    assert not has_timer(hosts[0])
    lab.playbook("cluster", first, vars=variables)
    assert lab.playbook("cluster", first, vars=variables).changed == 0

    run = lab.playbook("cluster", {"etcd": hosts}, args=["-vvv"])
    assert not any(secret in run.output for secret in bucket.secrets)
    assert all(map(has_timer, hosts))
    lab.playbook("remove", {"etcd": hosts}, vars={"etcd_remove": "etcd1"})
    assert not has_timer(hosts[0])
    assert not hosts[0].exists(SCHEDULE_FOLDER)
    assert lab.playbook("cluster", later).changed == 0

    changes = (("cluster", {"etcd_cert_days": 2000, "etcd_cert_renew_days": 1000}), ("rotate_ca", {}))
    for count, (job, given) in enumerate((*changes, ("rotate_ca", {"etcd_rotate_ca_finish": True})), 1):
        assert lab.playbook(job, later, vars=given).changed
        assert fire(*hosts[1:]) == []
        assert len(bucket.names()) == count
    for name in ("ca.crt", "ca.key"):
        assert bucket.restic("dump", "latest", f"/{name}") == hosts[1].read(f"/etc/etcd/pki/{name}")

    hosts[3].power_off()
    run = lab.playbook("cluster", later, vars={"etcd_backup_schedule": "none"}, check=False)
    assert run.rc != 0 and "does not reach this host" in run.output
    hosts[3].power_on()
    use_own_tls(hosts)
    etcd.wait_healthy(hosts[3])
    (finding,) = stale(lab, hosts[1:])
    run_fix(lab, finding)
    assert not any(map(has_timer, hosts))
    assert len(bucket.names()) == 3


@pytest.mark.slow
def test_a_failure_fails_the_unit_keeps_the_snapshot_and_shows_in_status(lab):
    (host,), bucket = with_store(lab, 1, variables=PLAIN)
    groups = {"etcd": [host]}
    assert status(lab, groups)["newest_backup"] is None
    lab.playbook("backup", groups, vars={**bucket.variables, "etcd_backup_schedule": SELDOM, "etcd_backup_keep": 20})
    report = status(lab, groups)
    assert [report["newest_backup"]["name"]] == bucket.names() == in_folder(host)
    assert (report["newest_backup"]["repository"], report["findings"]) == (bucket.location, [])

    def fails(said, **variables):
        before = in_folder(host)
        run = lab.playbook("backup", groups, vars=variables, check=False)
        assert run.rc != 0
        assert said in run.output, run.output
        assert "is good and is kept" in run.output
        assert len(in_folder(host)) == len(before) + 1
        assert not any(secret in run.output for secret in bucket.secrets)

    fails("does not open with this password", **{**bucket.variables, "etcd_backup_password": "wrong"})
    wrong_key = "AWS_ACCESS_KEY_ID=backup\nAWS_SECRET_ACCESS_KEY=not-the-key"
    fails("denies access to this host", **{**bucket.variables, "etcd_backup_environment": wrong_key})
    bucket.host.run("systemctl stop minio")
    fails("cannot be reached")
    assert fire(host) == [host.name]
    assert "cannot be reached" in host.journal(UNIT)
    (finding,) = stale(lab, [host])
    assert "cannot be reached" in finding["cause"]
    bucket.host.run("systemctl start minio")
    store.wait_ready(bucket.host)
    # It takes a backup, and then lets the timer's service take one.
    run_fix(lab, finding)
    assert len(bucket.names()) == 3

    host.run(f"systemctl stop {UNIT}.timer")
    (finding,) = stale(lab, [host])
    run_fix(lab, finding)
    assert has_timer(host)
    assert stale(lab, [host]) == []

    host.run("mkdir /small && mount -t tmpfs -o size=1m small /small")
    local = {"etcd_backup_repository": "/small/restic", "etcd_backup_password": "secret"}
    lab.playbook("backup", groups, vars=local)
    host.run("cat /dev/zero >/small/filler", check=False)
    fails("a disk is full", **local)
    before = in_folder(host)
    assert "Make room" in lab.playbook("backup", groups, vars={"etcd_backup_dir": "/small/etcd"}, check=False).output
    assert in_folder(host) == before


@pytest.mark.slow
def test_the_next_member_covers_for_a_timer_that_is_off_and_the_calendar_tells_what_was_missed(lab):
    hosts = quiet_old_cluster(lab, 2)
    lab.playbook("backup", vars={"etcd_backup_schedule": "*:*:0/10"})
    hosts[0].run(f"systemctl stop {UNIT}.timer")
    wait_until(lambda: [name for name in in_folder(hosts[1]) if name.endswith(".db")], "the second member's backup")
    assert [(one["host"], one["severity"]) for one in stale(lab, hosts)] == [("etcd1", "warning")]

    # The timers wait and never fire, and one has lost its record of what is due.
    lab.playbook("cluster", vars={"etcd_backup_schedule": SELDOM})
    failed_after_backup(*hosts)
    for host in hosts:
        host.run(f"sed -i 's/{SELDOM}/hourly/' {SCHEDULE_FOLDER}/schedule.json")
        host.run(f"touch --date='3 hours ago' {SCHEDULE_FOLDER}/schedule.json && rm {SCHEDULE_FOLDER}/last-run.json")
    error = stale(lab, hosts)[0]
    assert (error["severity"], "has not been taken" in error["cause"]) == ("error", True)
    run_fix(lab, error)
    assert stale(lab, hosts) == []


@pytest.mark.slow
def test_a_doubtful_backup_displaces_no_good_one(lab):
    hosts = by_hand(lab, 3)
    bucket = store.sftp(*lab.add("store"), hosts)
    store.offer_restic(hosts)
    groups = {"etcd": hosts}
    disks.plant_canary(hosts[0])
    lab.playbook("backup", groups, vars={**bucket.variables, "etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1})

    hosts[0].run("systemctl stop etcd")
    disks.alter_canary(hosts[0], "/var/lib/etcd/member/snap/db")
    hosts[0].run("systemctl start etcd")
    etcd.wait_healthy(*hosts)
    assert fire(*hosts) == []
    (good,) = bucket.names(on=hosts[0])
    assert in_folder(hosts[0]) == [good]
    assert disks.ALTERED.encode() not in hosts[0].read_bytes(f"{FOLDER}/{good}")

    for host in hosts[1:]:
        host.power_off()
    for _ in range(2):
        assert fire(hosts[0]) == []
    kept, doubtful = bucket.names(on=hosts[0])
    assert (kept, doubtful.endswith("-no-quorum.db")) == (good, True)
    result, run = result_of(lab, "verify_backup", hosts, **bucket.variables, etcd_restore_backup="latest")
    assert result["verified_backup"]["name"] == good
    assert f"The newer backup {doubtful} was taken without quorum" in run.output


@pytest.mark.slow
def test_the_schedule_and_the_drill_work_with_authentication_on(lab):
    hosts = by_hand(lab, 1)
    for command in ("user add root:Swordfish-1", "user grant-role root root", "auth enable"):
        hosts[0].etcdctl(*command.split())
    login = {"etcd_auth_user": "root", "etcd_auth_password": "Swordfish-1"}
    lab.playbook("cluster", vars={**login, "etcd_backup_schedule": SELDOM})
    assert fire(*hosts) == []
    result, _ = result_of(lab, "verify_backup", hosts, etcd_restore_backup="latest")
    assert result["verified_backup"]["keys"] == 1
