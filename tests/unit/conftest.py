"""Keeps the unit tests away from this machine's own programs."""

import pytest


@pytest.fixture(autouse=True)
def _no_kubelet(monkeypatch):
    """A static pod that does not start has kubelet restarted, and this machine or a lab on it may run one."""
    # The collection can be imported only once pytest has been configured.
    from ansible_collections.quorate.etcd.plugins.module_utils._runtime import kubelet

    monkeypatch.setattr(kubelet, "find_processes", lambda program: ())
