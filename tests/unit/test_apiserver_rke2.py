"""rke2's API server is a pod, which outlives a restart of the unit. The lab has no rke2, so these are made up."""

from types import SimpleNamespace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver import ready
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.source import running
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.source.flag_source import FlagSource
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.process import Process

OLD, NEW = "--etcd-servers=https://192.0.2.1:2379", "--etcd-servers=https://192.0.2.2:2379"


def process(pid, *argv):
    return Process(pid, argv, {}, 4e9, str(pid), "", argv[0])


def test_the_old_pod_that_is_ready_does_not_count(monkeypatch):
    unit = SimpleNamespace(processes=lambda: [process(1, "rke2", "server")], count_exits=lambda: int, log=lambda *_: [])
    source, pods = (
        FlagSource("k3s", "/etc/rancher/rke2/config.yaml", tuple, (NEW,), unit),
        [process(2, "kube-apiserver", OLD)],
    )
    monkeypatch.setattr(running, "servers", lambda: pods)
    monkeypatch.setattr(ready, "readiness", lambda _: (200, "ok"))
    with pytest.raises(QuorateError, match="the old process was not replaced"):
        ready.wait_ready(source, unit, 0, 0)
    pods[:] = [process(3, "kube-apiserver", NEW)]
    assert not ready.wait_ready(source, unit, 0, 0).warnings
