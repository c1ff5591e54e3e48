"""A kubeadm control plane whose etcd has a new address, while the rest of it still has the old one."""

from __future__ import annotations

import hashlib
import shlex
from collections.abc import Iterable, Iterator

from .....module_utils._base.urls import Url, is_ip
from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.record import AddressMove, MovedMember
from ...hosts.placement import Placement
from ...hosts.world import Host
from ...tls import trust

_CONFIGURATION = "/root/kubeadm-readdress.yaml"
_NEW_CERTIFICATES = "/etc/kubernetes/pki/readdress"
# The key of the mark: in a comment in a file, and in an annotation of a ConfigMap.
_MARK = "quorate-readdress"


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
    lines = _commands(placement, move, moved, server, placed.member.name, address)
    commands = "; then ".join(f"`{line}`" for line in lines)
    fix = (
        f"Run these there as root: {commands}. Where they have an old address, also correct kubelet's --node-ip, your "
        "copies of admin.conf, a load balancer, and kubelet.conf on the other nodes."
    )
    yield Finding(severity, "moved", server.name, cause, fix)


def _commands(
    placement: Placement, move: AddressMove, own: MovedMember, server: Host, node_name: str, address: str
) -> list[str]:
    """The certificate is replaced last, so the finding stays as long as it lacks the new address.

    Each can be run any number of times, and on every control plane. One control plane's new address may be another's
    old one, so the addresses do not show whether a file or ConfigMap has been corrected. A mark does, which is written
    in the same step. It replaces the mark of an earlier move, as that move may be made again.
    """
    move_id = _move_id(move)
    replace_addresses = _sed_script(_address_changes(placement, move))
    replace_own_address = _sed_script((old, address) for old in own.old_addresses)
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
    files = "*.conf manifests/kube-apiserver.yaml"
    comment = f"# {_MARK}={move_id}"
    # readdress has corrected --etcd-servers already.
    edit_file = ("-e", f"1i {comment}", "-e", f"/^# {_MARK}=/d;/--etcd-servers=/b;{replace_addresses}")
    correct_the_files = (
        "cd /etc/kubernetes",
        "systemctl stop kubelet",
        f"grep -L {shlex.quote(comment)} {files} | xargs -r sed -i {shlex.join(edit_file)}",
        # `kubeadm upgrade` cannot read this file with a comment. It has only this host's address, and needs no mark.
        f"sed -i {shlex.quote(replace_own_address)} /var/lib/kubelet/kubeadm-flags.env",
        # A kubelet that reaches no API server would leave the old pods running, on the new ones' ports.
        "(pkill -x 'kube-apiserver|kube-controller|kube-scheduler' || true)",
        "systemctl start kubelet",
        f"timeout 300 sh -c {shlex.quote(f'until {kubectl} get --raw /readyz; do sleep 3; done')}",
    )
    # `replace` fails if the ConfigMap has changed since `get`, as when another control plane corrects it meanwhile.
    edit_config_map = (
        f"printf '%s\\n' \"$cm\" | sed {shlex.quote(replace_addresses)} | "
        f"$k annotate --local --overwrite -f - -o yaml {_MARK}={move_id} | $k replace -f -"
    )
    correct_the_config_maps = (
        f"k={shlex.quote(kubectl)}",
        "correct() { cm=$($k -n $1 get cm $2 --ignore-not-found -o yaml) && "
        f"case $cm in ''|*{move_id}*) ;; *) {edit_config_map};; esac; }}",
        "correct kube-system kubeadm-config",
        "correct kube-system kube-proxy",
        "correct kube-public cluster-info",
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


def _move_id(move: AddressMove) -> str:
    """It has the members' IDs, because a swap and the swap back change the same addresses."""
    changes = sorted(f"{moved.id} {old} {moved.address}" for moved in move.members for old in moved.old_addresses)
    return "move-" + hashlib.sha256("\n".join(changes).encode()).hexdigest()[:8]


def _address_changes(placement: Placement, move: AddressMove) -> Iterator[tuple[str, str]]:
    """The old and the new address of every control plane, as one of them may be the cluster's endpoint.

    One whose host is away counts too, as a file that has the mark is not corrected again.
    """
    networks = {placed.member.id: placed.host.node.network for placed in placement.members}
    for moved in move.members:
        new = networks[moved.id].own_address(moved.address) if moved.id in networks else moved.address
        if is_ip(new):
            yield from ((old, new) for old in moved.old_addresses)


def _sed_script(changes: Iterable[tuple[str, str]]) -> str:
    """A new address has a prefix until the last rule, so that no other rule takes it for an old one."""
    rules = []
    for old, new in changes:
        if is_ip(old):
            pattern = old.replace(".", "\\.")
            rules.append(f"s/\\b{pattern}\\b/_MOVED_{new}/g")
    return ";".join([*rules, "s/_MOVED_//g"])
