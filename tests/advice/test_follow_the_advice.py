"""Break an old cluster, and do what `status` says until it is healthy."""

import pytest
from support.broken_states import STATES
from support.following import break_and_follow

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("state", STATES, ids=lambda state: state.name)
def test_the_advice_leads_to_a_healthy_cluster(lab, state):
    break_and_follow(state.build(lab), state)
