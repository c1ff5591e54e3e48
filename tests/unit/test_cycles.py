"""The engine stops a job whose plans undo each other, and no job that gets somewhere."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.controller import (
    CertificateRequest,
    IssueCertificates,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.member import Configure, WriteRecord
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import NeedCertificates, World
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine import cycles
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.core.steps import Plan, Step
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job import Job
from support.engine import Hosts, Play
from support.simulation import playbook
from support.simulation.building import build


@pytest.fixture
def hosts(monkeypatch, tmp_path):
    monkeypatch.setattr("ansible.constants.DEFAULT_LOCAL_TMP", str(tmp_path))
    return Hosts(monkeypatch, tmp_path)


def setting(value, title="Change a"):
    return Plan((Step(title, {"a": (Configure({"ETCD_LOG_LEVEL": str(value)}),)}),), more=True)


def run_with(hosts, plan_for_round):
    hosts.define(Job(lambda world, placement: plan_for_round(len(world.taken))))
    return Play(hosts).end()


@pytest.mark.parametrize("length", [2, 3, 7])
def test_plans_that_undo_each_other_stop_the_run_in_their_second_circle(hosts, length):
    play = run_with(hosts, lambda number: setting(number % length))
    assert f"a circle of {length} plans, which undo each other" in play.lines[0]
    assert play.lines[-1] == "Stopped after the steps above."
    assert (len(hosts.changed), hosts.locked()) == (2 * length - 1, [])


def test_a_circle_is_found_after_other_plans_and_whatever_its_titles_say(hosts):
    values = ["x", "y", "z", *[1, 2] * 9]
    play = run_with(hosts, lambda number: setting(values[number], title=f"Step {number}"))
    assert "a circle of 2 plans" in play.lines[0]
    assert len(hosts.changed) == 6


def test_a_plan_may_come_again_and_plans_may_share_their_titles(hosts):
    values = [1, "again", 2, "again", 3, "again"]
    play = run_with(hosts, lambda number: setting(values[number]) if number < len(values) else Plan())
    assert (play.failures, len(hosts.changed)) == ({}, 6)


def test_a_job_that_never_ends_and_never_repeats_a_plan_is_stopped(hosts):
    play = run_with(hosts, setting)
    assert "The job has not ended after 32 plans" in play.lines[0]
    assert play.lines[-1] == "Stopped after the steps above."
    assert (len(hosts.changed), hosts.locked()) == (32, [])


def test_a_job_that_only_ever_asks_for_observations_is_stopped(hosts):
    def ask(number):
        raise NeedCertificates({})

    play = run_with(hosts, ask)
    assert "were observed 33 times in a row, and there is still no plan" in play.lines[0]
    assert play.lines[-1] == "Refused. Nothing was changed."


def test_what_is_new_in_each_round_does_not_hide_that_the_work_is_the_same():
    def digest(number, path="/server.crt"):
        world = World("cluster", Options(), (), now=number, fresh_token=f"token{number}", fresh_ca=f"ca{number}")
        request = CertificateRequest(path, "/server.key", world.fresh_ca, "a", "", (), ())
        work = (
            IssueCertificates((request,), 365, world.now),
            WriteRecord("etcd", replace(Record("c1"), serial=number)),
            Configure({"ETCD_INITIAL_CLUSTER_TOKEN": world.fresh_token}),
        )
        return cycles.digest_of(world, Plan((Step("Renew", {"a": work}),)))

    assert digest(1) == digest(2)
    assert digest(1) != digest(1, "/peer.crt")


@pytest.mark.parametrize("size", [3, 9])
@pytest.mark.parametrize("job", ["replace", "maintain"])
def test_the_longest_jobs_stay_clear_of_the_limit_however_many_members_there_are(monkeypatch, job, size):
    make_plan = playbook.make_plan
    plans = []

    def checked(world):
        plan = make_plan(world)
        if plan.steps:
            cycles.require_progress(world, plans, plan)
            plans.append(cycles.digest_of(world, plan))
        return plan

    monkeypatch.setattr(playbook, "make_plan", checked)
    monkeypatch.setattr(playbook, "_MOST_ROUNDS", 1000)
    names = [f"node{number}" for number in range(1, size + 1)]
    variables = {"etcd_replace": names, "etcd_replace_force": True, "etcd_maintain_reboot": True}
    result = playbook.play(build(size, servers=1), job, named=names, **variables)
    assert result.end == "done", result.message
    assert size <= len(plans) <= 3 * size + 1 < cycles.most_rounds(size)
