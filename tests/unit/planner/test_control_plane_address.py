"""The commands for a control plane with a new address, run by sh and sed on files in a scratch folder."""

import os
import re
import subprocess
from dataclasses import replace

import pytest
from support.simulation import building as b
from support.simulation import observation
from support.simulation.diagnosis import diagnose
from support.simulation.playbook import play

FIRST = {"node1": "192.0.2.1", "node2": "192.0.2.2"}
SWAPPED = {"node1": "192.0.2.2", "node2": "192.0.2.1"}
SHIFTED = {"node1": "192.0.2.2", "node2": "192.0.2.102"}
MANIFEST = "etc/kubernetes/manifests/kube-apiserver.yaml"
KUBELET_FLAGS = "var/lib/kubelet/kubeadm-flags.env"
# Each ConfigMap is a file with its name, whose first line is that name. `replace` fails for the one in $FAILING.
KUBECTL = r"""
while [ $# -gt 0 ]; do
    case $1 in
    get)
        for word; do
            if [ -f "$CONFIG_MAPS/$word" ]; then cat "$CONFIG_MAPS/$word"; fi
        done
        exit;;
    annotate)
        for last; do :; done
        grep -v "^${last%=*}: " && echo "${last%=*}: ${last#*=}"
        exit;;
    replace)
        awk '/^name: / { name = $2 } name == ENVIRON["FAILING"] { exit 1 } { print > ENVIRON["CONFIG_MAPS"] "/" name }
             END { if (!NR) exit 1 }'
        exit;;
    esac
    shift
done
"""


def files_at(addresses):
    """What kubeadm writes for these addresses. node1 is the cluster's endpoint."""
    endpoint = f"server: https://{addresses['node1']}:6443\n"
    names = f"certSANs: [{', '.join(addresses.values())}, 192.0.2.11]\n"
    files = {
        "maps/kubeadm-config": f"name: kubeadm-config\n{endpoint}{names}",
        "maps/kube-proxy": f"name: kube-proxy\n{endpoint}",
        "maps/cluster-info": f"name: cluster-info\n{endpoint}",
    }
    for name, address in addresses.items():
        files[f"{name}/etc/kubernetes/admin.conf"] = endpoint
        files[f"{name}/etc/kubernetes/scheduler.conf"] = f"server: https://{address}:6443\n"
        files[f"{name}/{MANIFEST}"] = f"- --advertise-address={address}\n"
        files[f"{name}/{KUBELET_FLAGS}"] = f'KUBELET_KUBEADM_ARGS="--node-ip={address}"\n'
    return files


class ControlPlanes:
    """Three simulated ones. The two that move have a folder each, and share one of ConfigMaps."""

    def __init__(self, folder):
        self.folder = folder
        self.simulated = b.build_stacked(3)
        self.advertised = {}
        stand_ins = {"bin/kubectl": KUBECTL, "bin/systemctl": "", "bin/pkill": ""}
        for name, text in files_at(FIRST).items():
            self.write(name, text)
        for name, script in stand_ins.items():
            self.write(name, f"#!/bin/sh\n{script}")
            (folder / name).chmod(0o755)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def move(self, addresses):
        self.advertised = {name: self.simulated[name].address for name in addresses}
        assert play(b.boot_at(self.simulated, **addresses), "readdress").end == "done"

    def commands(self, name):
        """The first two, with this host's folder in front of each absolute path."""
        (finding,) = (one for one in diagnose(self.simulated).findings if (one.code, one.host) == ("moved", name))
        (self.folder / name / "root").mkdir(exist_ok=True)
        commands = re.findall(r"`([^`]*)`", finding.remedy)[:2]
        return [re.sub(r"(?=/etc/|/var/|/root/)", str(self.folder / name), command) for command in commands]

    def run(self, command, failing="none"):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        environment = {"PATH": path, "CONFIG_MAPS": str(self.folder / "maps"), "FAILING": failing}
        return subprocess.run(["sh", "-c", command], cwd=self.folder, env=environment, check=False).returncode

    def correct(self, *names):
        for name in names:
            for command in self.commands(name):
                assert self.run(command) == 0

    def assert_at(self, addresses, lacking=()):
        for name, expected in files_at(addresses).items():
            if name in lacking:
                continue
            text = (self.folder / name).read_text()
            # `kubeadm upgrade` cannot read kubelet's flags beside a comment.
            if not name.endswith(KUBELET_FLAGS):
                text = re.sub(r"(?m)^(# )?quorate-readdress.*\n", "", text, count=1)
            assert text == expected, name


@pytest.fixture
def planes(tmp_path, monkeypatch):
    planes = ControlPlanes(tmp_path)
    describe = observation.describe

    def described(simulated, server):
        address = planes.advertised.get(server.name, "")
        return replace(describe(simulated, server), made_by_kubeadm=True, advertise_address=address)

    monkeypatch.setattr(observation, "describe", described)
    return planes


@pytest.mark.parametrize("addresses", [SWAPPED, SHIFTED])
def test_the_commands_can_be_run_again_and_on_every_control_plane(planes, addresses):
    planes.move(addresses)
    for _ in range(2):
        planes.correct("node1", "node2")
        planes.assert_at(addresses)


def test_a_move_back_and_the_same_move_again_are_not_skipped(planes):
    for addresses in (SWAPPED, FIRST, SWAPPED, {"node1": "192.0.2.101", "node2": "192.0.2.102"}):
        planes.move(addresses)
        planes.correct("node1", "node2", "node1")
        planes.assert_at(addresses)


def test_a_failure_between_two_config_maps_is_mended_by_the_next_run(planes):
    planes.move(SWAPPED)
    assert planes.run(planes.commands("node1")[1], failing="kube-proxy") != 0
    planes.correct("node1", "node2")
    planes.assert_at(SWAPPED)


def test_a_cluster_may_have_no_kube_proxy(planes):
    (planes.folder / "maps/kube-proxy").unlink()
    planes.move(SWAPPED)
    planes.correct("node1", "node2")
    planes.assert_at(SWAPPED, lacking=["maps/kube-proxy"])


def test_the_address_of_a_control_plane_that_is_away_is_corrected_too(planes):
    planes.move(SWAPPED)
    planes.simulated["node1"].ssh = False
    planes.correct("node2")
    planes.simulated["node1"].ssh = True
    planes.correct("node1", "node2")
    planes.assert_at(SWAPPED)


def test_the_endpoints_that_readdress_has_corrected_stay(planes):
    planes.move(SHIFTED)
    endpoints = f"- --etcd-servers=https://{SHIFTED['node1']}:2379\n"
    planes.write(f"node1/{MANIFEST}", endpoints)
    planes.correct("node1")
    assert (planes.folder / "node1" / MANIFEST).read_text().endswith(endpoints)
