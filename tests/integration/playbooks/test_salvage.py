"""Damaged clusters that have no quorum and no usable backup, brought back by following `status`."""

import gzip
import zipfile

import pytest
from lab import etcd, store, wait_until
from support.advice import assert_healthy, status
from support.breakages import disks, units
from support.clusters import assert_voters, by_hand, refusal, set_aside
from support.damage import harm
from support.salvaging import all_keys, ask_for_salvage, checksums, salvage_by_status
from support.watchers import quiet_old_cluster

slow = pytest.mark.slow


def crash(*hosts):
    for host in hosts:
        host.run("systemctl kill --signal=STOP etcd")
    for host in hosts:
        host.run("systemctl kill --signal=KILL etcd; systemctl stop etcd")


def write_past_a_raft_snapshot(host):
    units.set_to(host, "ETCD_SNAPSHOT_COUNT", 5)
    host.run("systemctl restart etcd")
    for number in range(12):
        etcd.put(host, f"/new/{number}", "data")
    host.etcdctl("del", "/old/small/0001")


def assert_back(lab, hosts, keys):
    assert_voters(hosts)
    assert all_keys(hosts[-1]) == keys
    assert_healthy(status(lab), hosts)


@slow
@pytest.mark.parametrize("version", ["3.4", "3.5"])
def test_the_only_members_database_is_older_than_its_newest_snap_file(lab, version):
    (host,) = hosts = quiet_old_cluster(lab, 1, etcd=version)
    units.stop(host)
    host.run(f"cp -p {disks.DB} /root/db && systemctl start etcd")
    write_past_a_raft_snapshot(host)
    keys = all_keys(host)
    crash(host)
    host.run(f"cp -p /root/db {disks.DB}")
    units.start_in_vain(host)
    confirmation = salvage_by_status(lab, "snap/db is too old", "every write that the files show")
    assert "No write is missing" in confirmation and "999 under /old/small/" in confirmation
    assert_back(lab, hosts, keys)


def test_the_newest_root_page_is_zeroed(lab):
    (host,) = hosts = by_hand(lab, 1)
    write_past_a_raft_snapshot(host)
    keys = all_keys(host)
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": etcd.status(host).cluster_id}
    crash(host)
    harm.zero_the_newest_root(host.outside(disks.DB))
    before = checksums(host, disks.DB)

    error = status(lab).only_error("no-quorum")
    assert "snap/db is damaged: its root page" in error["cause"]
    confirmation, accepting = ask_for_salvage(lab, error)
    assert "Nothing is lost" in confirmation and "13 keys, with 12 under /new/" in confirmation
    assert accepting.variables == {**variables, "etcd_restore_allow_loss": "true"}
    assert host.run(f"ls {disks.DATA}").stdout.split() == ["member"]
    assert (checksums(host, disks.DB), set_aside(host)) == (before, [])

    accepting.run(lab)
    assert_voters(hosts)
    assert all_keys(host) == keys
    (aside,) = set_aside(host)
    assert checksums(host, aside) == before


@slow
def test_the_newest_root_page_of_an_old_cluster_is_zeroed(lab):
    (host,) = hosts = quiet_old_cluster(lab, 1)
    keys = all_keys(host)
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": etcd.status(host).cluster_id}
    units.stop(host)
    harm.zero_the_newest_root(host.outside(disks.DB))
    units.start_in_vain(host)
    run = lab.playbook("restore", vars=variables, check=False)
    assert run.rc != 0 and "etcd_restore_allow_loss=true" in run.output and not set_aside(host), run.output
    salvage_by_status(lab, "its root page")
    assert_back(lab, hosts, keys)
    assert lab.playbook("restore", vars={**variables, "etcd_restore_allow_loss": True}).changed == 0


@slow
def test_every_members_log_has_a_crc_mismatch(lab):
    hosts = quiet_old_cluster(lab, 3)
    disks.plant_canary(hosts[0])
    keys = all_keys(hosts[0])
    for host in hosts:
        wait_until(lambda host=host: b"after-the-canary" in host.read_bytes(disks.DB), "the database's commit")
    crash(*hosts)
    for host in hosts:
        disks.alter_canary(host, f"{disks.WAL}/*.wal")
        units.start_in_vain(host)
    confirmation = salvage_by_status(lab, *(f"On {host.name}: {disks.WAL}/" for host in hosts), "match its CRC")
    assert "Nothing is lost" in confirmation
    assert_back(lab, hosts, keys)


@slow
def test_one_hosts_old_database_goes_on_through_another_hosts_log(lab):
    *others, first = hosts = quiet_old_cluster(lab, 3)
    units.stop(first)
    etcd.put(others[0], "only-in-the-logs", "a-secret-value")
    keys = all_keys(others[0])
    crash(*others)
    first.run(f"rm -r {disks.WAL}")
    for host in others:
        host.run(f"truncate --size=0 {disks.DB}")
    confirmation = salvage_by_status(lab, "is empty", "is missing")
    assert f"on {first.name}, with the later entries in the log of" in confirmation
    assert "a-secret-value" not in confirmation
    assert_back(lab, hosts, keys)


@slow
@pytest.mark.parametrize("where", ["folder", "repository"])
def test_the_newest_backup_is_rolled_forward_with_authentication_on(lab, where):
    (host,) = hosts = quiet_old_cluster(lab, 1)
    cluster_id = etcd.status(host).cluster_id
    variables = {"etcd_auth_user": "root", "etcd_auth_password": "password"}
    if where == "repository":
        variables |= store.minio(*lab.add("store")).variables
        store.offer_restic(hosts)
    units.enable_authentication(host, "password")
    lab.playbook("backup", {"etcd": hosts}, vars=variables)
    host.etcdctl("--user=root:password", "put", "after-the-backup", "data")
    variables |= {"etcd_restore_survivor": "auto", "etcd_restore_confirm": cluster_id, "etcd_restore_allow_loss": True}
    crash(host)
    host.run(f"rm {disks.DB}" + (" && rm -r /var/backups/etcd" if where == "repository" else ""))
    run = lab.playbook("restore", {"etcd": hosts}, vars=variables)
    assert "comes from the backup" in run.output and "Nothing is lost" in run.output
    assert "data" in host.etcdctl("--user=root:password", "get", "after-the-backup").stdout
    assert host.etcdctl("get", "after-the-backup", check=False).returncode != 0


@slow
def test_the_only_backup_is_a_copy_of_the_database_or_is_packed(lab, tmp_path):
    (host,) = hosts = quiet_old_cluster(lab, 1)
    groups = {"etcd": hosts}
    keys = all_keys(host)
    host.etcdctl("snapshot", "save", "/root/snapshot.db")
    units.stop(host)
    (tmp_path / "db").write_bytes(host.read_bytes(disks.DB))
    (tmp_path / "snapshot.db.gz").write_bytes(gzip.compress(host.read_bytes("/root/snapshot.db")))
    with zipfile.ZipFile(tmp_path / "member.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "db", "member/snap/db")
    for name in ("db", "snapshot.db.gz", "member.zip"):
        host.run(f"systemctl stop etcd && rm -r {disks.DATA}/member /var/backups/etcd; true")
        assert "quorate.etcd.restore" in status(lab).only_error("no-cluster")["remedy"]
        variables = {"etcd_restore_from": str(tmp_path / name)}
        assert f"{len(keys)} keys" in lab.playbook("verify_backup", vars=variables).output
        variables["etcd_restore_confirm"] = "empty"
        if name != "snapshot.db.gz":
            refusal(lab, "restore", groups, "1000 under /old/small/", "etcd_restore_allow_loss=true", vars=variables)
            variables["etcd_restore_allow_loss"] = True
        lab.playbook("restore", vars=variables)
        assert all_keys(host) == keys


@slow
def test_a_damaged_copy_of_a_database_is_salvaged_as_the_refusal_says(lab, tmp_path):
    (host,) = hosts = quiet_old_cluster(lab, 1)
    keys = all_keys(host)
    wait_until(lambda: b"precious" in host.read_bytes(disks.DB), "the database's commit")
    units.stop(host)
    (tmp_path / "db").write_bytes(host.read_bytes(disks.DB))
    harm.zero_the_newest_root(tmp_path / "db")
    host.run(f"rm -r {disks.DATA}/member")
    variables = {"etcd_restore_from": str(tmp_path / "db")}
    refusal(lab, "restore", {"etcd": hosts}, "as member/snap/db, and run quorate.etcd.status", vars=variables)
    host.write(disks.DB, (tmp_path / "db").read_bytes())
    confirmation = salvage_by_status(lab, "no log names its cluster")
    assert "may be lost" in confirmation
    assert_back(lab, hosts, keys)
