"""One real kubeadm control plane that is in trouble, and the page for people who come from kubeadm."""

import pytest
from lab import control_plane, etcd, store, wait_until
from support.advice import run_fix, status
from support.backups import SELDOM, fire, result_of
from support.clusters import refusal, set_aside
from support.pages import blocks, reader_of
from support.salvaging import salvage_by_status
from support.securing import ROOT_LOGIN, SECURED, authentication_is_on
from support.stacked import MANIFESTS, assert_moved, assert_whole, control_planes, pid_of

pytestmark = pytest.mark.slow
PAGE = "docs/how-to/kubeadm.md"


def test_restore_after_a_reboot_with_damaged_data(lab, tmp_path):
    """No etcd runs whose programs could be copied, and a kubelet that has seen no API server drops no pod."""
    (server,) = control_planes(lab, 1)
    host, cluster_id = server.host, etcd.status(server.host).cluster_id
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    host.run("systemctl stop kubelet && pkill -KILL --exact etcd")
    host.run("dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=8 conv=notrunc")
    host.power_off()
    host.power_on()
    wait_until(lambda: "The journal of cp1 says" in status(lab).only_error("no-quorum")["cause"], "etcd to fail", 120)

    lab.playbook(
        "restore", vars={"etcd_restore_from": str(next(tmp_path.iterdir())), "etcd_restore_confirm": cluster_id}
    )
    assert_whole([server])
    assert set_aside(host)
    assert not pid_of(host, "etcdctl")
    assert status(lab)["findings"] == []


def test_data_in_another_folder_of_the_host_stays_there(lab, tmp_path):
    """That is what a restore by hand usually leaves."""
    (server,) = control_planes(lab, 1)
    host = server.host
    host.run("systemctl stop kubelet && pkill -KILL --exact etcd && mv /var/lib/etcd /var/lib/restored")
    host.run(f"sed -i 's|path: /var/lib/etcd$|path: /var/lib/restored|' {control_plane.ETCD_MANIFEST}")
    host.run("systemctl start kubelet")
    wait_until(lambda: pid_of(host, "etcd"), "etcd to start", 120)
    server.wait_ready()
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    server.create_configmap("newer")
    variables = {
        "etcd_restore_from": str(next(tmp_path.iterdir())),
        "etcd_restore_confirm": etcd.status(host).cluster_id,
    }
    lab.playbook("restore", vars=variables)
    assert_whole([server])
    assert server.get_configmap("newer") is None
    assert host.exists("/var/lib/restored/member")
    assert not host.exists("/var/lib/etcd/member")


def test_what_stops_the_only_member_needs_permission_and_a_kubelet_that_follows_the_manifest(lab):
    (server,) = control_planes(lab, 1)
    host, groups, allowed = server.host, {"etcd": [server.host]}, {"etcd_allow_downtime": True}
    refusal(lab, "restart", groups, "etcd_allow_downtime")
    refusal(lab, "defrag", groups, "etcd_allow_downtime", vars={"etcd_defrag_compact": True})
    refusal(lab, "remove", groups, "is the last voter", vars={"etcd_remove": "cp1"})

    copy = f"{control_plane.ETCD_MANIFEST}.bak"
    # kubelet is held still, or it would start to swap the two pods.
    host.run(f"systemctl kill --signal=STOP kubelet && cp {control_plane.ETCD_MANIFEST} {copy}")
    assert f"Move {copy} out of {MANIFESTS}" in status(lab).only_error("shadowed-manifest", host)["remedy"]
    refusal(lab, "restart", groups, "defines the same pod", vars=allowed)
    host.run(f"mv {copy} /root/ && systemctl kill --signal=KILL kubelet && systemctl stop kubelet")
    refusal(lab, "restart", groups, "systemctl start kubelet", vars=allowed)
    host.run("systemctl start kubelet")

    before = pid_of(host, "etcd")
    run = lab.playbook("restart", vars=allowed)
    print(f"The restart of the only member took {run.seconds:.0f} s.")
    assert pid_of(host, "etcd") not in (0, before)
    assert_whole([server])

    # As a run leaves it that is stopped between the two moves of the manifest.
    host.run(f"mkdir {MANIFESTS}.held && mv {control_plane.ETCD_MANIFEST} {MANIFESTS}.held/")
    host.run("systemctl restart kubelet; pkill -KILL --exact etcd", check=False)
    wait_until(lambda: not pid_of(host, "etcd"), "etcd to stop")
    run_fix(lab, status(lab).only_error("no-quorum"))
    server.wait_ready()
    assert_whole([server])


def test_a_member_that_exits_on_its_flags_gets_the_settings_that_mend_them(lab):
    (server,) = control_planes(lab, 1)
    host = server.host
    host.run("systemctl stop kubelet && pkill -KILL --exact etcd")
    # sshd has this port.
    flag = "--listen-client-http-urls=https://0.0.0.0:22"
    host.run(f"sed -i 's|^    - etcd$|&\\n    - {flag}|' {control_plane.ETCD_MANIFEST}")
    host.run("systemctl start kubelet")
    wait_until(lambda: "The journal of cp1 says" in status(lab).only_error("no-quorum")["cause"], "etcd to fail", 120)
    lab.playbook("cluster", vars={"etcd_settings": {"ETCD_LISTEN_CLIENT_HTTP_URLS": None}})
    server.wait_ready()
    assert_whole([server])


def test_the_printed_etcdctl_command_runs_and_authentication_leaves_kubeadm_working(lab):
    (server,) = control_planes(lab, 1)
    host = server.host
    command = lab.playbook("cluster").output.partition("run this on cp1:\n")[2].splitlines()[0]
    done = host.run(command)
    assert "is healthy" in done.stdout + done.stderr
    lab.playbook("access", vars=SECURED)
    assert authentication_is_on(host) and host.etcdctl("user", "list").stdout
    lab.playbook("restart", vars={**ROOT_LOGIN, "etcd_allow_downtime": True})
    assert_whole([server])


def test_every_command_of_the_page_runs(lab, tmp_path):
    (server,) = control_planes(lab, 1, "etcd1", "etcd2", "etcd3")
    hosts, follow = list(lab), reader_of(lab, tmp_path)
    inventories = blocks(PAGE, "ini")
    for name, inventory in zip(("inventory.ini", "moving.ini", "external.ini"), inventories, strict=True):
        for number, host in zip((10, 11, 12, 13), hosts, strict=True):
            inventory = inventory.replace(f"192.0.2.{number}", host.address)
        assert "192.0.2." not in inventory
        (tmp_path / name).write_text(inventory)
    for script in blocks(PAGE, "sh"):
        if "CLUSTER_ID" in script:
            script = script.replace("CLUSTER_ID", etcd.status(server.host).cluster_id)
            script = script.replace("SNAPSHOT", next((tmp_path / "snapshots").iterdir()).name)
        follow(script)
    assert_moved([server], hosts[1:])


def test_a_stacked_member_has_the_schedule_and_comes_back_from_the_repository(lab):
    (server,) = control_planes(lab, 1, "store")
    host, bucket = server.host, store.minio(lab["store"])
    store.offer_restic([host])
    lab.playbook("cluster", {"etcd": [host]}, vars={**bucket.variables, "etcd_backup_schedule": SELDOM})
    assert fire(host) == []
    assert bucket.restic("dump", "latest", "/ca.key") == host.read("/etc/kubernetes/pki/etcd/ca.key")
    server.create_configmap("newer")
    latest, pid = {**bucket.variables, "etcd_restore_backup": "latest"}, pid_of(host, "etcd")
    assert result_of(lab, "verify_backup", [host], **latest)[0]["verified_backup"]["keys"] > 100
    assert pid_of(host, "etcd") == pid
    lab.playbook("restore", {"etcd": [host]}, vars={**latest, "etcd_restore_confirm": etcd.status(host).cluster_id})
    assert_whole([server])
    assert server.get_configmap("newer") is None
    assert fire(host) == []


def test_a_damaged_database_is_salvaged_with_no_backup(lab):
    (server,) = control_planes(lab, 1)
    host = server.host
    server.create_configmap("in-no-backup")
    host.run("systemctl stop kubelet && pkill -KILL --exact etcd")
    host.run("dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=40 conv=notrunc")
    host.power_off()
    host.power_on()
    wait_until(lambda: "The journal of cp1 says" in status(lab).only_error("no-quorum")["cause"], "etcd to fail", 120)

    confirmation = salvage_by_status(lab, "snap/db is damaged")
    assert "under /registry/clusterroles/" in confirmation and "Nothing is lost" in confirmation
    assert_whole([server])
    assert server.get_configmap("in-no-backup")
    assert set_aside(host)
