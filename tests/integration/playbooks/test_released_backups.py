"""The checkout takes over a release's backup schedule, and restores from its repository."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.transfer.host_code import timer_program
from lab import Tls, etcd, store
from support.advice import status
from support.backups import SCHEDULE_FOLDER, SELDOM, fire, has_timer, result_of
from support.clusters import assert_voters, by_hand, use_own_tls
from support.releases import Release, versions

pytestmark = pytest.mark.slow
FOLDER = "/srv/snapshots"
EXPORTED = ("ca.crt", "client.crt", "client.key")


@pytest.fixture(params=versions(since="1.1.0"))
def release(request, lab, tmp_path):
    return Release(lab, request.param, tmp_path / "release")


def stored(host):
    """Each value in the files of the schedule that hold its settings and passwords, by file and key."""
    values = {}
    for name in ("schedule", "member", "credentials"):
        content = json.loads(host.read(f"{SCHEDULE_FOLDER}/{name}.json"))
        values.update({(name, key): value for key, value in content.items() if key not in ("format", "serial")})
    return values


def test_a_schedule_goes_on_with_its_settings_and_passwords(lab, release):
    (host,) = by_hand(lab, 1)
    groups = {"etcd": [host]}
    bucket = store.minio(*lab.add("store"))
    store.offer_restic([host])
    for command in ("user add root:Swordfish-1", "user grant-role root root", "auth enable"):
        host.etcdctl(*command.split())
    login = {"etcd_auth_user": "root", "etcd_auth_password": "Swordfish-1"}
    schedule = {"etcd_backup_schedule": SELDOM, "etcd_backup_dir": FOLDER, "etcd_backup_keep": 9}
    release.playbook("backup", groups, vars={**login, **bucket.variables, **schedule})
    assert fire(host) == []
    earlier = bucket.names()
    assert len(earlier) == 2
    settings = stored(host)

    report = status(lab, groups, **login)
    assert report.errors == []
    expected = {"calendar": SELDOM, "folder": FOLDER, "keep": 9, "repository": bucket.location}
    assert report["backup_schedule"].items() >= expected.items()
    assert (report["newest_backup"]["name"], report["newest_backup"]["repository"]) == (earlier[-1], bucket.location)

    # The run is told neither the repository nor its passwords, and the timer is not told etcd's.
    lab.playbook("backup", groups, vars=login)
    assert host.read_bytes(f"{SCHEDULE_FOLDER}/backup.pyz") == timer_program()
    assert stored(host).items() >= settings.items()
    assert has_timer(host)
    assert fire(host) == []
    names = bucket.names()
    assert (len(names), names[:2]) == (4, earlier)
    assert all(host.exists(f"{FOLDER}/{name}") for name in names)
    codes = {finding["code"] for finding in status(lab, groups, **login)["findings"]}
    assert not codes & {"backup-stale", "no-backup", "history-reset"}


def test_a_backup_in_a_repository_is_listed_drilled_and_restored_with_its_ca(lab, release, tmp_path):
    old, new, keeper = lab.hosts("old", "new", "store")
    bucket = store.minio(keeper)
    store.offer_restic([old, new])
    release.playbook("cluster", {"etcd": [old]}, vars={"etcd_bootstrap_size": 1})
    use_own_tls([old])
    release.playbook("export", {"etcd": [old]}, vars={"etcd_export_dir": str(tmp_path / "export")})
    etcd.put(old, "precious", "data")
    release.playbook("backup", {"etcd": [old]}, vars=bucket.variables)
    (name,) = bucket.names()
    before = etcd.status(old)
    authority = {path: old.read(path) for path in ("/etc/etcd/pki/ca.crt", "/etc/etcd/pki/ca.key")}
    old.destroy()

    unknown = {**bucket.variables, "etcd_restore_backup": "etcd-unknown"}
    listing = lab.playbook("verify_backup", {"etcd": [new]}, vars=unknown, check=False)
    assert listing.rc != 0
    assert name in listing.output, listing.output

    latest = {**bucket.variables, "etcd_restore_backup": "latest"}
    result, _ = result_of(lab, "verify_backup", [new], **latest)
    facts = {"name": name, "cluster_id": before.cluster_id, "revision": before.revision, "keys": 1, "has_ca_key": True}
    assert result["verified_backup"].items() >= facts.items()

    lab.playbook("restore", {"etcd": [new]}, vars={**latest, "etcd_restore_confirm": "empty"})
    use_own_tls([new])
    assert_voters([new])
    assert {path: new.read(path) for path in authority} == authority
    for file in EXPORTED:
        new.write(f"/root/{file}", (tmp_path / "export" / file).read_text(), mode=0o600)
    assert etcd.get(new, "precious", tls=Tls(*(f"/root/{file}" for file in EXPORTED))) == "data"
