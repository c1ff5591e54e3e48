"""Seeded sequences of jobs, kills and faults. Every moment is judged, and the printed fixes must lead back to health.

QUORATE_SEQUENCES=1000 runs more of them.
"""

import os
from collections import Counter

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from support.simulation.recovery import Operator, assert_healthy, mend_the_hosts
from support.simulation.sequences import FAULTS, RUNS, Event, Sequence, Shape, draw_sequence, shortest

SEEDS = int(os.environ.get("QUORATE_SEQUENCES", "55"))
SLOW_SEEDS = 295
EACH_KIND = pytest.mark.parametrize(
    ("tls", "auth"),
    [(False, False), (False, True), (True, False), (True, True)],
    ids=["plain", "auth", "tls", "tls-auth"],
)
STACKED = Shape(servers=3, tls=True, stacked=True)
# Sequences that have shown a fault. They stay here, as a seed draws another sequence once the generator changes.
FOUND = {
    "a lost majority that comes back after two restores": Sequence(
        Shape(empty=1),
        (
            Event("power off", "node1"),
            Event("power off", "node3"),
            Event("restore a survivor"),
            Event("restore the snapshot"),
        ),
    ),
    "a restore after a control plane was removed": Sequence(
        STACKED, (Event("remove", "node3"), Event("restore the snapshot"))
    ),
    "a restore while a control plane is being replaced": Sequence(
        STACKED, (Event("replace", "node3", kill_at=9), Event("restore the snapshot"))
    ),
    "a control plane that was away comes back in the middle of a restore": Sequence(
        STACKED, (Event("power off", "node3"), Event("restore the snapshot", kill_at=22))
    ),
    "a member is lost while another has a harmful setting on trial": Sequence(
        Shape(servers=1, tls=True), (Event("try a harmful setting", kill_at=5), Event("wipe", "node1"))
    ),
    "the member that has a harmful setting on trial is lost": Sequence(
        Shape(servers=2, tls=True), (Event("try a harmful setting", kill_at=7), Event("wipe", "node2"))
    ),
    "a learner is left in the middle of a rotation": Sequence(
        Shape(members=1, empty=1, servers=1, tls=True),
        (Event("begin a rotation", kill_at=4), Event("try a harmful setting", kill_at=15)),
    ),
    "the founder of a half-restored cluster is damaged": Sequence(
        Shape(servers=1), (Event("restore the snapshot", kill_at=34), Event("damage", "node1"))
    ),
    "a half-restored cluster loses its majority, and the old data is gone": Sequence(
        Shape(servers=1, tls=True, auth=True),
        (
            Event("reinstall", "node1"),
            Event("damage", "node3"),
            Event("restore the snapshot", kill_at=44),
            Event("reinstall", "node2"),
        ),
    ),
}


def check(sequence):
    """Returns how the runs ended, and how many commands the recovery took."""
    simulated = sequence.shape.build()
    counts = Counter()
    for event in sequence.events:
        result = event.happen(simulated)
        if result and result.titles:
            counts[result.end] += 1
    mend_the_hosts(simulated)
    operator = Operator(simulated)
    operator.follow_the_fixes()
    assert_healthy(simulated)
    counts["fixes"] = len(operator.results)
    return counts


def verdict_on(sequence):
    """The first line of the error, or an empty string."""
    try:
        check(sequence)
    except Exception as error:
        return f"{type(error).__name__}: {error}".splitlines()[0]
    return ""


def cut_down(sequence):
    verdict = verdict_on(sequence)
    return shortest(sequence, lambda shorter: verdict_on(shorter) == verdict)


def check_all(seeds, tls, auth):
    counts = Counter()
    for seed in seeds:
        sequence = draw_sequence(seed, tls=tls, auth=auth)
        try:
            counts += check(sequence)
        except Exception as error:
            error.add_note(f"Seed {seed}. This is enough: check({cut_down(sequence)!r})")
            raise
    # A planner that refused everything would be safe too.
    assert min(counts["done"], counts["killed"], counts["fixes"]) >= len(seeds) // 5, counts


@EACH_KIND
def test_the_rules_hold_and_the_fixes_lead_to_health(tls, auth):
    check_all(range(SEEDS), tls, auth)


@pytest.mark.slow
@EACH_KIND
def test_more_sequences(tls, auth):
    check_all(range(SEEDS, SEEDS + SLOW_SEEDS), tls, auth)


@pytest.mark.parametrize("name", FOUND)
def test_a_sequence_that_has_shown_a_fault(name):
    check(FOUND[name])


def test_the_sequences_have_every_job_and_every_fault():
    assert {job for job, _ in RUNS.values()} == set(JOBS)
    drawn = (draw_sequence(seed, tls=tls, auth=True) for seed in range(60) for tls in (False, True))
    assert {event.name for sequence in drawn for event in sequence.events} == {*RUNS, *FAULTS}


def test_a_cluster_that_stays_sick_is_caught_and_its_sequence_is_cut_down(monkeypatch):
    monkeypatch.setattr(Operator, "follow_the_fixes", lambda _: None)
    stop = Event("stop", "node2")
    sequence = Sequence(Shape(), (Event("back up"), stop, Event("status")))
    assert "a member is missing" in verdict_on(sequence)
    assert cut_down(sequence).events == (stop,)
