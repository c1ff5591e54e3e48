"""Finding a backup by `latest` or by its name, proving it, and restoring it."""

import pytest
from lab import etcd, store
from support.backups import FOLDER, SELDOM, change_one_byte, fire, has_timer, in_folder, result_of, with_store
from support.clusters import PLAIN, assert_voters, by_hand, found, refusal
from support.pages import blocks, reader_of
from support.watchers import assert_watcher_is_told, quiet_old_cluster

LATEST = {"etcd_restore_backup": "latest"}


def test_the_drill_fails_on_one_changed_byte_and_cleans_up(lab, tmp_path):
    (host,) = by_hand(lab, 1)
    groups = {"etcd": [host]}
    refusal(lab, "verify_backup", groups, "There is no backup in the backup folders of etcd1", vars=LATEST)
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    assert host.run(f"stat -c %a:%U:%h {FOLDER}/*.db").stdout == "600:root:1\n"
    (fetched,), before = tmp_path.iterdir(), (host.fingerprint(), host.main_pid(), in_folder(host))
    for source in (LATEST, {"etcd_restore_from": str(fetched)}):
        result, run = result_of(lab, "verify_backup", [host], **source)
        assert (result["verified_backup"]["keys"], run.changed) == (1, 0)

    for path, source in ((host.outside(FOLDER) / fetched.name, LATEST), (fetched, {"etcd_restore_from": str(fetched)})):
        change_one_byte(path)
        refusal(lab, "verify_backup", groups, "does not match its checksum", vars=source)
    host.run(f"truncate --size=-1000 {FOLDER}/{fetched.name}")
    refusal(lab, "verify_backup", groups, "truncated", vars=LATEST)
    refusal(lab, "verify_backup", groups, "it is truncated", vars={"etcd_restore_backup": fetched.name})
    assert (host.fingerprint(), host.main_pid(), in_folder(host)) == before


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.3", "3.4"])
def test_the_drill_on_older_versions(lab, version):
    hosts = by_hand(lab, 1, shape="rpm", etcd=version)
    lab.playbook("backup")
    assert result_of(lab, "verify_backup", hosts, **LATEST)[0]["verified_backup"]["keys"] == 1


@pytest.mark.slow
@pytest.mark.long
def test_a_backup_is_restored_where_it_lies_and_the_schedule_goes_on(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 3)
    hosts[0].run("mount -t tmpfs -o size=1g another-disk /srv")
    lab.playbook(
        "backup",
        vars={"etcd_backup_schedule": SELDOM, "etcd_backup_dir": "/srv/etcd", "etcd_backup_fetch": str(tmp_path)},
    )
    (older,) = in_folder(hosts[0], "/srv/etcd")
    assert (tmp_path / older).read_bytes() == hosts[0].read_bytes(f"/srv/etcd/{older}")
    hosts[0].run("systemctl stop etcd")
    etcd.wait_healthy(*hosts[1:])
    etcd.put(hosts[1], "second", "kept")
    fire(*hosts[1:])
    etcd.put(hosts[1], "third", "lost")

    restore = {**LATEST, "etcd_restore_confirm": etcd.status(hosts[1]).cluster_id}
    revision = etcd.status(hosts[1]).revision
    assert "Verify and unpack the snapshot on etcd2" in lab.playbook("restore", vars=restore).output
    assert_voters(hosts)
    assert (etcd.get(hosts[0], "second"), etcd.get(hosts[0], "third")) == ("kept", None)
    assert_watcher_is_told(hosts[0], revision)
    assert all(map(has_timer, hosts))
    assert fire(*hosts) == []
    assert lab.playbook("restore", vars=restore).changed == 0

    named = {"etcd_restore_backup": f"/srv/etcd/{older}", "etcd_restore_confirm": etcd.status(hosts[1]).cluster_id}
    revision = etcd.status(hosts[1]).revision
    lab.playbook("restore", vars=named)
    assert_watcher_is_told(hosts[0], revision)
    assert (etcd.get(hosts[2], "precious"), etcd.get(hosts[2], "second")) == ("data", None)


@pytest.mark.slow
def test_two_clusters_share_a_repository(lab):
    (one, other, empty), bucket = with_store(lab, 1, spares=2)
    found(lab, [other], PLAIN)
    ids = [etcd.status(host).cluster_id for host in (one, other)]
    for host, keep in ((one, 2), (one, 2), (other, 1), (other, 1), (one, 2)):
        lab.playbook("backup", {"etcd": [host]}, vars={**bucket.variables, "etcd_backup_keep": keep})
    names = bucket.names()
    assert [name.split("-")[1] for name in names] == [ids[0], ids[1], ids[0]]

    def verified(host, wanted):
        result, _ = result_of(lab, "verify_backup", [host], **bucket.variables, etcd_restore_backup=wanted)
        return result["verified_backup"]["name"]

    for job in ("verify_backup", "restore"):
        run = lab.playbook(job, {"etcd": [empty]}, vars={**bucket.variables, **LATEST}, check=False)
        assert run.rc != 0
        assert all(text in run.output for text in ("`latest` is ambiguous", names[1], names[2])), run.output
    assert [verified(other, "latest"), verified(empty, ids[0]), verified(empty, names[0])] == [*names[1:], names[0]]
    wrong = {**bucket.variables, **LATEST, "etcd_backup_password": "wrong"}
    refusal(lab, "restore", {"etcd": [empty]}, "does not open with this password", vars=wrong)


@pytest.mark.slow
def test_a_damaged_repository_fails_the_drill_and_stops_a_restore_early(lab):
    (host,) = quiet_old_cluster(lab, 1)
    store.offer_restic([host])
    local = {"etcd_backup_repository": "/srv/restic", "etcd_backup_password": "{ secret }"}
    lab.playbook("backup", vars=local)
    for pack in host.outside("/srv/restic/data").glob("*/*"):
        change_one_byte(pack, 100)
    before = in_folder(host)
    variables = {**local, **LATEST, "etcd_restore_confirm": etcd.status(host).cluster_id}
    refusal(lab, "verify_backup", {"etcd": [host]}, "is damaged", vars=variables)
    assert in_folder(host) == before
    pid = host.main_pid()
    assert "is damaged" in lab.playbook("restore", vars=variables, check=False).output
    assert (host.main_pid(), etcd.get(host, "precious")) == (pid, "data")


@pytest.mark.slow
def test_the_page_leads_from_no_backups_to_a_passed_drill(lab, tmp_path):
    page = "docs/how-to/off-site-backups.md"
    (*hosts, spare), bucket = with_store(lab, 3, spares=1)
    (inventory,) = blocks("README.md", "ini")
    for number, host in enumerate(hosts, 11):
        inventory = inventory.replace(f"192.0.2.{number}", host.address)
    (variables,), (elsewhere,) = blocks(page, "yaml"), blocks(page, "ini")
    variables = variables.replace("s3:https://s3.example.com/etcd", bucket.location)
    for placeholder, value in zip(("KEY_ID_HERE", "SECRET_KEY_HERE"), bucket.environment.values(), strict=True):
        variables = variables.replace(placeholder, value)
    files = {"inventory.ini": inventory, "spare.ini": elsewhere.replace("192.0.2.21", spare.address)}
    for name, text in {**files, "backup.yml": variables.replace("PASSWORD_HERE", bucket.password)}.items():
        assert "192.0.2." not in text
        assert "example.com" not in text
        (tmp_path / name).write_text(text)
    (tmp_path / "vault-password").write_text("for the vault")
    follow = reader_of(lab, tmp_path, ANSIBLE_VAULT_PASSWORD_FILE=str(tmp_path / "vault-password"))
    for script in blocks(page, "sh"):
        follow(script)
    assert len(bucket.names()) == 1
    assert etcd.get(spare, "precious", tls=hosts[0].tls) == "data"
    assert not any(map(has_timer, hosts))


@pytest.mark.slow
def test_a_repository_in_a_folder_is_read_by_the_host_that_has_it(lab):
    hosts = quiet_old_cluster(lab, 3)
    store.offer_restic(hosts)
    local = {"etcd_backup_repository": "/srv/repo", "etcd_backup_password": "secret"}
    lab.playbook("backup", {"etcd": hosts[::-1]}, vars=local)
    assert [host.exists("/srv/repo") for host in hosts] == [False, False, True]
    assert result_of(lab, "verify_backup", hosts, **local, **LATEST)[0]["verified_backup"]["host"] == "etcd3"

    revision = etcd.status(hosts[0]).revision
    lab.playbook("restore", vars={**local, **LATEST, "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id})
    assert etcd.get(hosts[0], "precious") == "data"
    assert_watcher_is_told(hosts[0], revision)
