"""`backup` and `restore`."""

import hashlib
import stat
import subprocess

import pytest
from lab import etcd, handbuilt, programs
from support.breakages.hands import back_up
from support.clusters import PACKAGE, assert_voters, boot, by_hand, fill, found, refusal, set_aside, use_own_tls
from support.watchers import assert_watcher_is_told, quiet_old_cluster

slow = pytest.mark.slow


def everything(host, prefix):
    return host.etcdctl("get", "--prefix", prefix).stdout


@slow
@pytest.mark.long
def test_three_new_hosts_take_over_from_three_destroyed_ones(lab, tmp_path):
    old = quiet_old_cluster(lab, 3)
    (control,) = lab.add("control")
    server = lab.kube.unit(control, [f"http://{host.address}:2379" for host in old])
    server.create_configmap("old")
    fill(old[0], 3)
    keys, revision = everything(old[0], "bulk"), etcd.status(old[0]).revision
    snapshot = back_up(lab, tmp_path, {"etcd": old})
    kept = f"/var/backups/etcd/{snapshot.name}"
    assert old[0].run(["stat", "-c", "%a", kept]).stdout == "600\n"
    assert stat.S_IMODE(snapshot.stat().st_mode) == 0o600
    assert old[0].run(["sha256sum", kept]).stdout.split()[0] == hashlib.sha256(snapshot.read_bytes()).hexdigest()
    restorer = programs.etcd() / "etcdutl"
    subprocess.run([restorer, "snapshot", "restore", snapshot, f"--data-dir={tmp_path}/plain"], check=True)
    for host in old:
        host.power_off()

    new = lab.add("new1", "new2", "new3")
    groups, variables = {"etcd": new, "kube_apiserver": [control]}, {"etcd_restore_from": str(snapshot)}
    variables["etcd_tls"] = "generate"
    said = ("etcd_restore_confirm=empty", "serves https, the old one served http", "gets a new CA")
    refusal(lab, "restore", groups, *said, vars=variables)
    variables["etcd_restore_confirm"] = "empty"
    lab.playbook("restore", groups, vars=variables)
    use_own_tls(new)
    assert_voters(new)
    assert (everything(new[2], "bulk"), etcd.get(new[1], "precious")) == (keys, "data")
    assert etcd.status(new[0]).revision > revision + 1_000_000
    assert "compacted" in new[0].etcdctl("get", "precious", f"--rev={revision}", check=False).stderr
    assert server.get_configmap("old") is not None
    assert sorted(server.etcd_servers()) == [f"https://{host.address}:2379" for host in new]

    assert_watcher_is_told(new[0], revision)
    etcd.put(new[0], "newer", "write")
    assert lab.playbook("restore", groups, vars=variables).changed == 0
    assert etcd.get(new[0], "newer") == "write"


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.supplied
def test_a_survivor_keeps_every_write_and_the_lost_members_cannot_mix_in(lab):
    hosts = quiet_old_cluster(lab, 3)
    survivor = etcd.leader(hosts)
    lost, old_id = [host for host in hosts if host is not survivor], etcd.status(survivor).cluster_id
    variables = {"etcd_restore_survivor": survivor.name, "etcd_restore_confirm": old_id}
    refusal(lab, "restore", {"etcd": hosts}, "The cluster has quorum", vars=variables)
    with lab.witness([survivor]) as witness:
        etcd.put(survivor, "last", "write")
    for host in lost:
        host.power_off()
    written = survivor.etcdctl("get", "--prefix", "/witness/", "--consistency=s").stdout
    assert written.count("/witness/") >= witness.result.acknowledged > 0
    refusal(lab, "cluster", {"etcd": hosts}, "no quorum", "quorate.etcd.restore")

    new, revision = lab.add("new1", "new2"), etcd.status(survivor).revision
    lab.playbook("restore", {"etcd": [*hosts, *new]}, vars=variables)
    assert_voters([survivor, *new])
    assert (everything(new[0], "/witness/"), etcd.get(new[1], "last")) == (written, "write")
    assert len(set_aside(survivor)) == 1
    assert_watcher_is_told(new[0], revision)
    for host in lost:
        host.power_on()
    etcd.wait_healthy(*lost)
    assert etcd.status(lost[0]).cluster_id == old_id != etcd.status(survivor).cluster_id
    assert_voters([survivor, *new])
    refusal(lab, "cluster", {"etcd": [*hosts, *new]}, "both take writes")


@pytest.mark.slow
@pytest.mark.supplied
def test_a_damaged_snapshot_or_a_full_disk_leaves_the_cluster_untouched(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 1)
    snapshot, cluster_id = back_up(lab, tmp_path / "fetched"), etcd.status(hosts[0]).cluster_id
    whole, damaged = snapshot.read_bytes(), tmp_path / "damaged.db"
    variables = {"etcd_restore_from": str(damaged), "etcd_restore_confirm": cluster_id}
    for content, cause in (
        (whole[:-700], "truncated"),
        (whole[:9000] + b"?" + whole[9001:], "does not match its checksum"),
    ):
        damaged.write_bytes(content)
        refusal(lab, "restore", {"etcd": hosts}, cause, vars=variables)
    variables["etcd_restore_from"] = str(snapshot)
    refusal(
        lab,
        "restore",
        {"etcd": hosts},
        f"etcd_restore_confirm={cluster_id}",
        vars={**variables, "etcd_restore_confirm": "empty"},
    )
    hosts[0].run("mkdir /small && mount -t tmpfs -o size=20m none /small")
    refusal(lab, "restore", {"etcd": hosts}, "There is no space", vars={**variables, "etcd_data_dir": "/small/etcd"})


@slow
@pytest.mark.parametrize(
    "step",
    ["Note the restore", "Stop etcd", "Start the restored", "Join etcd2", "Join etcd3", "Start the API"],
)
def test_an_interrupted_restore_onto_the_same_hosts_resumes(lab, tmp_path, step):
    hosts = quiet_old_cluster(lab, 3, shape="kubeadm")
    server = lab.kube.unit(hosts[1], [f"https://{host.address}:2379" for host in hosts], tls=hosts[1].tls)
    server.create_configmap("old")
    groups, snapshot = {"etcd": hosts, "kube_apiserver": hosts[1:2]}, back_up(lab, tmp_path)
    etcd.put(hosts[0], "precious", "spoiled")
    variables = {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}
    revision = etcd.status(hosts[0]).revision
    run = lab.start_playbook("restore", groups, vars={**variables, "etcd_lock_ttl": 3})
    run.wait_for(f"TASK [quorate.etcd.etcd : {step}")
    run.kill()
    lab.playbook("restore", groups, vars=variables)
    assert_voters(hosts)
    assert etcd.get(hosts[2], "precious") == "data"
    assert server.get_configmap("old") is not None
    assert all(len(set_aside(host)) == 1 for host in hosts)
    assert_watcher_is_told(hosts[2], revision)


@slow
def test_the_most_advanced_survivor_is_chosen_even_when_it_is_stopped(lab):
    hosts = boot(lab, 5, etcd="3.4")
    found(lab, hosts, PACKAGE)
    confirm = {"etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}
    hosts[0].run("systemctl stop etcd")
    etcd.put(hosts[1], "late", "write")
    hosts[1].run("systemctl stop etcd")
    for host in hosts[2:]:
        host.power_off()
    refusal(
        lab,
        "restore",
        {"etcd": hosts},
        "etcd_restore_survivor=etcd2",
        vars={**confirm, "etcd_restore_survivor": "etcd1"},
    )
    run = lab.playbook("restore", vars={**confirm, "etcd_restore_survivor": "auto"})
    assert "cannot bump the revision" in run.output
    assert_voters(hosts[:2])
    assert etcd.get(hosts[0], "late") == "write"


@slow
def test_v2_keys_stop_backup_restore_and_upgrade(lab, tmp_path):
    hosts = by_hand(lab, 1, shape="rpm", etcd="3.3")
    hosts[0].run("etcdctl set /service/leader patroni")
    snapshot = back_up(lab, tmp_path, etcd_allow_v2_loss=True)
    restore = {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}
    for playbook, variables in (("backup", {}), ("restore", restore)):
        refusal(lab, playbook, {"etcd": hosts}, "etcd_allow_v2_loss", vars=variables)
    lab.playbook("restore", vars={**restore, "etcd_allow_v2_loss": True})
    assert etcd.get(hosts[0], "precious") == "data"

    hosts = by_hand(lab, 1, etcd="3.4", settings={"ETCD_ENABLE_V2": True})
    hosts[0].run("ETCDCTL_API=2 etcdctl set /service/leader patroni")
    refusal(lab, "upgrade", {"etcd": hosts}, "etcd_allow_v2_loss", vars={"etcd_version": "3.5"})


@slow
def test_a_relative_data_directory_and_a_reboot_in_mid_restore(lab, tmp_path):
    hosts = boot(lab, 3)
    for host in hosts:
        host.write("/etc/systemd/system/etcd.service.d/here.conf", "[Service]\nWorkingDirectory=/var/lib/etcd\n")
    handbuilt.cluster(hosts, settings={"ETCD_DATA_DIR": "infra.etcd"})
    etcd.put(hosts[0], "precious", "data")
    variables = {
        "etcd_restore_from": str(back_up(lab, tmp_path)),
        "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id,
    }
    run = lab.start_playbook("restore", vars={**variables, "etcd_lock_ttl": 3})
    run.wait_for("TASK [quorate.etcd.etcd : Start the restored")
    run.kill()
    for host in hosts[1:]:
        host.power_off()
        host.power_on()
        assert host.run("systemctl is-enabled etcd", check=False).stdout == "disabled\n"
    lab.playbook("restore", vars=variables)
    assert_voters(hosts)
    assert etcd.get(hosts[2], "precious") == "data"
    assert all(host.exists("/var/lib/etcd/infra.etcd/member") for host in hosts)
