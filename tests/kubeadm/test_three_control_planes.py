"""Three real kubeadm control planes. The tests share them, and each leaves them whole but for the last."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import control_plane, etcd, kubeadm, reboots, wait_until
from support.advice import assert_healthy, assert_same_data, consent, run_fix, status
from support.breakages import disks
from support.clusters import assert_voters, fill, refusal, set_aside
from support.stacked import (
    HELD,
    assert_whole,
    control_planes,
    flags_of,
    one_api_server_ready,
    pid_of,
    sampling,
    while_stopped,
    witnessed,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def servers(lab):
    return control_planes(lab, 3)


@pytest.fixture
def hosts(servers):
    return [server.host for server in servers]


def pids(hosts, program="etcd"):
    return [pid_of(host, program) for host in hosts]


def all_differ(before, after):
    return all(new and new != old for old, new in zip(before, after, strict=True))


def database_sizes(hosts):
    return [etcd.status(host).db_size for host in hosts]


def test_defrag(lab, servers, hosts):
    fill(hosts[0], 30)
    hosts[0].etcdctl("del", "--prefix", "bulk/")
    with witnessed(lab, hosts), one_api_server_ready(servers):
        lab.playbook("defrag", vars={"etcd_defrag_compact": True})
    assert max(database_sizes(hosts)) < 10_000_000
    assert_whole(servers)


def test_maintain_reboots_each_node_with_its_member_stopped(lab, servers, hosts, tmp_path):
    (tmp_path / "patch.yml").write_text("- ansible.builtin.shell: '! pgrep --exact etcd && touch /patched'\n")
    variables = {"etcd_maintain_tasks": str(tmp_path / "patch.yml"), "etcd_maintain_reboot": True}
    with witnessed(lab, hosts), reboots.allowed(hosts) as boots:
        lab.playbook("maintain", vars=variables)
    assert all(boots[host.name] == 1 and host.exists("/patched") for host in hosts)
    assert_whole(servers)


def test_a_setting_goes_to_the_flags_and_to_kubeadm(lab, servers, hosts):
    variables = {"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": 4294967296, "ETCD_SNAPSHOT_COUNT": 20000}}
    before = [host.fingerprint() for host in hosts]
    preview = lab.playbook("cluster", vars=variables, args=["--check", "--diff"])
    assert "+    - --quota-backend-bytes=4294967296" in preview.output
    assert "+    - name: quota-backend-bytes" in preview.output
    assert [host.fingerprint() for host in hosts] == before
    assert "extraArgs" not in control_plane.cluster_configuration(servers[0])

    with witnessed(lab, hosts), one_api_server_ready(servers):
        lab.playbook("cluster", vars=variables)
    for server in servers:
        for flags in (flags_of(server.host), control_plane.rendered(server, "etcd local", "etcd.yaml")):
            assert {"--quota-backend-bytes=4294967296", "--snapshot-count=20000"} <= set(flags)
    assert_whole(servers)
    assert lab.playbook("cluster", {"etcd": hosts, "kube_apiserver": hosts}, vars=variables).changed == 0


def test_restart(lab, servers, hosts):
    before, manifests = pids(hosts), [host.read(control_plane.ETCD_MANIFEST) for host in hosts]
    api_servers = pids(hosts, "kube-apiserver")
    with witnessed(lab, hosts), one_api_server_ready(servers):
        lab.playbook("restart")
    assert all_differ(before, pids(hosts))
    assert pids(hosts, "kube-apiserver") == api_servers
    assert [host.read(control_plane.ETCD_MANIFEST) for host in hosts] == manifests
    assert_whole(servers)


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ({"ETCD_CLIENT_CERT_ALLOWED_HOSTNAME": "localhost"}, "The change was undone"),
        ({"ETCD_ELECTION_TIMEOUT": 200}, "rolled back"),
    ],
    ids=["shuts the API server out", "stops etcd"],
)
def test_a_bad_setting_is_undone_on_the_first_member(lab, servers, hosts, setting, said):
    before, manifests = pids(hosts), [host.read(control_plane.ETCD_MANIFEST) for host in hosts]
    configuration = control_plane.cluster_configuration(servers[0])
    with witnessed(lab, hosts), one_api_server_ready(servers):
        run = lab.playbook("cluster", vars={"etcd_settings": setting}, check=False)
    assert run.rc != 0
    assert said in run.output, run.output
    assert sum(old != new for old, new in zip(before, pids(hosts), strict=True)) == 1
    assert [host.read(control_plane.ETCD_MANIFEST) for host in hosts] == manifests
    for server in servers:
        server.wait_ready()
    assert control_plane.cluster_configuration(servers[0]) == configuration
    assert_whole(servers)


def test_a_setting_that_etcd_does_not_know_never_becomes_a_flag(lab, hosts):
    run = lab.playbook("cluster", vars={"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTE": 1}})
    assert "Did you mean ETCD_QUOTA_BACKEND_BYTES?" in run.output
    assert run.changed == 0


def test_what_belongs_to_kubeadm_is_refused(lab, hosts):
    refusal(lab, "upgrade", {"etcd": hosts}, "kubeadm upgrade apply", vars={"etcd_version": "3.6"})


def test_certificates_are_renewed_under_kubeadms_names(lab, servers, hosts):
    names = ("etcd/server", "etcd/peer", "etcd/healthcheck-client", "apiserver-etcd-client")

    def certificates():
        return [pki.read_all(host.read(f"{kubeadm.PKI}/{name}.crt"))[0] for host in hosts for name in names]

    old, processes, due = certificates(), pids(hosts) + pids(hosts, "kube-apiserver"), {"etcd_cert_renew_days": 400}
    warnings = status(lab, **due)["findings"]
    # Each host has one more for Kubernetes' own certificates, which kubeadm renews.
    assert [finding["code"] for finding in warnings] == ["certificate-expiry"] * (len(old) + len(hosts))
    with witnessed(lab, hosts):
        lab.playbook("cluster", vars=due)
    for before, after in zip(old, certificates(), strict=True):
        assert after.not_after > before.not_after + 300 * pki.DAY
        assert (after.common_name, after.public_key) == (before.common_name, before.public_key)
        assert set(before.names) <= set(after.names)
    assert pids(hosts) + pids(hosts, "kube-apiserver") == processes
    left = status(lab, **due)["findings"]
    assert sorted(finding["host"] for finding in left) == [host.name for host in hosts]
    assert all("kubeadm certs renew all" in finding["remedy"] for finding in left)
    listed = json.loads(hosts[0].run("kubeadm certs check-expiration --output=json").stdout)["certificates"]
    assert sum(entry["residualTime"] > 700 * pki.DAY for entry in listed) == len(names)
    assert_whole(servers)


def test_a_member_that_is_wiped_while_it_runs_creates_no_cluster(lab, servers, hosts):
    """The first control plane's manifest lists no other member, and etcd exits when it is removed."""
    host = hosts[0]
    manifest, member = host.outside("/etc/kubernetes") / "manifests/etcd.yaml", host.outside("/var/lib/etcd") / "member"
    assert "initial-cluster-state" not in manifest.read_text()
    # The container keeps the folder that it has mounted. With that deleted, etcd would soon exit by itself.
    host.run("mv /var/lib/etcd /root/gone && mkdir /var/lib/etcd")
    assert "quorate.etcd.replace" in lab.playbook("cluster", check=False).output

    def look():
        try:
            return member.exists() and "--initial-cluster-state=existing" not in manifest.read_text()
        except FileNotFoundError:
            return member.exists()

    with witnessed(lab, hosts[::-1]), sampling(look, 0.02) as created:
        run_fix(lab, status(lab).only_error("lost-data", host))
    assert not any(created)
    assert not set_aside(host)
    assert_whole(servers)
    assert_same_data(hosts)


def test_a_member_that_has_created_a_cluster_by_itself_is_replaced(lab, servers, hosts):
    """An upgrade leaves each manifest with its own member alone."""
    host = hosts[1]

    def wipe():
        own = f"--initial-cluster={host.name}=https://{host.address}:2380"
        host.run(
            ["sed", "-i", "-e", "/initial-cluster-state/d", "-e", f"s|--initial-cluster=.*|{own}|", "/root/etcd.yaml"]
        )
        host.run("rm -r /var/lib/etcd/member")

    while_stopped(host, wipe)
    etcd.wait_healthy(host)
    assert len(etcd.members(host)) == 1
    old = pid_of(host, "kube-apiserver")
    with witnessed(lab, [hosts[0], hosts[2]]):
        consent(lab, status(lab).errors[0])
    assert pid_of(host, "kube-apiserver") != old
    assert set_aside(host)
    assert_whole(servers)


def test_a_member_whose_data_differs_is_replaced(lab, servers, hosts):
    host = hosts[2]
    disks.plant_canary(host)
    while_stopped(host, lambda: disks.alter_canary(host, "/var/lib/etcd/member/snap/db"))
    etcd.wait_healthy(host)
    with witnessed(lab, hosts), one_api_server_ready(servers):
        run_fix(lab, status(lab).only_error("data-differs", host))
    assert_whole(servers)
    assert_same_data(hosts)


def test_the_pod_of_a_member_that_was_removed_by_hand_is_stopped_before_its_data_moves(lab, servers, hosts):
    host = hosts[2]
    manifests, data = host.outside("/etc/kubernetes/manifests"), host.outside("/var/lib/etcd")
    hosts[0].etcdctl("member", "remove", etcd.status(host).member_id)
    with sampling(lambda: not (data / "member").exists() and (manifests / "etcd.yaml").exists(), 0.01) as exposed:
        run = lab.playbook("remove", vars={"etcd_remove": host.name}, args=["-v"])
    assert not any(exposed)
    assert "Stopped the static pod." in run.output
    assert "The API server here uses only this member, so it stays stopped" in run.output
    assert (pid_of(host, "etcd"), pid_of(host, "kube-apiserver")) == (0, 0)
    assert not host.exists("/var/lib/etcd/member")
    assert "--initial-cluster-state=existing" in host.read(f"{HELD}/etcd.yaml")
    assert lab.playbook("remove", vars={"etcd_remove": host.name}).changed == 0

    lab.playbook("replace", vars={"etcd_replace": host.name})
    assert_whole(servers)


def test_restore_from_a_snapshot(lab, servers, hosts, tmp_path):
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)})
    servers[1].create_configmap("newer")
    before = pids(hosts, "kube-scheduler") + pids(hosts, "kube-controller-manager")
    variables = {"etcd_restore_from": str(next(tmp_path.iterdir()))}
    lab.playbook("restore", vars={**variables, "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id})
    assert_whole(servers)
    assert [server.get_configmap("newer") for server in servers] == [None] * 3
    assert all_differ(before, pids(hosts, "kube-scheduler") + pids(hosts, "kube-controller-manager"))
    assert_healthy(status(lab), hosts)


def test_restore_from_a_survivor_and_the_return_of_the_others(lab, servers, hosts):
    servers[0].create_configmap("last")
    for host in hosts[1:]:
        host.power_off()
    consent(lab, status(lab).only_error("no-quorum"))
    assert_whole(servers[:1])
    assert servers[0].get_configmap("last")

    for host in hosts[1:]:
        host.power_on()
    wait_until(lambda: all(pids(hosts)), "the old members to start", 120)
    lab.playbook("cluster", vars={"etcd_reset_stale_data": True})
    assert_whole(servers)


def test_kubeadm_joins_after_a_dead_member_and_after_a_live_one_have_been_removed(lab, servers, hosts):
    hosts[2].power_off()
    # It may have been the leader, and the election that follows is no pause of the removal's making.
    etcd.wait_healthy(*hosts[:2])
    with witnessed(lab, hosts[:2]):
        run = lab.playbook("remove", vars={"etcd_remove": "cp3"})
    assert "kubectl delete node" in run.output
    assert_whole(servers[:2])
    (fresh,) = lab.add("cp4")
    servers = [*servers[:2], control_plane.join(fresh, hosts[0])]
    hosts = [*hosts[:2], fresh]
    assert_whole(servers)

    with witnessed(lab, hosts):
        lab.playbook("remove", {"etcd": hosts}, vars={"etcd_remove": "cp2"})
    assert_voters([hosts[0], fresh])
    assert not pid_of(hosts[1], "kube-apiserver")
    servers[0].kubectl("delete", "node", "cp2")
    hosts[1].run("kubeadm reset --force --ignore-preflight-errors=all")
    control_plane.join(hosts[1], hosts[0])
    assert_voters(hosts)
    assert_healthy(status(lab, {"etcd": hosts}), hosts)
