"""One real kubeadm control plane, which is the usual small cluster. tests/kubeadm has the longer cases."""

import json
import re

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor
from lab import control_plane, etcd, programs
from support.clusters import findings, refusal, set_aside
from support.stacked import LEAVE, assert_moved, assert_whole, control_planes, flags_of, pid_of, witnessed
from support.watchers import assert_watcher_is_told

CONTROLLERS = ("kube-scheduler", "kube-controller-manager")


@pytest.mark.runs("restore")
def test_a_single_control_plane_is_changed_backed_up_and_restored(lab, tmp_path):
    (server,) = control_planes(lab, 1)
    host, groups = server.host, {"etcd": [server.host]}
    setting = {"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": 4294967296}}
    assert findings(lab, tmp_path, groups) == set()
    refusal(lab, "cluster", groups, "etcd_allow_downtime", vars=setting)

    lab.playbook("cluster", groups, vars={**setting, "etcd_allow_downtime": True})
    assert "--quota-backend-bytes=4294967296" in flags_of(host)
    assert_whole([server])
    rendered = control_plane.rendered(server, "etcd local", "etcd.yaml")
    assert rendered == [word for word in flags_of(host) if word]
    assert lab.playbook("cluster", groups, vars=setting).changed == 0

    lab.playbook("backup", groups, vars={"etcd_backup_fetch": str(tmp_path / "backups")})
    (snapshot,) = (tmp_path / "backups").iterdir()
    server.create_configmap("newer")
    before = [host.main_pid("kubelet"), *(pid_of(host, program) for program in CONTROLLERS)]
    restore = {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": etcd.status(host).cluster_id}
    revision = etcd.status(host).revision
    lab.playbook("restore", groups, vars=restore)
    assert_watcher_is_told(host, revision)
    after = [host.main_pid("kubelet"), *(pid_of(host, program) for program in CONTROLLERS)]
    assert all(new and new != old for old, new in zip(before, after, strict=True))
    assert_whole([server])
    assert server.get_configmap("newer") is None
    assert set_aside(host)
    assert lab.playbook("restore", groups, vars=restore).changed == 0


@pytest.mark.slow
@pytest.mark.supplied
@pytest.mark.long
def test_one_stacked_member_becomes_three_external_ones(lab, tmp_path):
    (server,) = control_planes(lab, 1, "etcd1", "etcd2", "etcd3")
    hosts = list(lab)
    groups, removal = {"etcd": hosts}, {"etcd_remove": "cp1"}
    refusal(lab, "cluster", groups, "kubeadm join --control-plane", "etcd_leave_kubeadm=true")
    with witnessed(lab, hosts):
        lab.playbook("cluster", groups, vars=LEAVE)
        assert findings(lab, tmp_path, groups) == {("leaving-kubeadm", "cp1")}
        refusal(lab, "remove", groups, "etcd_leave_kubeadm=true", vars=removal)
        lab.playbook("remove", groups, vars={**removal, **LEAVE})
    assert_moved([server], hosts[1:])
    assert server.host.run("ls /var/backups/etcd").stdout
    assert all(
        host.read("/etc/etcd/pki/ca.key") == hosts[0].read("/etc/kubernetes/pki/etcd/ca.key") for host in hosts[1:]
    )

    afterwards = {"etcd": hosts[1:], "kube_apiserver": hosts[:1]}
    assert lab.playbook("cluster", afterwards).changed == 0
    assert findings(lab, tmp_path, afterwards) == set()


@pytest.mark.slow
@pytest.mark.supplied
def test_the_old_form_of_a_flag_that_kubeadm_writes_itself_never_reaches_the_config_map(lab):
    (server,) = control_planes(lab, 1)
    groups, downtime = {"etcd": [server.host]}, {"etcd_allow_downtime": True}
    old_form = {"ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL": "9s"}
    run = refusal(lab, "cluster", groups, "etcd would exit after", vars={"etcd_settings": old_form, **downtime})
    new_form = json.loads(re.search(r"`(\{.*?\})`", run.output).group(1))
    assert new_form == {**dict.fromkeys(old_form), "ETCD_WATCH_PROGRESS_NOTIFY_INTERVAL": "9s"}
    if minor(programs.DEFAULT) >= (3, 6):
        lab.playbook("cluster", groups, vars={"etcd_settings": new_form, **downtime})
        rendered = control_plane.rendered(server, "etcd local", "etcd.yaml")
        assert [word for word in rendered if "watch-progress" in word] == ["--watch-progress-notify-interval=9s"]
    assert "experimental" not in control_plane.cluster_configuration(server)
