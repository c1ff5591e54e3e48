"""Provides real etcd processes on loopback."""

import pytest


@pytest.fixture
def scratch(tmp_path):
    # The collection can be imported only once pytest has been configured.
    from support.scratch_etcd import Scratch

    with Scratch(tmp_path) as made:
        yield made
