"""Break an old cluster, and do what `status` says until it is healthy."""

import pytest
from support.broken_states.states import STATES
from support.following import break_and_follow

pytestmark = pytest.mark.slow
# These need a whole control plane.
LONG = ("probes-at-a-closed-port", "control-plane-readdressed")


def case_of(state):
    return pytest.param(state, id=state.name, marks=pytest.mark.long if state.name in LONG else ())


@pytest.mark.parametrize("state", [case_of(state) for state in STATES])
def test_the_advice_leads_to_a_healthy_cluster(lab, state):
    break_and_follow(state.build(lab), state)
