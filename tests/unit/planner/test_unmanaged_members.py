"""What the planner says and does where no unit runs the members."""

import re
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Data
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.unmanaged import JOBS_THAT_WORK
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from support.simulation import observation
from support.simulation.building import build, inject_faults, power_off, stop
from support.simulation.diagnosis import diagnose
from support.simulation.playbook import play


@pytest.fixture(autouse=True)
def in_containers(monkeypatch):
    with_unit = observation._node

    def node(machine, *arguments):
        found = with_unit(machine, *arguments)
        if machine.masked:
            return replace(found, setup=Setup(), data=Data())
        return replace(found, setup=replace(found.setup, unit_file="", binary="", unmanaged="in a container"))

    monkeypatch.setattr(observation, "_node", node)


def remove_container(simulated, machine):
    stop(simulated, machine)
    machine.masked = True


@pytest.mark.parametrize(
    ("size", "faults", "codes"),
    [
        (3, {}, []),
        (2, {}, []),
        (3, {"node3": stop}, ["member-down"]),
        (3, {"node3": remove_container}, ["member-down"]),
        (3, {"node3": power_off}, ["member-down"]),
        (3, {"node2": remove_container, "node3": power_off}, ["no-quorum"]),
        (3, {"node1": stop, "node2": stop, "node3": stop}, ["no-quorum"]),
    ],
)
def test_status_advises_no_job_that_would_be_refused(size, faults, codes):
    diagnosis = diagnose(inject_faults(build(size), **faults), with_no_backup=True, etcd_data_dir="/etcd-data")
    assert diagnosis.codes == codes
    assert not {"cannot-start", "data-dir-differs"} & {finding.code for finding in diagnosis.findings}
    for finding in diagnosis.findings:
        assert set(re.findall(r"quorate\.etcd\.(\w+)", finding.remedy)) <= set(JOBS_THAT_WORK), finding


@pytest.mark.parametrize("job", sorted(set(JOBS) - {*JOBS_THAT_WORK, "apiservers"}))
def test_a_job_that_changes_members_is_refused(job):
    refused = play(build(3), job, etcd_bootstrap_size=3)
    assert (refused.end, refused.titles) == ("refused", [])
    assert "node1: etcd runs in a container" in refused.message and "give each member a unit" in refused.message


def test_backup_works():
    result = play(build(3), "backup")
    assert (result.end, result.titles) == ("done", ["Take a snapshot on node1"])
