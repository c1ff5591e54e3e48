"""Undoing a deletion in the live cluster, and restoring to the revision before it."""

import pytest
from lab import etcd, store
from support.advice import status
from support.backups import result_of
from support.breakages import units
from support.clusters import assert_unharmed, assert_voters, by_hand, refusal, set_aside
from support.old_clusters import SMALL_KEYS, old_backups
from support.salvaging import all_keys
from support.undeleting import compact_all, listing
from support.watchers import quiet_old_cluster

slow = pytest.mark.slow
LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": "password"}
AS_ROOT = "--user=root:password"


@pytest.mark.runs("undelete")
def test_a_deleted_prefix_comes_back_with_the_command_that_is_printed(lab):
    (host,) = by_hand(lab, 1)
    for key in ("/app/gone-before", "/app/a", "/app/{{ 6 * 7 }}"):
        etcd.put(host, key, "a-secret-value")
    host.etcdctl("del", "/app/gone-before")
    host.etcdctl("del", "--prefix", "/app/")
    said, confirming, before = listing(lab, etcd_undelete_prefix="/app/")
    assert "2 keys would come back" in said and "/app/{{ 6 * 7 }}" in said and "a-secret-value" not in said
    assert etcd.status(host).revision == before + 1
    assert "Put back 2 keys." in confirming.run(lab).output
    assert host.etcdctl("get", "--prefix", "/app/", "--print-value-only").stdout.split() == ["a-secret-value"] * 2


@slow
def test_keys_from_after_the_backup_come_back_after_a_compaction_with_authentication_on(lab):
    first, *_ = hosts = quiet_old_cluster(lab, 3)
    lab.playbook("backup")
    report = status(lab)
    assert report["newest_backup"]["can_roll_forward"] and "logs reach back to it" in report.run.output
    etcd.put(first, "/old/small/new", "after the backup")
    wanted = {key: state[0] for key, state in all_keys(first).items()}
    first.etcdctl("del", "--prefix", "/old/small/")
    units.enable_authentication(first, "password")
    compact_all(first, AS_ROOT)

    said, confirming, _ = listing(lab, etcd_undelete_prefix="/old/small/,/unused/", **LOGIN)
    assert f"{len(SMALL_KEYS) + 1} keys would come back" in said
    result, _ = result_of(lab, "undelete", hosts, **confirming.variables, **LOGIN)
    assert result["undeleted"]["written"] == len(SMALL_KEYS) + 1
    assert lab.playbook("undelete", vars={**confirming.variables, **LOGIN}).changed == 0
    first.etcdctl(AS_ROOT, "auth", "disable")
    first.etcdctl("del", "elsewhere")
    assert {key: state[0] for key, state in all_keys(hosts[-1]).items()} == wanted


@slow
def test_status_says_that_the_logs_reach_back_only_where_no_gap_can_hide(lab):
    """A member that joins an old cluster begins with a snapshot."""
    first, *_ = hosts = quiet_old_cluster(lab, 1, 2)
    elsewhere = {"etcd_backup_dir": "/srv/backups"}
    lab.playbook("backup", {"etcd": [first]})
    first.etcdctl("put", "later", "write")
    units.restart(first)
    lab.playbook("cluster", {"etcd": hosts})
    report = status(lab)
    assert report["newest_backup"]["can_roll_forward"] is None and "take a backup" in report.run.output
    lab.playbook("backup", vars=elsewhere)
    assert status(lab, **elsewhere)["newest_backup"]["can_roll_forward"] is True

    lab.playbook("replace", vars={"etcd_replace": first.name, "etcd_replace_force": True})
    report = status(lab)
    assert report["newest_backup"]["can_roll_forward"] is False and "logs do not reach back" in report.run.output
    lab.playbook("backup")
    assert status(lab)["newest_backup"]["can_roll_forward"] is True


@slow
def test_the_backup_is_in_a_repository_and_only_other_members_logs_reach_back_to_it(lab):
    first, second, _ = hosts = quiet_old_cluster(lab, 3)
    groups = {"etcd": hosts}
    bucket = store.minio(*lab.add("store"))
    store.offer_restic(hosts)
    lab.playbook("backup", groups, vars=bucket.variables)
    etcd.put(second, "/app/a", "after the backup")
    second.etcdctl("del", "/app/a")
    compact_all(second)
    for host in hosts:
        host.run("rm -rf /var/backups/etcd")
    # The new member begins with a snapshot, and so its log has none of this.
    lab.playbook("replace", groups, vars={"etcd_replace": first.name, "etcd_replace_force": True})
    with lab.witness(hosts) as witness:
        said, confirming, _ = listing(lab, groups, etcd_undelete_prefix="/app/", **bucket.variables)
        lab.playbook("undelete", groups, vars={**confirming.variables, **bucket.variables})
    assert_unharmed(witness, 1)
    assert "Fetch a copy of the log" in said and etcd.get(first, "/app/a") == "after the backup"


@slow
def test_bad_input_is_refused_and_writes_nothing(lab):
    (host,) = hosts = by_hand(lab, 1)
    groups = {"etcd": hosts}
    host.etcdctl("del", "precious")
    refusal(lab, "undelete", groups, "Name the keys in one way")
    refusal(lab, "undelete", groups, "etcd_undelete_confirm", vars={"etcd_undelete_confirm": "yes"})
    for words, variables in (
        ("No deleted key was found", {"etcd_undelete_prefix": "/misspelt"}),
        (
            "No deletion that was found has the value",
            {"etcd_undelete_prefix": "p", "etcd_undelete_confirm": "3-3-0123abcd"},
        ),
        ("No API server of this cluster", {"etcd_undelete_namespace": "shop", "etcd_undelete_confirm": "3-3-0123abcd"}),
    ):
        run = lab.playbook("undelete", groups, vars=variables, check=False)
        assert run.rc != 0 and words in run.output, run.output
    lab.playbook("undelete", groups, vars={"etcd_undelete_prefix": "p"}, args=["--check"])
    assert etcd.get(host, "precious") is None


@slow
def test_a_restore_goes_to_the_revision_before_a_deletion_with_its_leases_and_users(lab):
    first, *_ = hosts = quiet_old_cluster(lab, 3)
    cluster_id = etcd.status(first).cluster_id
    lab.playbook("backup")
    lease = first.etcdctl("lease", "grant", "3000").stdout.split()[1]
    first.etcdctl("put", "/old/small/leased", "data", f"--lease={lease}")
    keys = all_keys(first)
    units.enable_authentication(first, "password")
    first.etcdctl(AS_ROOT, "put", "last", "before the mistake")
    first.etcdctl(AS_ROOT, "del", "--prefix", "/old/")
    first.etcdctl(AS_ROOT, "user", "add", "later:password")
    compact_all(first, AS_ROOT)
    lab.playbook("backup", vars=LOGIN)
    _, _, before = listing(lab, etcd_undelete_prefix="/old/", **LOGIN)
    variables = {"etcd_restore_backup": "latest", "etcd_restore_revision": before, **LOGIN}

    def refused(**more):
        run = lab.playbook("restore", vars={**variables, **more}, check=False)
        assert run.rc != 0 and not set_aside(first), run.output
        return run.output

    assert f"logs end at the revision {before + 2}" in refused(
        etcd_restore_revision=before + 9, etcd_restore_confirm=cluster_id
    )
    assert "No reachable host has a log of" in refused(etcd_restore_backup=old_backups(first)[-1])
    assert f"to {before}. It has {len(keys) + 1} keys" in refused()
    variables["etcd_restore_confirm"] = cluster_id
    lab.playbook("restore", vars=variables)
    assert lab.playbook("restore", vars=variables).changed == 0
    assert first.etcdctl(AS_ROOT, "user", "list").stdout.split() == ["root"]
    first.etcdctl(AS_ROOT, "auth", "disable")
    assert_voters(hosts)
    assert etcd.get(hosts[-1], "last") == "before the mistake"
    first.etcdctl("del", "last")
    assert all_keys(hosts[-1]) == keys and lease in first.etcdctl("lease", "list").stdout


@slow
def test_a_snapshot_file_is_rolled_forward_to_the_last_write(lab, tmp_path):
    first, *_ = hosts = quiet_old_cluster(lab, 3)
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    variables = {"etcd_restore_from": str(next(tmp_path.iterdir())), "etcd_restore_revision": "Latest"}
    with lab.witness(hosts) as witness:
        lab.playbook("restore", vars={**variables, "etcd_restore_confirm": etcd.status(first).cluster_id})
    # The witness also counts the restored cluster, which has another ID, as a foreign one.
    assert witness.result.acknowledged and witness.result.missing == []
    assert_voters(hosts)
