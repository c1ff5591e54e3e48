"""A kubeadm control plane whose etcd has a new address, while the rest of it still has the old one."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from .....module_utils._base.urls import Url, is_ip
from .....module_utils._model.findings import ERROR, WARNING, Finding
from ...hosts.placement import Placement
from ...hosts.world import Host
from ...tls import trust

_CONFIGURATION = "/root/kubeadm-readdress.yaml"
_NEW_CERTIFICATES = "/etc/kubernetes/pki/readdress"


def of_control_plane_address(placement: Placement, server: Host) -> Iterator[Finding]:
    move = placement.record.address_move
    placed = next((placed for placed in placement.members if placed.host.name == server.name), None)
    if not move or not placed or not server.apiserver.made_by_kubeadm:
        return
    moved = move.of_member(placed.member.id)
    if not moved or not placed.member.healthy:
        return
    network = placed.host.node.network
    address = network.own_address(moved.address)
    advertised = server.apiserver.advertise_address
    certificate = trust.first_of(server.apiserver.own_certificates.get(server.apiserver.serving_cert_file, ""))
    if advertised in moved.old_addresses and address not in ("", advertised):
        cause = f"etcd has moved to {address}, and kubeadm's other files still have {advertised}."
    elif advertised == address and certificate and not certificate.covers(address):
        cause = f"The API server has moved to {address}, and its certificate lacks that address."
    else:
        return
    severity = WARNING if advertised != address and advertised in network.addresses else ERROR
    commands = "; then ".join(f"`{line}`" for line in _commands(placement, server, placed.member.name, address))
    fix = (
        f"Run these there as root: {commands}. Where they have an old address, also correct kubelet's --node-ip, your "
        "copies of admin.conf, a load balancer, and kubelet.conf on the other nodes."
    )
    yield Finding(severity, "moved", server.name, cause, fix)


def _commands(placement: Placement, server: Host, node_name: str, address: str) -> list[str]:
    """The certificate is replaced last, so the finding stays until all have been run.

    Each can be run again after a failure, unless one control plane's new address is another's old one. The first two
    would then change that address a second time.
    """
    replace_addresses = shlex.quote(_sed_script(placement))
    port = server.apiserver.port
    api = f"--server={Url('https', address, int(port))}"
    kubectl = f"kubectl --kubeconfig=/etc/kubernetes/admin.conf {api} --tls-server-name=kubernetes"
    local_settings = (
        f"certificatesDir: {_NEW_CERTIFICATES}",
        "---",
        "kind: InitConfiguration",
        "localAPIEndpoint:",
        f'  advertiseAddress: "{address}"',
        f"  bindPort: {port}",
        "nodeRegistration:",
        f'  name: "{node_name}"',
    )
    files = "*.conf manifests/kube-apiserver.yaml /var/lib/kubelet/kubeadm-flags.env"
    correct_the_files = (
        "cd /etc/kubernetes",
        "systemctl stop kubelet",
        f"sed -i {replace_addresses} {files}",
        # A kubelet that reaches no API server would leave the old pods running, on the new ones' ports.
        "(pkill -x 'kube-apiserver|kube-controller|kube-scheduler' || true)",
        "systemctl start kubelet",
        f"timeout 300 sh -c {shlex.quote(f'until {kubectl} get --raw /readyz; do sleep 3; done')}",
    )
    correct_the_config_maps = (
        f"k={shlex.quote(kubectl)}",
        f"$k -n kube-system get cm kubeadm-config kube-proxy --ignore-not-found -o yaml | sed {replace_addresses} | "
        "$k replace -f -",
        f"$k -n kube-public get cm cluster-info -o yaml | sed {replace_addresses} | $k replace -f -",
        "$k -n kube-system delete pod -l k8s-app=kube-proxy --wait=false",
        f"$k -n kube-system get cm kubeadm-config -o jsonpath='{{.data.ClusterConfiguration}}' > {_CONFIGURATION}",
    )
    issue_the_certificate = (
        "cd /etc/kubernetes/pki",
        f"version=$(grep ^apiVersion {_CONFIGURATION})",
        f"grep -v ^certificatesDir: {_CONFIGURATION} > {_CONFIGURATION}.init",
        f"printf '%s\\n' {shlex.join(local_settings)} \"$version\" >> {_CONFIGURATION}.init",
        f"kubeadm config validate --config {_CONFIGURATION}.init",
        # kubeadm replaces no certificate. It gets a folder of its own, so that the old one stays if kubeadm fails.
        f"rm -rf {_NEW_CERTIFICATES}",
        f"mkdir {_NEW_CERTIFICATES}",
        f"ln -s ../ca.crt ../ca.key {_NEW_CERTIFICATES}",
        f"kubeadm init phase certs apiserver --config {_CONFIGURATION}.init",
        f"mv --backup=numbered {_NEW_CERTIFICATES}/apiserver.key {_NEW_CERTIFICATES}/apiserver.crt .",
        f"rm -r {_NEW_CERTIFICATES}",
        "systemctl restart kubelet",
    )
    return [" && ".join(parts) for parts in (correct_the_files, correct_the_config_maps, issue_the_certificate)]


def _sed_script(placement: Placement) -> str:
    """It has every control plane's addresses, as one of them may be the cluster's endpoint."""
    move = placement.record.address_move
    rules = []
    for placed in placement.members:
        moved = move.of_member(placed.member.id) if move else None
        new = placed.host.node.network.own_address(moved.address) if moved else ""
        if moved and new:
            olds = [old.replace(".", "\\.") for old in moved.old_addresses if is_ip(old)]
            rules += [f"s/\\b{old}\\b/{new}/g" for old in olds]
    # After one rule has changed a line, `t` skips the others, which could change it back.
    return ";t;".join(rules)
