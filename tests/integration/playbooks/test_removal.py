"""`remove` and `replace`."""

import threading

import pytest
from lab import control_plane, etcd, handbuilt, wait_until
from support.clusters import assert_unharmed, assert_voters, boot, by_hand, fill, found, refusal, set_aside, use_own_tls
from support.striking import TASK

slow = pytest.mark.slow


def urls(hosts):
    return [f"http://{host.address}:2379" for host in hosts]


@slow
@pytest.mark.parametrize("shape", ["debian", "kubeadm"])
def test_writes_go_on_where_the_leader_is_blocked_in_a_write_to_the_dead_member(lab, shape):
    hosts = by_hand(lab, 3, shape=shape)
    _first, leader, dead = hosts
    etcd.leader(hosts).etcdctl("move-leader", etcd.status(leader).member_id)
    dead.power_off()
    tls = control_plane.HEALTH_CHECK.read_from(leader) if shape == "kubeadm" else None
    with lab.witness(hosts[:2], tls=tls) as witness:
        run = lab.start_playbook("remove", vars={"etcd_remove": dead.name})
        run.wait_for(TASK + "Remove")
        # This is more than the kernel buffers for one connection.
        fill(leader, 5)
        run.wait()
    assert_unharmed(witness, pause=1.5)
    assert_voters(hosts[:2])


@slow
@pytest.mark.long
def test_a_dead_first_host_with_its_api_server_is_swapped_for_a_new_one(lab):
    hosts = by_hand(lab, 3, 1)
    lab.kube.unit(hosts[0], urls(hosts[:3]), wait=False)
    server = lab.kube.unit(hosts[1], urls(hosts[:3]))
    hosts[0].power_off()
    groups = {"etcd": hosts[:3], "kube_apiserver": hosts[:2]}
    refusal(lab, "remove", groups, "would leave 1 healthy of 2 voters", vars={"etcd_remove": "etcd2"})
    refusal(lab, "restart", groups, "Writes would stop while", vars={"etcd_allow_downtime": True})

    with lab.witness(hosts) as witness:
        run = lab.playbook("remove", groups, vars={"etcd_remove": "etcd1"})
        assert "pending" in run.output
        assert sorted(server.etcd_servers()) == urls(hosts[1:3])
        run = lab.playbook("cluster", {**groups, "etcd": hosts}, check=False)
        assert run.rc != 0 and "etcd1: This API server is unreachable" in run.output
    assert_unharmed(witness)
    assert_voters(hosts[1:])
    assert sorted(server.etcd_servers()) == urls(hosts[1:])

    hosts[0].reinstall()
    run = lab.playbook("cluster", {"etcd": hosts})
    assert run.changed == 0
    assert "quorate.etcd.replace -e etcd_replace=etcd1" in run.output
    lab.playbook("replace", {"etcd": hosts}, vars={"etcd_replace": "etcd1"})
    assert_voters(hosts)


@slow
@pytest.mark.supplied
@pytest.mark.long
def test_five_shrink_to_three_with_the_leader_while_an_api_server_stays_ready(lab):
    hosts = by_hand(lab, 5)
    servers = [lab.kube.unit(host, urls(hosts)) for host in lab.add("control1", "control2")]
    leader = etcd.leader(hosts)
    other = next(host for host in hosts if host is not leader)
    staying = [host for host in hosts if host not in (leader, other)]
    groups = {"etcd": hosts, "kube_apiserver": [lab["control1"], lab["control2"]]}
    variables = {"etcd_remove": f"{leader.name}, {etcd.status(other).member_id}"}
    refusal(lab, "remove", groups, "control1: --limit leaves this host out", vars=variables, args=["--limit=etcd"])

    samples, done = [], threading.Event()

    def watch():
        while not done.wait(0.2):
            # The third look covers a hand-over between the first two.
            samples.append(servers[0].ready() or servers[1].ready() or servers[0].ready())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        with lab.witness(hosts) as witness:
            lab.playbook("remove", groups, vars=variables)
    finally:
        done.set()
        watcher.join()
    assert samples
    assert all(samples)
    assert_unharmed(witness, pause=2)
    assert_voters(staying)
    assert all(sorted(server.etcd_servers()) == urls(staying) for server in servers)
    for host in (leader, other):
        assert host.run("systemctl is-enabled etcd", check=False).stdout == "disabled\n"
        assert (host.main_pid(), len(set_aside(host)), host.exists("/var/lib/etcd/member")) == (0, 1, False)
    assert f"{leader.name}=" not in staying[0].read("/etc/default/etcd")
    assert lab.playbook("remove", groups, vars=variables).changed == 0


@pytest.mark.runs("remove")
def test_only_what_is_named_goes_and_never_the_last_member(lab):
    hosts = by_hand(lab, 2)
    refusal(lab, "remove", {"etcd": hosts}, "etcd: This is not a member", vars={"etcd_remove": "etcd"})
    refusal(lab, "remove", {"etcd": hosts}, "is the last voter", vars={"etcd_remove": ["etcd1", "etcd2"]})
    lab.playbook("remove", {"etcd": hosts[:1]}, vars={"etcd_remove": "etcd2"})
    assert_voters(hosts[:1])
    assert lab.playbook("remove", {"etcd": hosts[:1]}, vars={"etcd_remove": "etcd2"}).changed == 0


@pytest.mark.runs("replace")
def test_replaces_a_member_whose_disk_was_lost(lab):
    hosts = boot(lab, 3)
    found(lab, hosts)
    etcd.put(hosts[0], "precious", "data")
    old = etcd.status(hosts[0]).member_id
    assert "left alone" in lab.playbook("replace", vars={"etcd_replace": "etcd1"}).output
    assert etcd.status(hosts[0]).member_id == old
    hosts[0].reinstall()
    use_own_tls(hosts)
    refusal(
        lab, "cluster", {"etcd": hosts}, "no longer has its data", "etcd_replace=etcd1", vars={"etcd_bootstrap_size": 3}
    )
    with lab.witness(hosts, tls=hosts[1].tls.read_from(hosts[1])) as witness:
        lab.playbook("replace", vars={"etcd_replace": "etcd1"})
    assert_unharmed(witness)
    assert_voters(hosts)
    assert etcd.status(hosts[0]).member_id != old
    assert etcd.get(hosts[0], "precious") == "data"
    assert hosts[0].read("/etc/etcd/pki/ca.key") == hosts[1].read("/etc/etcd/pki/ca.key")
    assert lab.playbook("replace", vars={"etcd_replace": "etcd1"}).changed == 0


def new_address(host):
    host.readdress()


def corrupt_database(host):
    host.run("systemctl stop etcd && dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=8 conv=notrunc")


def corrupt_log(host):
    host.run("systemctl stop etcd && for f in /var/lib/etcd/member/wal/*.wal; do head -c 9000 /dev/urandom >$f; done")


def removed_by_hand(host):
    own = etcd.status(host).member_id
    wait_until(lambda: not host.etcdctl("member", "remove", own, check=False).returncode or not host.main_pid(), "it")


@slow
@pytest.mark.parametrize("harm", [new_address, corrupt_database, corrupt_log, removed_by_hand])
def test_cluster_points_to_the_way_forward_and_replace_mends(lab, harm):
    hosts = by_hand(lab, 3)
    server = lab.kube.unit(hosts[0], urls(hosts))
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}
    harm(hosts[2])
    run = lab.playbook("cluster", groups, check=False)
    assert run.rc != 0
    # A member that has only moved can keep its data, and replacing it is the second choice.
    assert f"quorate.etcd.{'readdress' if harm is new_address else 'replace'}" in run.output, run.output
    lab.playbook("replace", groups, vars={"etcd_replace": "etcd3"})
    assert_voters(hosts)
    assert len(set_aside(hosts[2])) == 1
    assert sorted(server.etcd_servers()) == sorted(urls(hosts))


@slow
def test_removes_a_learner_that_has_no_host(lab):
    hosts = by_hand(lab, 1, 2)
    handbuilt.register(hosts[2], hosts[0], learner=True)
    learner = etcd.members(hosts[0])[0].id
    refusal(lab, "cluster", {"etcd": hosts[:2]}, f"etcd_remove={learner}")
    lab.playbook("remove", {"etcd": hosts[:2]}, vars={"etcd_remove": learner})
    lab.playbook("cluster", {"etcd": hosts[:2]})
    assert_voters(hosts[:2])
