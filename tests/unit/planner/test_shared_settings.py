"""What the members share, and what a joiner gets of it."""

import pytest
from support.simulation.building import build
from support.simulation.diagnosis import diagnose
from support.simulation.playbook import play

KEY = "ETCD_EXPERIMENTAL_DISTRIBUTED_TRACING_ADDRESS"


def with_values(*values, key=KEY):
    simulated = build(len(values), empty=1)
    for machine, value in zip(simulated.machines, values, strict=False):
        machine.settings.update({key: value} if value else {})
        simulated.start(machine)
    simulated.let_time_pass()
    return simulated


@pytest.mark.parametrize(
    ("values", "gets", "differ"),
    [
        (("192.0.2.1:4317",) * 3, "192.0.2.1:4317", False),
        (("192.0.2.1:4317", "192.0.2.2:4317", "192.0.2.3:4317"), "192.0.2.4:4317", False),
        (("node1.example",), "node2.example", False),
        (("node1,node2,node3",), "node1,node2,node3", False),
        (("node10.example",), "node10.example", False),
        (("a", "b", "b"), "b", True),
        (("a", None, None), None, True),
        (("node1", "node2", "other"), "node4", True),
    ],
)
def test_a_joiner_gets_the_majoritys_value_with_its_own_words(values, gets, differ):
    simulated = with_values(*values)
    assert ("settings-differ" in [finding.code for finding in diagnose(simulated).findings]) == differ
    warnings = play(simulated, "cluster").warnings
    assert simulated.machines[-1].running.get(KEY) == gets
    assert any(warning.endswith(f"This host gets {gets or 'no value'}.") for warning in warnings) == differ


def test_whom_the_members_let_in_is_the_same_on_all():
    simulated = with_values("node1", key="ETCD_CLIENT_CERT_ALLOWED_HOSTNAME")
    play(simulated, "cluster")
    assert simulated["node2"].running["ETCD_CLIENT_CERT_ALLOWED_HOSTNAME"] == "node1"


def test_a_secret_is_named_and_not_copied():
    simulated = with_values("http://********@proxy.example")
    assert any(f"The members have {KEY}, which holds a secret" in text for text in play(simulated, "cluster").warnings)
    assert KEY not in simulated["node2"].running


def test_values_that_the_inventory_sets_apart_are_no_finding():
    simulated = with_values("a", None, None)
    simulated["node1"].variables = {"etcd_settings": {KEY: "a"}}
    assert "settings-differ" not in [finding.code for finding in diagnose(simulated).findings]
