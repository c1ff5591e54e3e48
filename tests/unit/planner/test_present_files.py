"""A start on the files that a member has must not drop its peers, nor bring in a setting that nobody has tested."""

import pytest
from support.simulation.building import build, inject_faults, stop
from support.simulation.interrupted import RUNS, secured
from support.simulation.playbook import play
from support.simulation.sickness import HARMFUL_SETTING

FORCE = "ETCD_FORCE_NEW_CLUSTER"


def forcing(is_stopped):
    simulated = inject_faults(secured(), node2=stop) if is_stopped else secured()
    simulated["node2"].settings[FORCE] = "true"
    simulated.variables["etcd_settings"] = {FORCE: None}
    return simulated


@pytest.mark.parametrize("is_stopped", [True, False])
@pytest.mark.parametrize("name", RUNS)
def test_no_job_starts_a_member_on_a_setting_that_etcd_settings_has_yet_to_take_out(name, is_stopped):
    simulated = forcing(is_stopped)
    RUNS[name].play(simulated)
    assert FORCE not in (simulated["node2"].running or {})


@pytest.mark.parametrize("is_stopped", [True, False])
def test_cluster_takes_the_setting_out(is_stopped):
    simulated = forcing(is_stopped)
    assert play(simulated, "cluster").end == "done"
    assert (simulated["node2"].up, FORCE in simulated["node2"].settings) == (True, False)


def test_an_upgrade_writes_no_etcd_settings_and_so_refuses():
    result = RUNS["upgrade"].play(forcing(is_stopped=False))
    assert (result.end, result.titles) == ("refused", [])
    assert "would drop all other members" in result.message


def test_a_member_whose_failure_has_passed_gets_no_untested_setting():
    simulated = inject_faults(build(3), node3=stop)
    simulated.harmful, simulated["node3"].failure = (HARMFUL_SETTING,), "failed"
    assert play(simulated, "cluster", etcd_settings=dict([HARMFUL_SETTING])).end == "failed"
    assert all(machine.up and not simulated.shuts_out(machine) for machine in simulated.machines)
