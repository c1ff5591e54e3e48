"""From the members' metrics, round trips and logs to the findings and the verdicts on speed."""

import re
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.metrics import Metrics
from ansible_collections.quorate.etcd.plugins.module_utils._member.inspection.elections import elections_in
from ansible_collections.quorate.etcd.plugins.module_utils._member.inspection.speed import difference
from ansible_collections.quorate.etcd.plugins.module_utils._member.service.own_metrics import is_page_of
from ansible_collections.quorate.etcd.plugins.module_utils._model.inspection.speed import (
    BACKEND_COMMIT_LIMIT,
    WAL_FSYNC_LIMIT,
    Elections,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Data, Node
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.starts import Line, Start
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.rules.speed import of_speed
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inspection import disks, links
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inspection.speed_verdict import speed_verdicts
from lab.checkout import ROOT
from support.simulation.building import build
from support.simulation.observation import observe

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


def slow_disk(second, first=None, wal_path=""):
    node = Node(data=Data("/var/lib/etcd", wal_path), speed=difference(first or page({}, {}), second, 5))
    return disks.slow_disk_of(Host("etcd1", node=node))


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
        ({500: 4}, {500: 2}, ["256"]),
        ({1: 5, 500: 4}, FAST, []),
        ({1: 91, 500: 9}, FAST, []),
        ({1: 90, 500: 10}, FAST, ["256"]),
        ({1: 90, 20: 9, 500: 1}, FAST, ["16"]),
        ({20_000: 100}, FAST, ["8192"]),
        ({1: 4_000_000, 20: 1_000_000}, {1: 5_000_000}, ["16"]),
    ],
)
def test_it_warns_of_what_the_buckets_prove_and_of_no_more(wal, commit, proved):
    assert re.findall(r"took over (\S+) ms", slow_disk(page(wal, commit))) == proved


def test_the_message_has_the_folders_the_figures_the_limits_and_the_period():
    assert slow_disk(page({1: 5, 20: 200}, {70: 100}), wal_path="/wal") == (
        "In the last 5.0 s, 200 of 205 syncs of the write-ahead log in /wal took over 16 ms. 99% should take under "
        "10 ms. In the last 5.0 s, 100 of 100 commits of the database in /var/lib/etcd took over 64 ms. 99% should "
        "take under 25 ms."
    )


def test_only_the_time_between_the_samples_counts():
    assert not slow_disk(page({1: 100, 500: 9000}), first=page({500: 9000}))
    assert slow_disk(page({1: 900_000, 40: 50}), first=page({1: 900_000}))


def test_a_member_that_has_restarted_between_the_samples_has_counted_from_nothing():
    first = page({1: 900_000}, more=[f"process_start_time_seconds {NOW - 86400:.10e}", "etcd_mvcc_put_total 500"])
    second = page({1: 7}, more=[f"process_start_time_seconds {NOW:.10e}", "etcd_mvcc_put_total 3"])
    speed = difference(first, second, 5)
    assert (speed.wal_fsync.count, speed.writes) == (7, 3)


@pytest.mark.parametrize("text", ["", "<html>Not found</html>", f'{WAL}_bucket{{le="+Inf"}} 500\n{WAL}_count 500\n'])
def test_a_page_without_the_buckets_is_no_answer(text):
    assert not is_page_of(Metrics(text), "a1")


@pytest.mark.parametrize("member_id", ["a1", "b2"])
def test_only_the_hosts_own_member_counts(member_id):
    assert is_page_of(page(more=[f'etcd_server_id{{server_id="{member_id}"}} 1']), "a1") == (member_id == "a1")


def test_the_alerts_have_the_same_thresholds():
    rules = (ROOT / "examples/prometheus/etcd.rules.yml").read_text()
    for name, limit in ((WAL, WAL_FSYNC_LIMIT), (COMMIT, BACKEND_COMMIT_LIMIT)):
        bound = min(bound for bound in BOUNDS if bound / 1000 >= limit) / 1000
        assert re.search(rf'{name}_bucket{{le="{bound}"}}\S+\s+>= {disks.MIN_SLOW_SAMPLES}\n', rules)


def judged(size=3, far=None, timers=None, **changes):
    """The findings and the verdicts. `far` has the milliseconds of the links that take longer, as in {"12": 60}."""
    world = observe(build(size), "inspect", {})
    ids = {host.name[-1]: host.node.data.member_id for host in world.hosts}
    hosts = []
    for host in world.hosts:
        own = host.name[-1]
        pairs = {ids[other]: "".join(sorted(own + other)) for other in ids if other != own}
        round_trips = {member_id: (far or {}).get(pair, 0.2) / 1000 for member_id, pair in pairs.items()}
        speed = replace(difference(page({}, {}), page(), 5), round_trips=round_trips, **changes.get(host.name, {}))
        setup = replace(host.node.setup, running={**host.node.setup.running, **(timers or {})})
        hosts.append(replace(host, node=replace(host.node, speed=speed, setup=setup)))
    world = replace(world, hosts=tuple(hosts))
    placement = place_hosts(world)
    findings = [(finding.code, finding.host) for finding in of_speed(world, placement)]
    return findings, [(verdict.cause, verdict.host) for verdict in speed_verdicts(world, placement)]


SLOW_SYNCS = {"wal_fsync": page({40: 100}).histogram(WAL)}
THREE_ELECTIONS = {"elections": Elections((5, 6, 7))}
UNSTABLE = [("unstable-leader", "etcd")]
TWO_SITES = {first + second: 70 for first in "123" for second in "45"}


@pytest.mark.parametrize(
    ("state", "findings", "verdicts"),
    [
        ({}, [], [("none", "")]),
        ({"size": 1}, [], [("none", "")]),
        ({"far": {"13": 60, "23": 60}}, [("slow-network", "node3")], [("network", "node3")]),
        ({"far": {"13": 20, "23": 20}}, [], [("network", "node3")]),
        ({"far": {"13": 3, "23": 3}}, [], [("none", "")]),
        ({"far": {"13": 60}}, [("slow-network", "etcd")], [("network", "")]),
        ({"size": 5, "far": TWO_SITES}, [("slow-network", "etcd")], [("network", "")]),
        ({"far": {"12": 60, "13": 60, "23": 60}}, [("slow-network", "etcd")], [("timers", "")]),
        ({"far": {"12": 60, "13": 60, "23": 60}, "timers": {"ETCD_ELECTION_TIMEOUT": "2000"}}, [], [("none", "")]),
        ({"node2": {"slow_requests": 30}}, [], [("load", "node2")]),
        ({"node2": {"unapplied": 4000}}, [], [("load", "node2")]),
        ({"node1": SLOW_SYNCS, "node2": {"slow_requests": 30}}, [("slow-disk", "node1")], [("disk", "node1")]),
        ({"node1": THREE_ELECTIONS}, UNSTABLE, [("unknown", "")]),
        ({"node1": THREE_ELECTIONS, "node2": {"elections": Elections((), (6,))}}, [], [("none", "")]),
        ({"node1": {"elections": Elections(average=3.2)}}, UNSTABLE, [("unknown", "")]),
        ({"node1": THREE_ELECTIONS, "timers": {"ETCD_ELECTION_TIMEOUT": "500"}}, UNSTABLE, [("timers", "")]),
        ({"timers": {"ETCD_ELECTION_TIMEOUT": "500"}}, [], [("none", "")]),
    ],
)
def test_each_cause_gets_its_finding_and_its_verdict(state, findings, verdicts):
    assert judged(**state) == (findings, verdicts)


@pytest.mark.parametrize("milliseconds", [0.1, 49, 50, 80, 130, 400, 1500])
def test_the_advised_timers_end_the_finding_and_etcd_takes_them(milliseconds):
    timers = links.timers_for([links.PeerLink(("a", "b"), milliseconds / 1000, 1000)])
    assert not links.PeerLink(("a", "b"), 1.2 * milliseconds / 1000, timers.election_timeout).is_too_slow
    assert 500 <= 5 * timers.heartbeat <= timers.election_timeout <= 50_000


def test_a_leader_that_is_found_at_a_start_or_found_again_is_no_election():
    def start(*texts):
        return Start(tuple(Line(0, f'{{"level":"info","msg":"{text}"}}') for text in texts))

    first = start(
        "raft.node: a1 elected leader b2 at term 2",
        "raft.node: a1 lost leader b2 at term 2",
        "raft.node: a1 elected leader b2 at term 2",
        "raft.node: a1 lost leader b2 at term 3",
        "raft.node: a1 elected leader a1 at term 4",
        "a1 [term 4] starts to transfer leadership to c3",
        "raft.node: a1 changed leader from a1 to c3 at term 5",
    )
    assert elections_in([first, start("raft.node: a1 elected leader b2 at term 9")]) == Elections((4, 5), (5,))
