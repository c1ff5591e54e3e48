"""The downgrade from the etcd that QUORATE_ETCD names, to the newest release of the minor before it."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import whole_release
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor
from lab import etcd, programs, wait_until
from support.advice import assert_same_data, commands_in, status
from support.clusters import assert_unharmed, assert_voters, boot, by_hand, found, refusal
from support.upgrades import archive_of, versions

pytestmark = [pytest.mark.slow, pytest.mark.supplied]
NEW = programs.DEFAULT
OLDER_MINOR = f"3.{minor(NEW)[1] - 1}"
OLD = programs.release(whole_release(OLDER_MINOR))
ALLOWED = {"etcd_allow_downgrade": True}
GATES = {"ETCD_FEATURE_GATES": "InitialCorruptCheck=true,CompactHashCheck=true"}
FUSSY = "/etc/systemd/system/etcd.service.d/fussy.conf"


def assert_all_run(lab, hosts, version):
    assert versions(hosts) == [programs.etcd_version(version)] * len(hosts)
    assert_voters(hosts)
    assert_same_data(hosts)
    assert etcd.get(hosts[-1], "precious") == "data"
    for host in hosts:
        settings = host.environment()
        if minor(version) == (3, 5):
            assert settings["ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"] == "true"
            assert settings["ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED"] == "true"
            assert "ETCD_FEATURE_GATES" not in settings
        else:
            assert GATES.items() <= settings.items()
    assert findings_of(lab, hosts) == []


def findings_of(lab, hosts, **variables):
    """Every hand-built member has the state `new`."""
    return [one for one in status(lab, {"etcd": hosts}, **variables)["findings"] if one["code"] != "state-new"]


def refuse_the_older_etcd(host):
    check = f"ExecStartPre=/bin/sh -c 'etcd --version | grep {programs.etcd_version(NEW)}'"
    host.write(FUSSY, f"[Service]\n{check}\n")
    host.run("systemctl daemon-reload")


def take_any_etcd(hosts):
    for host in hosts:
        host.run(f"rm -f {FUSSY} && systemctl daemon-reload")


def downgrade_finding(lab, hosts, **variables):
    findings = findings_of(lab, hosts, **variables)
    assert [finding["code"] for finding in findings] == ["downgrade-unfinished"], json.dumps(findings)
    return findings[0]


def test_by_package_and_a_member_joins_at_once(lab):
    *hosts, spare = boot(lab, 4)
    lab.handbuilt.cluster(hosts, "debian", settings=GATES)
    etcd.put(hosts[0], "precious", "data")
    for host in (*hosts, spare):
        host.offer(OLD)
    with lab.witness(hosts) as witness:
        lab.playbook("upgrade", {"etcd": hosts}, vars={"etcd_version": OLDER_MINOR, **ALLOWED})
    assert_unharmed(witness, pause=1)
    assert_all_run(lab, hosts, OLD)
    lab.playbook("cluster", {"etcd": [*hosts, spare]})
    assert_voters([*hosts, spare])


@pytest.mark.parametrize("transport", ["gateway", "etcdctl"])
def test_by_archive_with_tls_and_up_again(lab, transport):
    hosts = boot(lab, 3, etcd=None)
    found(lab, hosts, archive_of(NEW))
    etcd.put(hosts[0], "precious", "data")
    for version in (OLD, NEW):
        with lab.witness(hosts, tls=hosts[0].tls.read_from(hosts[0])) as witness:
            lab.playbook("upgrade", vars={**archive_of(version), **ALLOWED, "etcd_transport": transport})
        assert_unharmed(witness, pause=1)
        assert_all_run(lab, hosts, version)


def test_a_first_member_that_fails_goes_back_and_the_downgrade_goes_on_as_status_says(lab):
    *hosts, spare = by_hand(lab, 3, 1, settings=GATES)
    for host in hosts:
        host.offer(OLD)
        refuse_the_older_etcd(host)
    run = lab.playbook("upgrade", {"etcd": hosts}, vars={"etcd_version": OLDER_MINOR, **ALLOWED}, check=False)
    assert "rolled back, and the member is healthy again" in run.output, run.output
    assert versions(hosts) == [programs.etcd_version(NEW)] * 3
    refusal(lab, "cluster", {"etcd": [*hosts, spare]}, "No member can join until it has ended")
    take_any_etcd(hosts)
    go_on, _ = commands_in(downgrade_finding(lab, hosts))
    go_on.run(lab)
    assert_all_run(lab, hosts, OLD)


@pytest.mark.parametrize("transport", ["gateway", "etcdctl"])
def test_a_downgrade_that_was_enabled_by_hand_can_be_cancelled(lab, transport):
    (host,) = hosts = by_hand(lab, 1, settings=GATES)
    host.etcdctl("downgrade", "enable", OLDER_MINOR)
    wait_until(lambda: storage_version(host) == minor(OLD), "the older format")
    _, cancel = commands_in(downgrade_finding(lab, hosts, etcd_transport=transport))
    cancel.run(lab)
    wait_until(lambda: storage_version(host) == minor(NEW), "the newer format")


def test_a_downgrade_that_stopped_at_the_last_member_is_cancelled_with_no_archive_at_hand(lab):
    hosts = boot(lab, 3, etcd=None)
    found(lab, hosts, {**archive_of(NEW), "etcd_tls": "disabled"})
    etcd.put(hosts[0], "precious", "data")
    last = etcd.leader(hosts)
    refuse_the_older_etcd(last)
    with lab.witness(hosts) as witness:
        assert lab.playbook("upgrade", vars={**archive_of(OLD), **ALLOWED}, check=False).rc
        assert versions(hosts) == [programs.etcd_version(NEW if host is last else OLD) for host in hosts]
        _, cancel = commands_in(downgrade_finding(lab, hosts))
        cancel.run(lab)
    assert_unharmed(witness, pause=1)
    assert_all_run(lab, hosts, NEW)
    wait_until(lambda: storage_version(hosts[0]) == minor(NEW), "the newer format")


def storage_version(host):
    reply = json.loads(host.etcdctl("endpoint", "status", "--write-out=json").stdout)
    return minor(reply[0]["Status"]["storageVersion"])


def test_a_killed_run_goes_on(lab):
    hosts = by_hand(lab, 3, settings=GATES)
    variables = {**archive_of(OLD), **ALLOWED}
    with lab.witness(hosts) as witness:
        run = lab.start_playbook("upgrade", vars={**variables, "etcd_lock_ttl": 10})
        wait_until(lambda: any(host.exists("/usr/local/bin/etcd") for host in hosts), "the first swap", 120)
        run.kill()
        lab.playbook("upgrade", vars=variables)
    assert_unharmed(witness, pause=1)
    assert_all_run(lab, hosts, OLD)


def test_a_backup_from_the_middle_of_a_downgrade_can_be_restored(lab, tmp_path):
    hosts = by_hand(lab, 3, settings=GATES)
    hosts[0].etcdctl("downgrade", "enable", OLDER_MINOR)
    wait_until(lambda: storage_version(hosts[0]) == minor(OLD), "the older format")
    hosts[0].etcdctl("snapshot", "save", "/root/middle.db")
    snapshot = tmp_path / "middle.db"
    snapshot.write_bytes(hosts[0].read_bytes("/root/middle.db"))
    confirm = etcd.status(hosts[0]).cluster_id
    lab.playbook("restore", vars={"etcd_restore_from": str(snapshot), "etcd_restore_confirm": confirm})
    assert_all_run(lab, hosts, NEW)
