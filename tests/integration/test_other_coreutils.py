"""A host whose `timeout` is that of uutils, which passes no signal on to its command."""

import os

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.process import find_processes
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connect import connect
from ansible_collections.quorate.etcd.plugins.module_utils._member.restore.scratch_etcd import ask_scratch_etcd
from lab import programs


@pytest.mark.slow
def test_a_scratch_etcd_has_ended_when_its_answer_is_returned(tmp_path, monkeypatch):
    (tmp_path / "timeout").symlink_to(programs.uutils())
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def running():
        return [process for process in find_processes("etcd") if f"--data-dir={tmp_path}" in process.argv]

    def ask(connection):
        with connect(connection, connection.endpoints[0]) as client:
            return client.revision(), len(running())

    assert ask_scratch_etcd(str(programs.etcd() / "etcd"), str(tmp_path), (), ask, 30) == (1, 1)
    assert running() == []
