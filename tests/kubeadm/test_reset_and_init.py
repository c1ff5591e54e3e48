"""`kubeadm reset` and `kubeadm init` give an empty cluster with the old cluster's ID."""

import pytest
from lab import control_plane, etcd
from support.advice import commands_in, status
from support.backups import SELDOM, fire, in_folder
from support.stacked import assert_whole, control_planes
from support.watchers import assert_watcher_is_told

pytestmark = pytest.mark.slow


def test_the_earlier_backups_stay_and_status_leads_back_to_them(lab):
    (server,) = control_planes(lab, 1)
    host = server.host
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1})
    (good,), cluster_id = in_folder(host), etcd.status(host).cluster_id

    host.run("kubeadm reset --force --ignore-preflight-errors=all")
    (server,) = control_plane.cluster([host])
    assert (etcd.status(host).cluster_id, server.get_configmap("precious")) == (cluster_id, None)
    for _ in range(2):
        assert fire(host) == []
    assert (in_folder(host)[0], len(in_folder(host))) == (good, 2)

    revision = etcd.status(host).revision
    commands_in(status(lab).only_error("history-reset"))[0].run(lab)
    assert_whole([server])
    assert_watcher_is_told(host, revision)
    assert status(lab).errors == []
