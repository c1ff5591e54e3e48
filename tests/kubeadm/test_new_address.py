"""Control planes from the real `kubeadm init` boot at new addresses."""

import pytest
from lab import control_plane, etcd, wait_until
from support.advice import run_fix, status
from support.clusters import refusal, set_aside
from support.moving import boot_at, kubeadms_commands, run_kubeadms_commands
from support.stacked import assert_whole, control_planes

pytestmark = pytest.mark.slow
KUBECTL = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "--namespace=kube-system"]


def serves_the_old_object(host):
    return host.run([*KUBECTL, "get", "configmap", "precious"], check=False).returncode == 0


def renewals(host):
    leases = [*KUBECTL, "get", "lease", "kube-scheduler", "kube-controller-manager"]
    return host.run([*leases, "--output=jsonpath={.items[*].spec.renewTime}"]).stdout.split()


def assert_a_second_run_keeps_the_config_maps(host, command):
    # The certificate still lacks the new address.
    read = [*KUBECTL, "--tls-server-name=kubernetes", "get", "configmap", "kubeadm-config", "--output=yaml"]
    before = host.run(read).stdout
    assert "quorate-readdress: move-" in before
    assert "replaced" not in host.run(command).stdout
    assert host.run(read).stdout == before


def assert_a_failure_keeps_the_certificate(host, command):
    pki = "/etc/kubernetes/pki"
    before = host.read(f"{pki}/apiserver.crt")
    host.run(["mv", f"{pki}/ca.key", "/root/ca.key"])
    assert host.run(command, check=False).returncode != 0
    host.run(["mv", "/root/ca.key", f"{pki}/ca.key"])
    assert host.read(f"{pki}/apiserver.crt") == before


@pytest.mark.long
def test_a_single_node(lab, tmp_path):
    (server,) = control_planes(lab, 1)
    host = server.host
    before = etcd.status(host)
    old = host.address
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    host.readdress()

    restoring = {"etcd_restore_from": str(next(tmp_path.iterdir())), "etcd_restore_confirm": before.cluster_id}
    refusal(lab, "restore", {"etcd": [host]}, "which this host no longer has", "quorate.etcd.readdress", vars=restoring)
    run = run_fix(lab, status(lab).only_error("moved", host))
    after = etcd.status(host)
    assert (after.cluster_id, after.member_id) == (before.cluster_id, before.member_id)
    assert f"{old}:" not in host.read(control_plane.ETCD_MANIFEST)

    assert "kubeadm init phase certs apiserver" in " ".join(run.output.split())
    commands = kubeadms_commands(lab, host)
    run_kubeadms_commands(lab, host, commands[:-1])
    assert_a_second_run_keeps_the_config_maps(host, commands[1])
    assert_a_failure_keeps_the_certificate(host, commands[-1])
    assert kubeadms_commands(lab, host) == commands
    run_kubeadms_commands(lab, host, commands[-1:])
    node = [*KUBECTL, "get", "node", host.name, "--output=jsonpath={.status.addresses[*].address}"]
    wait_until(lambda: host.address in host.run(node, check=False).stdout.split(), "kubelet to report its address", 180)
    wait_until(lambda: serves_the_old_object(host), "kubectl to serve the object", 180)
    assert_whole([server])
    assert not set_aside(host)
    assert f"{host.address}:6443" in control_plane.cluster_configuration(server)
    stale = renewals(host)
    wait_until(lambda: not set(stale) & set(renewals(host)), "the controllers to lead again", 120)
    assert status(lab).errors == []


@pytest.mark.long
def test_two_control_planes(lab):
    servers = control_planes(lab, 2)
    hosts = [server.host for server in servers]
    before = [member.id for member in etcd.members(hosts[0])]
    boot_at(hosts, [lab.free_address() for _ in hosts])
    run_fix(lab, status(lab).errors[0])
    assert [member.id for member in etcd.members(hosts[0])] == before
    for host in hosts:
        run_kubeadms_commands(lab, host)
    for host in hosts:
        wait_until(lambda host=host: serves_the_old_object(host), "kubectl to serve the object", 180)
    assert status(lab).errors == []
