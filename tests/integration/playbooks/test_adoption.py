"""Clusters and hosts that somebody set up by hand."""

import pytest
from lab import etcd, handbuilt, programs, wait_until
from support.clusters import PLAIN, assert_unharmed, assert_voters, boot, by_hand, found, refusal, set_aside

slow = pytest.mark.slow


def install_and_let_it_start(host):
    host.run("apt-get update && apt-get install --yes etcd-server etcd-client")
    etcd.wait_healthy(host, endpoint="http://127.0.0.1:2379")


@pytest.mark.slow
@pytest.mark.supplied
def test_a_joiner_with_somebodys_keys_is_refused_until_they_are_given_up(lab):
    first, *joiners = hosts = boot(lab, 4, etcd="3.4")
    handbuilt.cluster([first], settings={"ETCD_HEARTBEAT_INTERVAL": 150, "ETCD_ELECTION_TIMEOUT": 1500})
    joiners[1].write("/etc/default/etcd", "ETCD_ENABLE_V2=true\n")
    for joiner in joiners:
        joiner.run("apt-get update && apt-get install --yes -o Dpkg::Options::=--force-confold etcd-server etcd-client")
        etcd.wait_healthy(joiner, endpoint="http://127.0.0.1:2379")
    etcd.put(joiners[0], "theirs", "v3", endpoint="http://127.0.0.1:2379")
    joiners[1].run("ETCDCTL_API=2 etcdctl set theirs v2")

    run = refusal(
        lab, "cluster", {"etcd": hosts}, "etcd2: /var/lib/etcd/default holds another", "etcd3: /var/lib/etcd/"
    )
    assert "etcd4: /var/lib" not in run.output, "The package's untouched cluster counts as empty"
    assert etcd.get(joiners[0], "theirs", endpoint="http://127.0.0.1:2379") == "v3"
    lab.playbook("cluster", vars={"etcd_reset_stale_data": "true"})
    assert_voters(hosts)
    assert all(len(set_aside(joiner)) == 1 for joiner in joiners)
    assert b"theirs" in joiners[0].read_bytes(set_aside(joiners[0])[0])
    assert not set_aside(first)
    for line in ("ETCD_ELECTION_TIMEOUT=1500", "ETCD_INITIAL_CLUSTER_TOKEN=our-own-token"):
        assert line in joiners[2].read("/etc/default/etcd").replace('"', "")


@slow
def test_a_mask_that_was_set_before_the_installation_is_left_to_its_owner(lab):
    hosts = boot(lab, 1)
    hosts[0].run("systemctl mask etcd")
    refusal(lab, "cluster", {"etcd": hosts}, "systemctl unmask etcd", vars={"etcd_bootstrap_size": 1})


@slow
def test_founds_a_cluster_on_hosts_where_the_package_started_its_own(lab):
    hosts = boot(lab, 2)
    for host in hosts:
        install_and_let_it_start(host)
    refusal(lab, "cluster", {"etcd": hosts}, "etcd_bootstrap_size=2")
    found(lab, hosts, PLAIN)
    assert_voters(hosts)


@slow
@pytest.mark.parametrize("version", ["3.4", programs.DEFAULT])
def test_the_leavings_of_a_failed_start_count_as_empty_and_a_database_without_its_log_does_not(lab, version):
    first, joiner = hosts = by_hand(lab, 1, 1, etcd=version)
    first.etcdctl("defrag")  # This writes the database out.
    joiner.write("/var/lib/etcd/member/snap/db", first.read_bytes("/var/lib/etcd/member/snap/db"))
    handbuilt.lay_out(joiner, members=hosts, state="existing")
    refusal(lab, "cluster", {"etcd": hosts}, "etcd2: /var/lib/etcd holds data that cannot be read")
    joiner.run("rm -r /var/lib/etcd/member && ! systemctl start etcd")
    assert joiner.exists("/var/lib/etcd/member/snap/db")
    lab.playbook("cluster")
    assert_voters(hosts)


@slow
def test_promotes_a_learner_that_failed_before_it_was_registered(lab):
    first, joiner = hosts = by_hand(lab, 1, 1)
    joiner.write("/etc/systemd/system/etcd.service.d/again.conf", "[Service]\nRestart=always\nRestartSec=3\n")
    handbuilt.lay_out(joiner, members=hosts, state="existing")
    assert joiner.run("systemctl start etcd", check=False).returncode
    handbuilt.register(joiner, first, learner=True)
    wait_until(lambda: all(member.name for member in etcd.members(first)), "the learner to start")
    pid = joiner.main_pid()
    lab.playbook("cluster")
    assert_voters(hosts)
    assert joiner.main_pid() == pid


@slow
@pytest.mark.supplied
def test_gives_a_localhost_founder_its_real_address(lab):
    hosts = boot(lab, 2)
    install_and_let_it_start(hosts[0])
    etcd.put(hosts[0], "precious", "data", endpoint="http://127.0.0.1:2379")
    refusal(lab, "cluster", {"etcd": hosts}, "etcd_allow_downtime", vars=PLAIN)
    lab.playbook("cluster", vars={"etcd_allow_downtime": True, **PLAIN})
    assert_voters(hosts)
    assert etcd.members(hosts[1])[0].peer_urls == [f"http://{hosts[0].address}:2380"]
    assert etcd.get(hosts[1], "precious") == "data"


@slow
def test_finishes_the_join_of_a_learner_and_starts_a_stopped_member(lab):
    hosts = by_hand(lab, 3, 1)
    handbuilt.register(hosts[3], hosts[0], learner=True)
    hosts[1].run("systemctl stop etcd")
    with lab.witness(hosts) as witness:
        run = lab.playbook("cluster")
    assert_unharmed(witness)
    assert_voters(hosts)
    assert "4 voting members survive only 1 failure, the same as 3" in run.output


@slow
def test_starts_a_cluster_that_is_wholly_stopped(lab):
    hosts = by_hand(lab, 3)
    for host in hosts:
        host.run("systemctl stop etcd")
    lab.playbook("cluster", vars={"etcd_bootstrap_size": 3}, args=["--forks=1"])
    assert_voters(hosts)
    assert etcd.get(hosts[0], "precious") == "data"


@slow
@pytest.mark.supplied
def test_grows_a_cluster_with_yaml_flags_and_authentication(lab):
    """On 3.4 a --config-file turns the gateway off, so this also needs the fallback to etcdctl."""
    first, second, _ = hosts = boot(lab, 3, etcd="3.4")
    listing = f"one=http://{first.address}:2380,two=http://{second.address}:2380"

    def options(name, host):
        peer, client = f"http://{host.address}:2380", f"http://{host.address}:2379"
        urls = {"listen-peer-urls": peer, "initial-advertise-peer-urls": peer}
        urls |= {"listen-client-urls": client, "advertise-client-urls": client}
        return {"name": name, "data-dir": "/srv/db", **urls, "initial-cluster": listing}.items()

    first.write("/etc/etcd/etcd.conf", "# Ours\n" + "".join(f"{k}: '{v}'  # note\n" for k, v in options("one", first)))
    flags = "".join(f" \\\n  --{key} {value}" for key, value in options("two", second))
    for host, arguments in ((first, " --config-file /etc/etcd/etcd.conf"), (second, flags)):
        host.run(f"install {programs.on_host(programs.etcd('3.4'))}/etcd* /usr/local/bin")
        unit = f"[Service]\nExecStart=/usr/local/bin/etcd{arguments}\n[Install]\nWantedBy=multi-user.target\n"
        host.write("/etc/systemd/system/store.service", unit)
        host.run("systemctl daemon-reload && systemctl enable --now store")
    etcd.wait_healthy(first, second)
    for command in ("user add root:etcd", "role add root", "user grant-role root root", "auth enable"):
        first.etcdctl(*command.split())
    pids = [host.main_pid("store") for host in (first, second)]

    refusal(lab, "cluster", {"etcd": hosts}, "etcd_auth_user")
    login = {"etcd_auth_user": "root", "etcd_auth_password": "etcd"}
    lab.playbook("cluster", vars=login)
    members = first.etcdctl("--user=root:etcd", "member", "list").stdout
    assert (members.count("started"), members.count("true")) == (3, 0)
    assert [host.main_pid("store") for host in (first, second)] == pids
    assert first.read("/etc/etcd/etcd.conf").count("# note") == 7
    assert "etcd3=http" in first.read("/etc/etcd/etcd.conf")
    assert "etcd3=http" in second.read("/etc/systemd/system/store.service")
    assert lab.playbook("cluster", vars=login).changed == 0


@slow
def test_etcd_33_grows_past_two_without_a_pause_or_a_permission(lab):
    hosts = by_hand(lab, 3, 2, shape="rpm", etcd="3.3")
    with lab.witness(hosts) as witness:
        lab.playbook("cluster")
    assert_unharmed(witness)
    assert_voters(hosts)
    wait_until(lambda: etcd.get(hosts[4], "precious") == "data", "the data on the last joiner")
