"""kubeadm's ConfigMap against the members, and the control plane's files in a backup and in a restore."""

from dataclasses import replace

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.kubeadm import etcd_local
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.control_plane_files import (
    ControlPlaneFiles,
    DataNeeds,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.kubeadm_flags import (
    StackedFlags,
    names_another_etcd,
)
from support.simulation.building import build, build_stacked
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.hosts import NOW
from support.simulation.playbook import killed_anywhere, play

OFF_SITE = {"etcd_backup_repository": "s3:https://store.test/etcd", "etcd_backup_password": "secret"}
RESTORE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
EVERY_KUBEADM = {"ETCD_SNAPSHOT_COUNT": "10000", "ETCD_LISTEN_METRICS_URLS": "http://127.0.0.1:2381"}
FROM_KUBEADM = {
    "1.22": {},
    "IPv6": {"ETCD_LISTEN_METRICS_URLS": "http://[::1]:2381"},
    "etcd 3.5": {
        "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK": "true",
        "ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL": "5s",
    },
    "etcd 3.6": {"ETCD_FEATURE_GATES": "InitialCorruptCheck=true", "ETCD_WATCH_PROGRESS_NOTIFY_INTERVAL": "5s"},
    "joined": {"ETCD_INITIAL_CLUSTER_STATE": "existing"},
}


def stacked(size, extra_args=None, **settings):
    """`{name}` in a setting stands for the member's."""
    simulated = build_stacked(size)
    simulated.kubeadm = {"local": extra_args or {}}
    for machine in simulated.machines:
        own = {key: value.replace("{name}", machine.name) for key, value in {**EVERY_KUBEADM, **settings}.items()}
        machine.settings.update(own)
        machine.running.update(own)
    return simulated


def drift(simulated):
    return [finding for finding in diagnose(simulated).findings if finding.code == "kubeadm-config-differs"]


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("settings", FROM_KUBEADM.values(), ids=FROM_KUBEADM)
def test_what_kubeadm_writes_itself_is_no_drift(size, settings):
    assert drift(stacked(size, **settings)) == []


@pytest.mark.parametrize("size", [1, 3])
def test_a_members_own_value_is_no_drift_and_a_restore_leaves_its_entry_alone(size):
    simulated = stacked(size, {"log-outputs": "stderr"}, ETCD_LOG_OUTPUTS="/var/log/{name}.log")
    assert drift(simulated) == []
    assert play(simulated, "restore", **RESTORE).end == "done"
    assert simulated.kubeadm == {"local": {"log-outputs": "stderr"}}


@pytest.mark.parametrize(
    ("extra_args", "settings", "kept"),
    [
        ({}, {"ETCD_MAX_WALS": "9"}, {"max-wals": "9"}),
        ({"max-wals": "8"}, {"ETCD_MAX_WALS": "9"}, {"max-wals": "9"}),
        ({"max-wals": "8"}, {}, {}),
        ({"snapshot-count": "5000"}, {}, {"snapshot-count": "10000"}),
        ({}, {"ETCD_LISTEN_METRICS_URLS": "http://0.0.0.0:2381"}, {"listen-metrics-urls": "http://0.0.0.0:2381"}),
    ],
)
def test_drift_is_one_warning_whose_fix_restarts_nothing(extra_args, settings, kept):
    simulated = stacked(3, extra_args, **settings)
    assert play(simulated, "cluster").titles == []
    (finding,) = drift(simulated)
    assert finding.severity == "warning"
    assert run_fix(simulated, finding).titles == ["Keep the settings in kubeadm's ConfigMap, from node1"]
    assert simulated.kubeadm == {"local": kept}
    assert drift(simulated) == []


def test_no_command_holds_what_ansible_would_take_for_a_template():
    (finding,) = drift(stacked(3, ETCD_CORS="{{ x }}"))
    assert finding.fix is None


def test_a_member_that_is_not_seen_may_have_another_value():
    simulated = stacked(3, ETCD_MAX_WALS="9")
    simulated["node3"].ssh = False
    assert drift(simulated) == []


@pytest.mark.parametrize("size", [1, 3])
def test_a_restore_writes_the_settings_back_wherever_it_is_killed(size):
    simulated = stacked(size, {"max-snapshots": "2"}, ETCD_MAX_WALS="9")
    for world in killed_anywhere(simulated, "restore", **RESTORE):
        assert world.kubeadm == {"local": {"max-wals": "9"}}
        assert drift(world) == []


@pytest.mark.parametrize("version", ["v1beta3", "v1beta4"])
def test_the_config_map_of_an_external_etcd_becomes_that_of_the_stacked_members(version):
    external = {"external": {"endpoints": ["https://192.0.2.1:2379"]}}
    text = yaml.safe_dump({"apiVersion": f"kubeadm.k8s.io/{version}", "etcd": external, "kind": "ClusterConfiguration"})
    text = etcd_local.with_extra_args(etcd_local.as_local(text, "/data"), {"snapshot-count": "5"})
    text = etcd_local.with_members_flags(text, StackedFlags({"snapshot-count": "10000", "max-wals": "9"}))
    assert yaml.safe_load(text)["etcd"]["local"]["dataDir"] == "/data"
    assert (etcd_local.extra_args(text), etcd_local.external_endpoints(text)) == ({"max-wals": "9"}, ())


@pytest.mark.parametrize(
    ("endpoint", "is_another"), [("https://a:2379", False), ("https://127.0.0.1:2379", False), ("https://b:2379", True)]
)
def test_static_pods_may_be_an_external_etcd(endpoint, is_another):
    assert names_another_etcd([endpoint], ["https://a:2379"]) is is_another


def test_a_backup_reads_the_files_of_an_api_server_that_runs_and_needs_none():
    simulated = build(3, servers=2)
    first, second = simulated.servers
    first.running = False
    assert play(simulated, "backup", **OFF_SITE).titles[0].endswith(f"keys and CAs from {second.name}")
    assert len(play(simulated, "backup").titles) == 1
    second.endpoints = ("http://192.0.2.99:2379",)
    assert play(simulated, "backup", **OFF_SITE).titles[0].endswith(f"keys and CAs from {first.name}")
    first.ssh = False
    result = play(simulated, "backup", **OFF_SITE)
    assert (result.end, len(result.titles)) == ("done", 1)
    assert any("its keys and CAs are not read" in warning for warning in result.warnings)


def test_a_restore_says_where_the_files_are_and_what_no_backup_holds():
    def said(backup):
        simulated = build(0, empty=1)
        simulated.repository = (backup,)
        result = play(simulated, "restore", etcd_restore_backup="latest", etcd_restore_confirm="empty", **OFF_SITE)
        return " ".join(result.warnings)

    backup = Backup("etcd-c1-1.db", "c1", NOW, version="3.5", restic_id="0123456789")
    assert "control plane" not in said(backup)
    backup = replace(backup, needs=DataNeeds(True, ("kms:vault",)))
    assert "lacks the control plane's CAs" in said(backup)
    files = ControlPlaneFiles("cp1", int(NOW) - 3 * 86400, "/etc/enc.yaml", "/pki/sa.key", ("kms:vault",))
    text = said(replace(backup, control_plane_files=files))
    assert "/etc/enc.yaml, the service account key /pki/sa.key and the CAs, as cp1 had them 3 days ago" in text
    assert "`restic --repo s3:https://store.test/etcd --no-lock restore 01234567 " in text
    assert "keeps its key elsewhere" in text
    assert "lacks" not in text
