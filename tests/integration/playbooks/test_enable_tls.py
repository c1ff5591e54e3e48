"""`enable_tls`, on clusters that were built by hand."""

import pytest
from lab import etcd
from support.advice import status
from support.clusters import assert_unharmed, assert_voters, by_hand, findings, refusal
from support.securing import ABANDON, FINISH, ROOT_LOGIN, SECURED, answers_over_http, assert_tls_alone, exported
from support.upgrades import printed_commands

slow = pytest.mark.slow


@slow
@pytest.mark.long
def test_a_cluster_under_an_api_server_moves_to_tls_in_two_runs(lab, tmp_path):
    hosts = by_hand(lab, 3)
    server = lab.kube.unit(hosts[0], [f"http://{host.address}:2379" for host in hosts])
    server.create_configmap("over-http")
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}
    refusal(lab, "enable_tls", groups, "First run", vars=FINISH)

    with lab.witness(hosts) as witness:
        run = lab.playbook("enable_tls", groups)
    assert_unharmed(witness, pause=2)
    assert server.etcd_servers() == [f"https://{host.address}:2379" for host in hosts]
    assert all(url.startswith("https://") for member in etcd.members(hosts[0]) for url in member.peer_urls)
    assert "quorate.etcd.export" in run.output and "etcd_enable_tls_finish=true" in run.output
    assert findings(lab, tmp_path, groups) - {("old-version", "etcd")} == {("tls-unfinished", "etcd")}
    assert lab.playbook("cluster", groups).changed == 0

    with lab.witness(hosts, tls=exported(lab, groups, tmp_path)) as witness:
        lab.playbook("enable_tls", groups, vars=FINISH)
    assert_unharmed(witness, pause=2)
    assert_tls_alone(hosts)
    assert server.ready() and server.get_configmap("over-http")
    server.create_configmap("over-tls")
    assert {code for code, _ in findings(lab, tmp_path, groups)} <= {"old-version"}
    assert lab.playbook("enable_tls", groups, vars=FINISH).changed == 0


@pytest.mark.parametrize(
    ("version", "shape", "size"),
    [pytest.param("3.3", "rpm", 2, marks=slow), pytest.param("3.4", "debian", 1, marks=slow), ("3.5.16", "rpm", 1)],
)
@pytest.mark.runs("enable_tls")
def test_a_small_cluster_moves_once_its_pause_is_accepted(lab, version, shape, size):
    hosts = by_hand(lab, size, shape=shape, etcd=version)
    for variables in ({}, FINISH):
        refusal(lab, "enable_tls", {"etcd": hosts}, "etcd_allow_downtime", vars=variables)
        # On a busy machine an old etcd can lose its race at every start of one run, which then goes back.
        for _ in range(3):
            run = lab.playbook("enable_tls", vars={**variables, "etcd_allow_downtime": True}, check=False)
            if "etcd before 3.4.25 and 3.5.8 has this fault" not in run.output:
                break
        assert run.rc == 0, run.output
    assert_tls_alone(hosts)


@slow
@pytest.mark.long
def test_it_is_cancelled_under_a_static_pod_that_dials_loopback(lab):
    hosts = by_hand(lab, 3, shape="rpm")
    lab.playbook("cluster")
    before = [sorted(host.read("/etc/etcd/etcd.conf").splitlines()) for host in hosts]
    server = lab.kube.static_pod(hosts[0], ["http://127.0.0.1:2379"])
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}
    with lab.witness(hosts) as witness:
        assert lab.playbook("enable_tls", groups, args=["--check", "--diff"]).changed
        assert not hosts[0].exists("/etc/etcd/pki")
        lab.playbook("enable_tls", groups)
        assert server.etcd_servers() == ["https://127.0.0.1:2379"]
    assert_unharmed(witness, pause=2)
    lab.playbook("access", groups, vars=SECURED)
    run = refusal(lab, "enable_tls", groups, "cannot log in over HTTP", vars={**ABANDON, **ROOT_LOGIN})
    assert "quorate.etcd.access -e etcd_auth_enabled=false" in run.output
    lab.playbook("access", groups, vars={**ROOT_LOGIN, "etcd_auth_enabled": "false"})
    with lab.witness(hosts) as witness:
        lab.playbook("enable_tls", groups, vars=ABANDON)
    assert_unharmed(witness, pause=2)
    assert server.etcd_servers() == ["http://127.0.0.1:2379"]
    server.wait_ready()
    server.create_configmap("over-http-again")
    assert_voters(hosts)
    assert [sorted(host.read("/etc/etcd/etcd.conf").splitlines()) for host in hosts] == before
    assert {finding["code"] for finding in status(lab)["findings"]} <= {"old-version"}


@slow
@pytest.mark.long
def test_members_join_and_are_replaced_between_the_runs(lab):
    hosts = by_hand(lab, 3, 1)
    lab.playbook("enable_tls", {"etcd": hosts[:3]})
    with lab.witness(hosts) as witness:
        lab.playbook("cluster")
        hosts[1].run("systemctl stop etcd && rm -rf /var/lib/etcd/member")
        lab.playbook("replace", vars={"etcd_replace": "etcd2"})
        lab.playbook("backup")
    assert_unharmed(witness, pause=2)
    assert all(answers_over_http(host, 2379) for host in hosts)
    refusal(lab, "rotate_ca", {"etcd": hosts}, "etcd_enable_tls_finish=true")
    lab.playbook("enable_tls", vars=FINISH)
    assert_tls_alone(hosts)


@slow
def test_peers_that_refuse_each_others_certificates_stop_the_move_before_quorum_is_at_stake(lab):
    hosts = by_hand(lab, 3, settings={"ETCD_PEER_CRL_FILE": "/etc/hostname"})
    with lab.witness(hosts) as witness:
        run = lab.playbook("enable_tls", check=False)
        assert run.rc and "cannot connect to a peer over TLS" in run.output, run.output
        printed_commands(run.output)[0].run(lab)
    assert_unharmed(witness, pause=2)
    assert all(url.startswith("http://") for member in etcd.members(hosts[0]) for url in member.peer_urls)


@slow
def test_the_printed_way_back_to_http_works_for_two_members_too(lab):
    hosts = by_hand(lab, 2, settings={"ETCD_PEER_CRL_FILE": "/etc/hostname"})
    run = lab.playbook("enable_tls", vars={"etcd_allow_downtime": True}, check=False)
    assert run.rc and "cannot connect to a peer over TLS" in run.output, run.output
    printed_commands(run.output)[0].run(lab)
    assert all(url.startswith("http://") for member in etcd.members(hosts[0]) for url in member.peer_urls)


@slow
def test_an_old_etcd_that_cannot_serve_both_schemes_is_put_back_and_the_advised_upgrade_helps(lab):
    """With one CPU, 3.4.23 loses its race at every start."""
    hosts = by_hand(lab, 3, etcd="3.4", settings={"GOMAXPROCS": 1})
    with lab.witness(hosts) as witness:
        run = lab.playbook("enable_tls", check=False)
        assert run.rc and "Run quorate.etcd.upgrade first" in run.output and "rolled back" in run.output, run.output
        for host in hosts:
            host.offer("3.5")
        lab.playbook("upgrade", vars={"etcd_version": "3.5"})
        lab.playbook("enable_tls")
    assert_unharmed(witness, pause=2)
