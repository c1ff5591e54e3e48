"""Every killed job against every other job. The judge watches each run, and `status` must then lead to health."""

import random

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from support.simulation.interrupted import KILLED, RUNS, before_the_kill, killed_at
from support.simulation.recovery import Operator, assert_healthy
from support.simulation.sickness import HARMFUL_SETTING

_MOMENTS_IN_A_SAMPLE = 2


def check_pair(killed, second):
    simulated = killed.copy()
    result = RUNS[second].play(simulated)
    if result.end == "refused" and not result.titles:
        # Nothing has changed, and the way back from the kill alone is checked once for all such runs.
        return
    harmed = [machine.name for machine in simulated.machines if HARMFUL_SETTING in (machine.running or {}).items()]
    assert len(harmed) <= 1, f"{harmed} shut clients out"
    if second == "restore":
        # Its confirmation says that a change on trial can no longer be rolled back, so the operator takes it out.
        for machine in simulated.machines:
            machine.settings.pop(HARMFUL_SETTING[0], None)
            (machine.running or {}).pop(HARMFUL_SETTING[0], None)
    check_recovery(simulated)


def check_recovery(simulated):
    Operator(simulated).follow_the_fixes()
    assert_healthy(simulated)
    assert simulated.raft.keys in ("precious", "snapshot")


def check_moments(name, choose):
    simulated, run, moments = before_the_kill(name)
    for second in (None, *RUNS):
        for moment in choose(range(1, moments + 1), second):
            killed = killed_at(simulated, run, moment)
            try:
                if second:
                    check_pair(killed, second)
                else:
                    check_recovery(killed)
            except AssertionError as error:
                raise AssertionError(f"{name} is killed at moment {moment}, then {second}: {error}") from error


@pytest.mark.parametrize("name", KILLED)
def test_a_job_killed_at_a_few_moments_against_every_other_job(name):
    def choose(moments, second):
        return random.Random(f"{name} {second}").sample(moments, _MOMENTS_IN_A_SAMPLE)

    check_moments(name, choose)


@pytest.mark.slow
@pytest.mark.parametrize("name", KILLED)
def test_a_job_killed_at_every_moment_against_every_other_job(name):
    check_moments(name, lambda moments, second: moments)


def test_every_job_that_changes_something_takes_part():
    changing = {name for name, job in JOBS.items() if job.locks}
    assert changing <= {run.job for run in RUNS.values()}
