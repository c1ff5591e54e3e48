"""Backups of a cluster whose data was lost or put back, and which backups a run may delete."""

import re

import pytest
from lab import etcd, handbuilt, store
from support.advice import commands_in, run_fix, status
from support.backups import FOLDER, SELDOM, fire, in_folder, with_store
from support.breakages import disks, hands, units
from support.clusters import PLAIN, boot, found, refusal
from support.gateway import Gateway
from support.old_clusters import old_backups, old_cluster
from support.watchers import quiet_old_cluster

slow = pytest.mark.slow
LATEST = {"etcd_restore_backup": "latest"}
LOCAL_REPOSITORY = {"etcd_backup_repository": "/srv/restic", "etcd_backup_password": "secret"}


def start_empty(host):
    """The disk is lost, and etcd starts again under the same cluster ID."""
    cluster_id = etcd.status(host).cluster_id
    units.stop(host)
    host.run(f"rm -r {disks.DATA}/member && systemctl start etcd")
    assert (etcd.status(host).cluster_id, etcd.get(host, "precious")) == (cluster_id, None)


def outgrow(host, revision):
    """Pass this revision, and leave no trace of the way there."""
    gateway = Gateway(host)
    while (now := gateway.put({"counter": "again"})) < revision + 50:
        pass
    gateway.call("kv/compaction", revision=now, physical=True)
    gateway.close()


def lone_member(lab):
    """Its file says `new`, as that of a cluster which nobody has adopted does."""
    (host,) = boot(lab, 1)
    handbuilt.cluster([host])
    etcd.put(host, "counter", "first")
    etcd.put(host, "precious", "data")
    return host


@pytest.mark.slow
@pytest.mark.supplied
def test_a_wiped_cluster_keeps_its_earlier_backups_and_status_leads_back_to_them(lab):
    host = lone_member(lab)
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 2})
    assert fire(host) == []
    good, revision = in_folder(host), etcd.status(host).revision

    start_empty(host)
    outgrow(host, revision)
    for _ in range(3):
        assert fire(host) == []
    assert (in_folder(host)[:2], len(in_folder(host))) == (good, 4)
    finding = status(lab).only_error("history-reset")
    assert (good[-1] in finding["cause"], finding["fix"]) == (True, None)
    confirm = {"etcd_restore_confirm": etcd.status(host).cluster_id}
    refusal(lab, "restore", {"etcd": [host]}, "2 histories", good[-1], in_folder(host)[-1], vars=LATEST | confirm)

    commands_in(finding)[0].run(lab)
    assert etcd.get(host, "precious") == "data"
    assert fire(host) == []
    assert status(lab)["findings"] == []
    assert set(good) <= set(in_folder(host))


@slow
def test_a_reset_is_seen_before_the_next_backup_and_can_be_accepted(lab):
    host = lone_member(lab)
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1})
    (good,), revision = in_folder(host), etcd.status(host).revision
    start_empty(host)
    outgrow(host, revision)

    finding = status(lab).only_error("history-reset")
    refusal(lab, "cluster", {"etcd": [host]}, f"Give {good}", vars={"etcd_accept_history_reset": "true"})
    accept = commands_in(finding)[1]
    accept.run(lab)
    assert accept.run(lab).changed == 0
    for _ in range(2):
        assert fire(host) == []
    first, newest = in_folder(host)
    assert (first, status(lab).errors) == (good, [])
    refusal(lab, "restore", {"etcd": [host]}, f"The backup {newest} is of", vars=LATEST)

    # What was accepted once does not cover the next loss.
    units.set_to(host, "ETCD_INITIAL_CLUSTER_STATE", "new")
    start_empty(host)
    assert newest in status(lab, etcd_accept_history_reset=good).only_error("history-reset")["cause"]


@slow
def test_the_repository_keeps_an_earlier_history_when_the_folder_is_lost_too(lab):
    host = lone_member(lab)
    bucket = store.minio(*lab.add("store"))
    store.offer_restic([host])
    groups = {"etcd": [host]}
    lab.playbook("backup", groups, vars={**bucket.variables, "etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1})
    (good,), revision = bucket.names(), etcd.status(host).revision

    start_empty(host)
    host.run(f"rm -r {FOLDER}")
    outgrow(host, revision)
    for _ in range(2):
        assert fire(host) == []
    assert bucket.names() == [good, *in_folder(host)]
    refusal(lab, "restore", groups, "2 histories", good, vars=LATEST)
    refusal(lab, "verify_backup", groups, "2 histories", good, vars=LATEST | bucket.variables)

    # The command has no variable of the repository, whose passwords the schedule has.
    commands_in(status(lab, groups).only_error("history-reset"))[0].run(lab)
    assert etcd.get(host, "precious") == "data"


@slow
def test_a_wiped_package_on_localhost_comes_back_and_stays_on_localhost(lab):
    (host,) = boot(lab, 1)
    host.run("apt-get install --yes etcd-server etcd-client")
    host.run("etcdctl put precious data")
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1})
    host.run("systemctl stop etcd && rm -r /var/lib/etcd/default && systemctl start etcd")
    assert fire(host) == []

    report = status(lab)
    assert report.error_codes[0] == "history-reset"
    commands_in(report.errors[0])[0].run(lab)
    assert host.run("etcdctl get precious --print-value-only").stdout == "data\n"
    assert host.etcdctl("--command-timeout=1s", "get", "precious", check=False).returncode != 0


@slow
def test_an_old_cluster_is_no_reset_whichever_member_took_its_backups(lab):
    hosts = quiet_old_cluster(lab, 3)
    (finding,) = [one for one in status(lab, with_all=True)["findings"] if one["code"] == "no-backup"]
    run_fix(lab, finding)
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 2})
    units.stop(hosts[0])
    etcd.wait_healthy(*hosts[1:])
    outgrow(hosts[1], etcd.status(hosts[1]).revision)
    assert fire(*hosts[1:]) == []
    lab.playbook("replace", vars={"etcd_replace": "etcd1"})
    assert fire(*hosts) == []

    assert status(lab).errors == []
    assert (len(old_backups(hosts[0])), len(in_folder(hosts[0]))) == (3, 2)
    refusal(lab, "restore", {"etcd": hosts}, f"The backup {in_folder(hosts[0])[-1]} is of", vars=LATEST)


@slow
def test_nothing_is_pruned_without_a_number_and_the_plan_lists_what_goes(lab):
    (host,) = quiet_old_cluster(lab, 1, etcd="3.4")
    store.offer_restic([host])
    groups = {"etcd": [host]}
    for _ in range(2):
        lab.playbook("backup", vars=LOCAL_REPOSITORY)
    first = in_folder(host)[0]
    for day in range(1, 9):
        name = re.sub(r"-\d{8}T", f"-2025010{day}T", first)
        host.run(f"cp {FOLDER}/{first} {FOLDER}/{name}")
    before = in_folder(host)

    lab.playbook("backup")
    host.offer("3.5")
    lab.playbook("upgrade", vars={"etcd_version": "3.5", "etcd_allow_downtime": True, "etcd_backup_keep": 1})
    kept = in_folder(host)
    assert (kept[:10], len(kept)) == (before, 12)
    refusal(lab, "cluster", groups, "12 backups", "etcd_backup_keep", vars={"etcd_backup_schedule": "daily"})

    variables = {**LOCAL_REPOSITORY, "etcd_backup_keep": 2}
    plan = lab.playbook("backup", vars=variables, args=["--check"]).output
    from_folder, from_repository = plan.split("Then delete these from ")[1:]
    assert set(re.findall(r"etcd-\S+\.db", from_folder)) == set(kept[:-1])
    assert re.findall(r"(?m)^ +(etcd-\S+\.db)$", from_repository) == [first]
    assert in_folder(host) == kept

    lab.playbook("backup", vars=variables)
    assert (in_folder(host)[0], len(in_folder(host)), len(old_backups(host))) == (kept[-1], 2, 3)
    assert first not in host.run("RESTIC_PASSWORD=secret restic --repo /srv/restic snapshots --json").stdout


@slow
def test_a_new_schedule_counts_the_backups_that_only_the_repository_has(lab):
    (host,), bucket = with_store(lab, 1, variables=PLAIN)
    groups = {"etcd": [host]}
    schedule = {**bucket.variables, "etcd_backup_schedule": SELDOM}
    lab.playbook("backup", groups, vars={**schedule, "etcd_backup_keep": 30})
    for _ in range(7):
        assert fire(host) == []
    lab.playbook("cluster", groups, vars={"etcd_backup_schedule": "none"})
    host.run(f"rm -r {FOLDER}")
    before = bucket.names()

    for job in ("cluster", "backup"):
        refusal(lab, job, groups, f"8 backups of this cluster in {bucket.location}", "etcd_backup_keep", vars=schedule)
    lab.playbook("cluster", groups, vars={**schedule, "etcd_backup_keep": 9})
    assert fire(host) == []
    assert bucket.names()[:-1] == before


@slow
def test_one_run_creates_a_cluster_its_schedule_and_its_repository(lab):
    (host,) = boot(lab, 1)
    bucket = store.minio(*lab.add("store"))
    store.offer_restic([host])
    schedule = {**bucket.variables, "etcd_backup_schedule": SELDOM}
    found(lab, [host], schedule)
    assert fire(host) == []
    assert (len(bucket.names()), bucket.names()) == (1, in_folder(host))
    assert lab.playbook("cluster", {"etcd": [host]}, vars=schedule).changed == 0


@slow
def test_restore_with_no_source_lists_the_backups(lab, tmp_path):
    hosts = old_cluster(lab, 1)
    fetched = hands.back_up(lab, tmp_path)
    keys = len(hosts[0].etcdctl("get", "--prefix", "", "--keys-only").stdout.split())
    output = refusal(lab, "restore", {"etcd": hosts}, "Name one source").output
    assert f"{fetched.name}: 0 minutes old, revision {etcd.status(hosts[0]).revision}, {keys} keys, on etcd1" in output
    for revision, path in enumerate(old_backups(hosts[0]), 2):
        assert re.search(rf"{path.rpartition('/')[2]}: \d+ days old, revision {revision}, 1 key, on etcd1", output)
