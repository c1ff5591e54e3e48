"""No mistake in the input passes without a word."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from lab import etcd, playbook, programs
from support.advice import status
from support.breakages import hands, units
from support.clusters import assert_voters, boot, by_hand, refusal

slow = pytest.mark.slow


@pytest.mark.parametrize("name", ["backup", "status", "cluster"])
def test_a_group_without_hosts_fails_the_run(tmp_path, name):
    inventory = tmp_path / "hosts.ini"
    inventory.write_text("[etcd]\n[databases]\ndb1 ansible_connection=local\n")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/job.yml").write_text(json.dumps([{"import_playbook": f"quorate.etcd.{name}"}]))
    programs = Path(sys.executable).parent
    for command, cause in (
        (
            [programs / "ansible-playbook", "-i", inventory, f"quorate.etcd.{name}", "-e", "etcd_group=etdc"],
            "no group etdc",
        ),
        ([programs / "ansible-runner", "run", tmp_path, "--inventory", inventory, "-p", "job.yml"], "etcd is empty"),
    ):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, env=playbook.environment(tmp_path), **options)
        assert done.returncode != 0
        assert f"{cause}. These groups have hosts: databases." in " ".join(done.stdout.split()), done.stdout


@pytest.mark.slow
@pytest.mark.supplied
def test_a_misspelt_setting_or_variable_draws_a_warning_and_no_restart(lab):
    (host,) = by_hand(lab, 1)
    pid = host.main_pid()
    variables = {
        "etcd_settings": {"ETCD_QUOTA_BACKEND_BYTE": 1, "ETDC_MAX_WALS": 9, "MAX_SNAPSHOTS": 9, "ETCDCTL_API": 3},
        **dict.fromkeys(("etcd_backup_fetch_dir", "etcd_cert_dir", "etcd_events_cluster_setup"), "/tmp"),
    }
    run = lab.playbook("cluster", vars=variables)
    for warning in (
        "does not know ETCD_QUOTA_BACKEND_BYTE, so it has no effect. Did you mean ETCD_QUOTA_BACKEND_BYTES?",
        "etcd_backup_fetch_dir is not one of quorate.etcd's, and is ignored. Did you mean etcd_backup_fetch?",
        "does not know ETDC_MAX_WALS, so it has no effect. Did you mean ETCD_MAX_WALS?",
        "does not know MAX_SNAPSHOTS, so it has no effect. Did you mean ETCD_MAX_SNAPSHOTS?",
    ):
        assert warning in run.output, run.output
    assert "etcd_cert_dir" not in run.output and "etcd_events" not in run.output
    assert (host.main_pid(), "QUOTA" in host.read(units.ENV), "ETCDCTL_API" in host.read(units.ENV)) == (
        pid,
        False,
        True,
    )
    assert lab.playbook("cluster", vars=variables).changed == 0


@slow
@pytest.mark.parametrize("version", ["3.3", "3.4", programs.DEFAULT])
def test_status_names_the_settings_in_a_file_that_this_etcd_does_not_know(lab, version):
    """The last is a flag that the help leaves out in some versions."""
    settings = {"ETCD_SNAPSHOT_CONT": 5, "ETCD_LOG_LEVEL": "info", "ETCD_ENABLE_PPROF": False, "ETCD_MAX_WALS": 5}
    by_hand(lab, 1, settings={**settings, "ETCD_INITIAL_ELECTION_TICK_ADVANCE": True}, etcd=version)
    causes = [finding["cause"] for finding in status(lab)["findings"] if finding["code"] == "unknown-setting"]
    assert len(causes) == (2 if version == "3.3" else 1), causes
    assert causes[-1].endswith("ETCD_SNAPSHOT_CONT, so it has no effect. Did you mean ETCD_SNAPSHOT_COUNT?")


@slow
def test_typed_values_mean_what_they_meant_and_a_rerun_settles(lab):
    hosts = by_hand(lab, 3)
    typed = 'ETCD_LOG_LEVEL="debug"\nETCD_HOST_WHITELIST=*,${X}\nGOMAXPROCS=3\n'
    differing = {"etcd2": {"etcd_allow_downtime": True}}
    refusal(
        lab, "cluster", {"etcd": hosts}, "etcd2: etcd_allow_downtime is not the same as on etcd1", host_vars=differing
    )
    lab.playbook("cluster", vars={"etcd_settings": typed})
    expected = {"ETCD_LOG_LEVEL": "debug", "ETCD_HOST_WHITELIST": "*,${X}", "GOMAXPROCS": "3"}
    assert expected.items() <= hosts[0].environment().items()
    assert lab.playbook("cluster", vars={"etcd_settings": typed}).changed == 0
    assert status(lab)["findings"] == []
    lab.playbook("remove", vars={"etcd_remove": int(etcd.status(hosts[2]).member_id, 16)})
    assert_voters(hosts[:2])


@slow
def test_hosts_whose_names_sound_secret_are_restored_with_their_api_server(lab, tmp_path):
    hosts = lab.hosts("secrets-etcd-1", "secrets-etcd-2")
    lab.playbook("cluster", vars={"etcd_bootstrap_size": 2, "etcd_tls": "disabled"})
    assert lab.playbook("cluster").changed == 0
    server = lab.kube.unit(hosts[0], [f"http://{host.address}:2379" for host in hosts])
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}
    lab.playbook("restore", groups, vars=hands.restore_variables(lab, tmp_path, hosts[0]))
    assert server.ready()


@slow
def test_a_restore_says_whose_snapshot_it_is_and_what_the_clients_will_find_changed(lab, tmp_path):
    (theirs,) = by_hand(lab, 1, settings={"ETCD_INITIAL_CLUSTER_TOKEN": "theirs"})
    snapshot, their_id = hands.back_up(lab, tmp_path), etcd.status(theirs).cluster_id
    renamed = tmp_path / "snapshot.db"
    renamed.write_bytes(snapshot.read_bytes())
    os.utime(renamed, (0, time.time() - 3.5 * 86400))
    hosts = by_hand(lab, 1)
    for path, told in (
        (snapshot, f"The snapshot is of the cluster {their_id} with etcd1, and was taken "),
        (renamed, "The snapshot is of a cluster with etcd1, and its file was last changed 3 days ago."),
    ):
        other = "That is NOT the cluster that these hosts hold."
        refusal(lab, "restore", {"etcd": hosts}, told, other, vars={"etcd_restore_from": str(path)})
    own = refusal(lab, "restore", {"etcd": hosts}, vars={"etcd_restore_from": str(hands.back_up(lab, tmp_path))})
    assert "The snapshot is of the cluster" in own.output and "NOT" not in own.output

    boot(lab, 1)
    variables = {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": "empty", "etcd_tls": "generate"}
    run = lab.playbook("restore", vars=variables)
    assert "The restored cluster gets a new CA" in run.output
    assert "The restored cluster serves https, the old one served http." in run.output
