"""The old clusters that other tests start from have the past that they promise."""

import json
import re

import pytest
from lab import etcd, programs, wait_until
from support import old_clusters
from support.advice import assert_healthy, assert_same_data, status
from support.breakages import tls
from support.clusters import assert_voters, boot, found, set_aside
from support.old_clusters import age, old_backups, old_cluster

pytestmark = pytest.mark.slow

DATA = "/var/lib/etcd"


@pytest.fixture(scope="class")
def hosts(lab):
    return old_cluster(lab, 3)


def ask(host, *args):
    return json.loads(host.etcdctl(*args, "--write-out=json").stdout)


def names_in(host, pattern):
    return [path.rpartition("/")[2] for path in host.run(f"ls -d {pattern}").stdout.split()]


def running_settings(host):
    """Less those that count at a member's first start alone, which the collection changes without a restart."""
    return {
        key: value
        for key, value in host.environment().items()
        if key.startswith("ETCD_") and not key.startswith("ETCD_INITIAL_CLUSTER")
    }


class TestAnOldCluster:
    def test_it_is_healthy_and_its_past_draws_no_finding(self, lab, hosts):
        assert_voters(hosts)
        assert_same_data(hosts)
        assert etcd.get(hosts[0], "precious") == "data"
        report = status(lab)
        assert_healthy(report, hosts)
        assert {finding["code"] for finding in report["findings"]} <= {"state-new", "no-backup"}

    def test_every_journal_has_an_old_crash_and_thousands_of_later_lines(self, hosts):
        for host in hosts:
            _, crash, later = host.journal(lines=100_000).rpartition("invalid database")
            assert crash
            assert len(later.splitlines()) > 2000

    def test_the_members_have_raft_snapshots_and_purged_logs(self, hosts):
        for host in hosts:
            assert names_in(host, f"{DATA}/member/snap/*.snap")
        for host in (hosts[0], hosts[2]):
            assert names_in(host, f"{DATA}/member/wal/*.wal")[0].startswith("0000000000000001-")

    def test_the_history_is_compacted(self, hosts):
        assert "has been compacted" in hosts[0].etcdctl("get", "precious", "--rev=2", check=False).stderr

    def test_it_has_many_small_keys_and_a_few_large_ones(self, hosts):
        assert ask(hosts[1], "get", "--prefix", "/old/small/", "--limit=1")["count"] == 1000
        assert {key: etcd.get(hosts[1], key) for key in old_clusters.LARGE_KEYS} == old_clusters.LARGE_KEYS
        assert all(etcd.status(host).db_size < 3_000_000 for host in hosts)

    def test_it_has_leases(self, hosts):
        for key in old_clusters.LEASED_KEYS:
            lease = ask(hosts[0], "get", key)["kvs"][0]["lease"]
            assert ask(hosts[0], "lease", "timetolive", f"{lease:x}")["ttl"] > 24 * 3600

    def test_a_watcher_is_connected(self, hosts):
        def has_seen_a_write():
            etcd.put(hosts[2], "/old/counter", "for the watcher")
            return "for the watcher" in hosts[0].journal(old_clusters.WATCHER_UNIT)

        assert wait_until(has_seen_a_write, "the watcher", interval=0.3)

    def test_the_old_backups_are_sound_and_of_the_cluster_before_the_restore(self, hosts):
        now = etcd.status(hosts[0])
        etcdutl = programs.on_host(programs.etcd() / "etcdutl")
        paths = old_backups(hosts[0])
        assert len(paths) == 3
        for path in paths:
            name = re.fullmatch(r"/var/backups/etcd/etcd-(\w+)-2024030\dT020000\.000000Z\.db", path)
            assert name[1] != now.cluster_id
            snapshot = json.loads(hosts[0].run([etcdutl, "snapshot", "status", path, "--write-out=json"]).stdout)
            assert 1 < snapshot["revision"] < now.revision
        assert etcd.get(hosts[0], "/old/last-backup") == "20240303"

    def test_data_was_set_aside_at_the_restore_and_for_the_replaced_member(self, hosts):
        at_the_restore = f"etcd.{old_clusters.ASIDE_AT_THE_RESTORE}"
        at_the_replacement = f"etcd.{old_clusters.ASIDE_AT_THE_REPLACEMENT}"
        folders = [names_in(host, f"{DATA}.aside-*") for host in hosts]
        assert folders == [[at_the_restore], [at_the_restore, at_the_replacement], [at_the_restore]]
        assert hosts[1].exists(f"/var/lib/{at_the_replacement}/member/snap/db")
        assert [set_aside(host) for host in hosts] == [[], [], []]
        assert "removed member" in hosts[2].journal(lines=1000)


def founded_by_the_collection(lab):
    hosts = boot(lab, 2)
    found(lab, hosts)
    etcd.put(hosts[0], "precious", "data")
    return hosts


@pytest.mark.parametrize("build", [founded_by_the_collection, lambda lab: tls.cluster(lab, 1)], ids=["found", "tls"])
def test_a_running_cluster_with_tls_ages_and_keeps_its_keys_and_settings(lab, build):
    hosts = build(lab)
    before = etcd.status(hosts[0]).cluster_id
    settings = [running_settings(host) for host in hosts]
    age(hosts)
    assert_voters(hosts)
    assert etcd.status(hosts[0]).cluster_id != before
    assert etcd.get(hosts[0], "precious") == "data"
    for host in hosts:
        host.run(f"openssl verify -no_check_time -CAfile {tls.PKI}/ca.crt.old {tls.PKI}/server.crt.old")
        assert host.read(f"{tls.PKI}/ca.crt.old") not in host.read(host.tls.ca)
    assert [running_settings(host) for host in hosts] == settings
    assert_healthy(status(lab), hosts)


@pytest.mark.parametrize(("shape", "version"), [("rpm", "3.3"), ("kubeadm", "3.4")])
def test_other_shapes_and_versions_age_too(lab, shape, version):
    *members, spare = old_cluster(lab, 2, 1, shape=shape, etcd=version)
    assert_voters(members)
    assert etcd.get(members[0], "/old/small/0999") == "value 999"
    assert not spare.main_pid()
