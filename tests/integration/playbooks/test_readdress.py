"""Members get new addresses: as a planned move, and after their hosts have come back elsewhere."""

import pytest
from lab import etcd, handbuilt, kubeadm
from support.advice import assert_healthy, consent, run_fix, status
from support.backups import SELDOM, fire
from support.breakages import hands, units
from support.clusters import assert_unharmed, assert_voters, by_hand, refusal
from support.moving import assert_moved, boot_at, follow_status, identity, other_machines_at, witnessed
from support.old_clusters import old_cluster, stop_watcher

slow = pytest.mark.slow


def free_addresses(lab, hosts):
    return [lab.free_address() for _ in hosts]


def advised(report):
    return [(error["code"], error["host"], error["fix"]) for error in report.errors]


@pytest.mark.runs("readdress")
@pytest.mark.parametrize("shape", ["kubeadm", pytest.param("rpm", marks=slow)])
def test_all_hosts_boot_at_new_addresses_and_nothing_is_sent_to_the_old_ones(lab, shape):
    hosts = old_cluster(lab, 3, shape=shape)
    before = identity(hosts)
    old = [host.address for host in hosts]
    new = free_addresses(lab, hosts)
    with witnessed(lab, hosts, new):
        boot_at(hosts, new)
        with other_machines_at(old) as callers:
            report = status(lab)
            fix = {"playbook": "quorate.etcd.readdress", "variables": {}}
            assert advised(report) == [("moved", host.name, fix) for host in hosts]
            assert "Bring back" not in report.run.output
            run_fix(lab, report.errors[0])
        assert callers == set()
    assert_moved(hosts, before)
    assert before.leases
    for host in hosts:
        assert not any(f"{address}:" in host.read("/etc/etcd/etcd.conf") for address in old)


@slow
@pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])
def test_members_that_listen_everywhere_move_with_their_backup_schedule(lab, version):
    hosts = by_hand(lab, 3, shape="rpm", etcd=version) if version == "3.3" else old_cluster(lab, 3, etcd=version)
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM})
    before = identity(hosts)
    new = free_addresses(lab, hosts)
    with witnessed(lab, hosts, new):
        boot_at(hosts, new)
        assert status(lab).error_codes == ["moved"] * 3
        assert lab.playbook("readdress", args=["--check"]).changed
        follow_status(lab, {"etcd": hosts})
    assert_moved(hosts, before)
    assert fire(*hosts) == []
    assert lab.playbook("readdress").changed == 0
    assert lab.playbook("cluster").changed == 0


@slow
@pytest.mark.parametrize("shape", ["debian", "kubeadm"])
def test_hosts_that_have_each_others_addresses(lab, shape):
    hosts = old_cluster(lab, 3, shape=shape)
    before = identity(hosts)
    with witnessed(lab, hosts, []):
        boot_at(hosts, [host.address for host in (*hosts[1:], hosts[0])])
        follow_status(lab, {"etcd": hosts})
    assert_moved(hosts, before)


@slow
@pytest.mark.parametrize("shape", ["debian", "kubeadm"])
@pytest.mark.parametrize("count", [1, 2])
def test_some_hosts_boot_at_new_addresses(lab, shape, count):
    hosts = old_cluster(lab, 3, shape=shape)
    stop_watcher(hosts[0])
    before = identity(hosts)
    new = free_addresses(lab, hosts[:count])
    with witnessed(lab, hosts, new):
        boot_at(hosts[:count], new)
        assert status(lab).error_codes == ["moved"] * count
        follow_status(lab, {"etcd": hosts})
    assert_moved(hosts, before)


@slow
@pytest.mark.parametrize("shape", ["debian", "rpm", "kubeadm"])
def test_the_only_host_boots_at_a_new_address(lab, shape):
    (host,) = hosts = old_cluster(lab, 1, shape=shape)
    before = identity(hosts)
    host.readdress()
    if shape == "debian":
        # It listens on every address and so serves, until the restart with which it advertises the new one.
        etcd.wait_healthy(host)
        consent(lab, status(lab).only_error("moved", host))
    else:
        run_fix(lab, status(lab).only_error("moved", host))
    assert_healthy(status(lab), hosts)
    assert_moved(hosts, before)


@slow
def test_a_majority_moves_with_authentication_while_one_host_is_lost_and_one_lags(lab):
    *hosts, lost = everyone = old_cluster(lab, 3, shape="rpm")
    units.make_leader(hosts[0], everyone)
    hosts[1].run("systemctl stop etcd")
    # Only the first host is left of the two that have these writes.
    for number in range(30):
        etcd.put(hosts[0], f"late/{number}", "data")
    units.enable_authentication(hosts[0], "secret")
    lost.power_off()
    boot_at(hosts, free_addresses(lab, hosts))
    login = {"etcd_auth_user": "root", "etcd_auth_password": "secret"}
    assert status(lab, **login).errors[0]["fix"]["playbook"] == "quorate.etcd.readdress"
    run = lab.playbook("readdress", vars=login, check=False)
    assert run.rc != 0
    assert "etcd3: The member was not checked for a new address" in run.output
    keys = hosts[1].etcdctl("--user=root:secret", "get", "--prefix", "late/", "--keys-only").stdout.split()
    assert len(keys) == 30
    assert hosts[1].etcdctl("get", "precious", check=False).returncode != 0

    lost.readdress()
    lab.playbook("readdress", vars=login)
    assert_healthy(status(lab, **login), everyone)


@slow
def test_files_that_were_corrected_by_hand_and_names_that_follow_their_hosts(lab):
    hosts = old_cluster(lab, 3, shape="rpm")
    before = identity(hosts)
    old = [host.address for host in hosts]
    new = free_addresses(lab, hosts)
    script = ";".join(f"s/{one}:/{other}:/g" for one, other in zip(old, new, strict=True))
    for host in hosts:
        host.run(["sed", "-i", script, "/etc/etcd/etcd.conf"])
    boot_at(hosts, new)
    follow_status(lab, {"etcd": hosts})
    assert_moved(hosts, before)

    lab.playbook("readdress", host_vars={host.name: {"etcd_address": host.fqdn} for host in hosts})
    boot_at(hosts, free_addresses(lab, hosts))
    assert status(lab).error_codes == ["moved"] * 3
    follow_status(lab, {"etcd": hosts})
    assert [list(member.peer_urls) for member in etcd.members(hosts[0])] == [[f"http://{h.fqdn}:2380"] for h in hosts]
    assert identity(hosts) == before


@slow
def test_a_planned_move_under_an_api_server_keeps_writes_going(lab):
    hosts = old_cluster(lab, 3, shape="kubeadm")
    (control_plane,) = lab.add("api")
    kubeadm.issue_etcd_certificates(control_plane, hosts[0])
    server = lab.kube.unit(control_plane, [f"https://{h.address}:2379" for h in hosts], tls=kubeadm.ETCD_CLIENT)
    server.create_configmap("before")
    before = identity(hosts)
    groups = {"etcd": hosts, "kube_apiserver": [control_plane]}
    new = free_addresses(lab, hosts)
    host_vars = {host.name: {"etcd_address": address} for host, address in zip(hosts, new, strict=True)}
    refusal(lab, "readdress", groups, f"etcd_address is {new[0]}, and this host has", host_vars=host_vars)

    for host, address in zip(hosts, new, strict=True):
        host.add_address(address)
    with witnessed(lab, hosts, new, pause=1):
        run = lab.playbook("readdress", groups, host_vars=host_vars)
    assert run.output.count("TASK [quorate.etcd.etcd : Point the API server") <= 1
    assert server.etcd_servers() == [f"https://{address}:2379" for address in new]
    assert lab.playbook("readdress", groups, host_vars=host_vars).changed == 0

    # The old addresses are needed no more.
    boot_at(hosts, new)
    assert_voters(hosts)
    assert identity(hosts).member_ids == before.member_ids
    server.wait_ready()
    assert server.get_configmap("before") == {"name": "before"}
    assert_healthy(status(lab, groups), hosts)


@slow
def test_another_cluster_at_the_old_address_gets_no_password(lab):
    *hosts, stranger = lab.hosts("etcd1", "etcd2", "etcd3", "stranger")
    handbuilt.cluster(hosts, "rpm")
    etcd.put(hosts[0], "precious", "data")
    old = hosts[2].address
    hosts[2].readdress()
    stranger.readdress(old)
    handbuilt.cluster([stranger], "rpm")
    units.enable_authentication(hosts[0], "ours")
    units.enable_authentication(stranger, "theirs")
    login = {"etcd_auth_user": "root", "etcd_auth_password": "ours"}
    status(lab, {"etcd": hosts}, **login).only_error("moved", hosts[2])
    lab.playbook("readdress", {"etcd": hosts}, vars=login)
    assert_healthy(status(lab, {"etcd": hosts}, **login), hosts)
    assert "invalid password" not in stranger.journal(lines=1000)
    stranger.etcdctl("--user=root:wrong", "get", "key", check=False)
    assert "invalid password" in stranger.journal(lines=1000)


@slow
def test_an_api_server_follows_although_another_cluster_has_an_old_address(lab):
    hosts = old_cluster(lab, 3, shape="rpm")
    control_plane, stranger = lab.add("api", "stranger")
    server = lab.kube.unit(control_plane, [f"http://{host.address}:2379" for host in hosts])
    server.create_configmap("before")
    control_plane.run("systemctl stop kube-apiserver")
    old = hosts[0].address
    boot_at(hosts, free_addresses(lab, hosts))
    stranger.readdress(old)
    handbuilt.cluster([stranger], "rpm")
    lab.playbook("readdress", {"etcd": hosts, "kube_apiserver": [control_plane]})
    control_plane.run("systemctl start kube-apiserver")
    server.wait_ready()
    assert server.etcd_servers() == [f"http://{host.address}:2379" for host in hosts]
    assert server.get_configmap("before") == {"name": "before"}


@slow
def test_a_clone_is_not_given_the_member_that_runs_on_its_original(lab):
    hosts = by_hand(lab, 3)
    (clone,) = lab.add("clone")
    hands.clone(hosts[2], clone)
    clone.write(units.ENV, hosts[2].read(units.ENV))
    before = identity(hosts)
    with lab.witness(hosts) as witness:
        refusal(lab, "readdress", {"etcd": [*hosts, clone]}, "etcd3 and clone: These hosts hold the same member's data")
        refusal(lab, "readdress", {"etcd": [*hosts[:2], clone]}, "clone: This host holds a copy of the data of etcd3")
    assert_unharmed(witness)
    assert identity(hosts) == before
    assert_healthy(status(lab, {"etcd": hosts}), hosts)


@slow
def test_a_clone_of_a_member_with_a_dns_name_is_not_started(lab):
    hosts = by_hand(lab, 3)
    lab.playbook("readdress", host_vars={host.name: {"etcd_address": host.fqdn} for host in hosts})
    (clone,) = lab.add("clone")
    hands.clone(hosts[2], clone)
    clone.write(units.ENV, hosts[2].read(units.ENV).replace(hosts[2].address, "0.0.0.0"))
    inventory = {"etcd": [*hosts[:2], clone]}
    with lab.witness(hosts) as witness:
        assert status(lab, inventory).error_codes == ["duplicate-host"]
        refusal(lab, "cluster", inventory, "clone: This host holds a copy of the data of etcd3")
        # On Debian a host maps its own name to 127.0.1.1, and the clone has the name of its original.
        clone.write("/run/hosts", f"127.0.1.1 {hosts[2].fqdn}\n" + clone.read("/etc/hosts").replace(hosts[2].fqdn, ""))
        clone.run("mount --bind /run/hosts /etc/hosts")
        for job in ("cluster", "restart", "readdress"):
            refusal(lab, job, inventory, "clone: This host holds a copy of the data of etcd3")
    assert_unharmed(witness)
    assert_healthy(status(lab, {"etcd": hosts}), hosts)
