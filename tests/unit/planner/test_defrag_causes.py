"""`defrag` says why a member gets no turn."""

from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation.building import build, inject_faults, power_off
from support.simulation.diagnosis import commands_in
from support.simulation.observation import observe

OUT_OF_REACH = {"etcd_defrag_min_mib": 100_000}


def test_below_the_limits_it_gives_the_figures_and_a_command_that_defragments():
    simulated = build(3)
    plan = make_plan(observe(simulated, "defrag", OUT_OF_REACH))
    (warning,) = plan.warnings
    assert not plan.steps
    assert "at least 100000.0 MiB and 30%: node1 would gain" in warning
    assert len(commands_in(warning)[0].run(simulated).titles) == 3


def test_a_member_that_is_down_is_named():
    plan = make_plan(observe(inject_faults(build(3), node3=power_off), "defrag", OUT_OF_REACH))
    assert "node3 is left out, as it is not healthy" in plan.warnings[0]
