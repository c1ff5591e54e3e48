"""The suite that follows the advice covers every error."""

from typing import get_args

from ansible_collections.quorate.etcd.plugins.module_utils._model.findings import ErrorCode
from support.broken_states.states import CODES


def test_every_error_code_has_a_broken_state():
    assert set(get_args(ErrorCode)) == CODES
