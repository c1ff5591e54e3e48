"""From a member's /metrics page to the warning `slow-disk`."""

import re

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.metrics import Metrics
from ansible_collections.quorate.etcd.plugins.module_utils._member.service.disk_times import disk_times_in
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Data, Node
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.rules import disks
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from lab.checkout import ROOT

WAL, COMMIT = "etcd_disk_wal_fsync_duration_seconds", "etcd_disk_backend_commit_duration_seconds"
BOUNDS = [2**power for power in range(14)]
NOW = 1_800_000_000
FAST = {1: 1000}


def lines(name, samples):
    """`samples` says how many took each number of milliseconds. Go writes a million as 1e+06."""
    total = sum(samples.values())
    within = {f"{bound / 1000:g}": sum(n for time, n in samples.items() if time <= bound) for bound in BOUNDS}
    buckets = [f'{name}_bucket{{le="{bound}"}} {count:g}' for bound, count in {**within, "+Inf": total}.items()]
    return [f"# TYPE {name} histogram", *buckets, f"{name}_sum 1.5", f"{name}_count {total:g}"]


def page(wal=FAST, commit=FAST, more=()):
    return Metrics("\n".join([*lines(COMMIT, commit), *lines(WAL, wal), *more, ""]))


def warnings(metrics, wal_path=""):
    node = Node(data=Data("/var/lib/etcd", wal_path), disk_times=disk_times_in(metrics, "a1", NOW))
    return list(disks.of_disk(Host("etcd1", node=node)))


@pytest.mark.parametrize(
    ("wal", "commit", "proved"),
    [
        (FAST, FAST, []),
        ({}, {}, []),
        # The limits lie within these buckets.
        ({15: 1000}, {31: 1000}, []),
        ({17: 1000}, {17: 1000}, ["16"]),
        (FAST, {33: 1000}, ["32"]),
        ({1: 900, 20: 80, 300: 20}, {70: 100}, ["256", "64"]),
        ({1: 990, 20: 10}, FAST, []),
        ({1: 989, 20: 11}, FAST, ["16"]),
        ({500: 99}, {500: 99}, []),
        ({1: 91, 500: 9}, FAST, []),
        ({1: 90, 500: 10}, FAST, ["256"]),
        ({1: 90, 20: 9, 500: 1}, FAST, ["16"]),
        ({20_000: 100}, FAST, ["8192"]),
        ({1: 4_000_000, 20: 1_000_000}, {1: 5_000_000}, ["16"]),
    ],
)
def test_it_warns_of_what_the_buckets_prove_and_of_no_more(wal, commit, proved):
    found = warnings(page(wal, commit))
    assert len(found) == bool(proved)
    assert [figure for one in found for figure in re.findall(r"is over (\S+) ms", one.cause)] == proved


def test_the_message_has_the_host_the_folders_the_figures_the_limits_and_the_period():
    started = f"process_start_time_seconds {NOW - 3 * 86400 - 0.5:.10e}"
    (finding,) = warnings(page({20: 200}, {70: 100}, [started]), wal_path="/wal")
    assert (finding.severity, finding.code, finding.fix) == ("warning", "slow-disk", None)
    assert str(finding).startswith(
        "etcd1: The 99th percentile of 200 syncs of the write-ahead log in /wal is over 16 ms, and should be under "
        "10 ms. The 99th percentile of 100 commits of the database in /var/lib/etcd is over 64 ms, and should be under "
        "25 ms. etcd has counted since its process started 3 days ago, so "
    )
    assert "a faster disk or one of its own" in finding.remedy


def test_an_unknown_start_is_left_out():
    assert "since its process started, so" in warnings(page({20: 200}))[0].cause


@pytest.mark.parametrize("text", ["", "<html>Not found</html>", f'{WAL}_bucket{{le="+Inf"}} 500\n{WAL}_count 500\n'])
def test_a_page_without_the_buckets_is_no_answer(text):
    assert disk_times_in(Metrics(text), "a1", NOW) is None
    assert warnings(Metrics(text)) == []


@pytest.mark.parametrize(("member_id", "count"), [("a1", 1), ("b2", 0)])
def test_only_the_hosts_own_member_counts(member_id, count):
    assert len(warnings(page({20: 200}, more=[f'etcd_server_id{{server_id="{member_id}"}} 1']))) == count


def test_status_alone_reads_the_page():
    assert [name for name, job in JOBS.items() if "disk" in job.details] == ["status"]


def test_the_alerts_have_the_same_thresholds():
    rules = (ROOT / "examples/prometheus/etcd.rules.yml").read_text()
    for name, limit in ((WAL, disks.WAL_FSYNC_LIMIT), (COMMIT, disks.BACKEND_COMMIT_LIMIT)):
        bound = min(bound for bound in BOUNDS if bound / 1000 >= limit) / 1000
        assert re.search(rf'{name}_bucket{{le="{bound}"}}\S+\s+>= {disks.MIN_SLOW_SAMPLES}\n', rules)
