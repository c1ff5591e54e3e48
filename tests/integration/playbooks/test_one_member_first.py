"""A change that shuts clients out is refused, or is undone on the one member that got it."""

import glob
import re
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import etcd, kubeadm, programs
from support.advice import Command, run_fix, status
from support.breakages import disks, tls, units
from support.clusters import assert_unharmed, assert_voters, by_hand, fill, raft_index, refusal
from support.striking import SHORT_WAITS, TASK

slow = pytest.mark.slow
DAY = timedelta(days=1)
ON_LOOPBACK = {"ETCD_LISTEN_CLIENT_URLS": "http://127.0.0.1:2379"}
# With this drop-in etcd 3.5 listens on loopback alone, and other versions as before.
DEAF_IN_3_5 = """[Service]
EnvironmentFile=-/run/deaf.env
ExecStartPre=/bin/sh -c 'if etcd --version | grep -q "Version: 3.5"; then cat /etc/deaf.env; fi > /run/deaf.env'
"""


@contextmanager
def harmless(lab, hosts, restarts):
    """So many members restart, the witness hardly waits, and afterwards every member serves another host."""
    pids, credentials = [host.main_pid() for host in hosts], hosts[0].tls and hosts[0].tls.read_from(hosts[0])
    with lab.witness(hosts, tls=credentials) as witness:
        yield
    assert_unharmed(witness, pause=2)
    assert sum(host.main_pid() != pid for host, pid in zip(hosts, pids, strict=True)) == restarts
    for host, other in zip(hosts, [*hosts[1:], hosts[0]], strict=True):
        etcd.put(other, "after", "wards", endpoint=f"{'https' if credentials else 'http'}://{host.address}:2379")


def undone(lab, playbook, groups, *texts, **variables):
    run = lab.playbook(playbook, groups, vars=variables, check=False)
    assert run.rc != 0, run.output
    for text in ("this member does not serve clients", "The change was undone. No other member", *texts):
        assert text in run.output, run.output
    return run


@slow
@pytest.mark.supplied
def test_a_setting_that_locks_the_api_server_out_is_undone_and_status_reports_it(lab):
    hosts = by_hand(lab, 3, shape="kubeadm")
    leader, groups = etcd.leader(hosts), {"etcd": hosts, "kube_apiserver": hosts[:1]}
    server = lab.kube.unit(hosts[0], [f"https://{host.address}:2379" for host in hosts], kubeadm.ETCD_CLIENT)
    files, bad = [host.read("/etc/etcd/etcd.conf") for host in hosts], "ETCD_CLIENT_CERT_ALLOWED_HOSTNAME=localhost"
    with harmless(lab, hosts, restarts=1):
        run = undone(lab, "cluster", groups, "The API server cannot connect with its certificates", etcd_settings=bad)
    assert f"{TASK}Restart {leader.name}" not in run.output.partition("No other member was changed")[0]
    assert [host.read("/etc/etcd/etcd.conf") for host in hosts] == files
    assert etcd.get(hosts[0], "health") is etcd.get(hosts[0], "/registry/health") is None
    server.create_configmap("still-served")

    for host, text in zip(hosts, files, strict=True):
        host.write("/etc/etcd/etcd.conf", f"{text}{bad}\n")
    units.restart(*hosts)
    assert "ETCD_CLIENT_CERT_ALLOWED_HOSTNAME" in status(lab, groups).only_error("apiserver-locked-out")["remedy"]


@slow
def test_settings_that_can_be_seen_to_shut_clients_out_are_refused(lab):
    authority = tls.Authority()
    hosts = tls.cluster(lab, 3, authority)
    fill(hosts[0], 15)
    quota = {"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": 8192000}}
    refusal(lab, "cluster", {"etcd": hosts}, "would be 8192000", "every write would fail", vars=quota)
    for host in hosts:
        tls.give(host, "old", authority.issue(host, lasts=-DAY))
    expired = {"ETCD_CERT_FILE": f"{tls.PKI}/old.crt", "ETCD_KEY_FILE": f"{tls.PKI}/old.key"}
    refusal(lab, "restart", {"etcd": hosts}, "old.crt, which expired on", vars={"etcd_settings": expired})


@slow
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (ON_LOOPBACK, "connection refused"),
        ({"ETCD_ADVERTISE_CLIENT_URLS": "http://127.0.0.1:2379"}, "which no other host can use"),
        ({"ETCD_MAX_TXN_OPS": 0}, "too many operations"),
    ],
    ids=["listener", "advertised", "writes"],
)
def test_a_setting_that_shuts_other_hosts_out_is_undone(lab, settings, cause):
    hosts = by_hand(lab, 3)
    files = [host.read(units.ENV) for host in hosts]
    with harmless(lab, hosts, restarts=1):
        undone(lab, "cluster", None, cause, etcd_settings=settings)
    assert [host.read(units.ENV) for host in hosts] == files


@pytest.mark.always("rollback of a trial")
@pytest.mark.runs("cluster")
def test_a_member_that_cannot_reach_its_own_advertised_url_is_proved_where_it_listens(lab):
    (host,) = by_hand(lab, 1, settings={"ETCD_ADVERTISE_CLIENT_URLS": "http://127.0.0.1:2399"})
    lab.playbook("cluster", vars={"etcd_settings": {"ETCD_MAX_WALS": 9}, "etcd_allow_downtime": True})
    assert host.environment()["ETCD_MAX_WALS"] == "9"
    undone(lab, "cluster", None, "too many operations", etcd_settings={"ETCD_MAX_TXN_OPS": 0}, etcd_allow_downtime=True)


@slow
def test_an_edit_by_hand_is_tried_on_one_member_too(lab):
    hosts = by_hand(lab, 3)
    for host in hosts:
        units.set_to(host, *next(iter(ON_LOOPBACK.items())))
    with harmless(lab, hosts, restarts=1):
        undone(lab, "restart", None, "were undone: ETCD_LISTEN_CLIENT_URLS=http://127.0.0.1:2379")


@slow
def test_the_next_run_settles_a_trial_that_was_interrupted(lab):
    hosts = by_hand(lab, 3)
    with harmless(lab, hosts, restarts=1):
        run = lab.start_playbook("cluster", vars={**SHORT_WAITS, "etcd_settings": ON_LOOPBACK})
        run.wait_for(f"{TASK}Read and write through")
        run.kill()
        report = status(lab)
        assert report.error_codes == ["blocked-client-port"]
        assert "change-unfinished" in [finding["code"] for finding in report["findings"]]
        undone(lab, "cluster", None)

    run = lab.start_playbook("cluster", vars={**SHORT_WAITS, "etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5000}})
    run.wait_for(f"{TASK}Read and write through")
    run.kill()
    run_fix(lab, next(finding for finding in status(lab)["findings"] if finding["code"] == "change-unfinished"))
    revision = etcd.status(hosts[0]).revision
    assert [finding["code"] for finding in status(lab)["findings"]] == ["settings-differ"]
    # Where a disk has ever been slow, status makes the members sync, and that takes raft entries.
    index = raft_index(hosts[0])
    assert lab.playbook("cluster").changed == 0
    assert (etcd.status(hosts[0]).revision, raft_index(hosts[0])) == (revision, index)


@slow
def test_a_member_that_loses_its_data_during_a_trial_joins_again_without_the_change(lab):
    hosts = by_hand(lab, 3)
    run = lab.start_playbook("cluster", vars={**SHORT_WAITS, "etcd_settings": ON_LOOPBACK})
    run.wait_for(f"{TASK}Read and write through")
    run.kill()
    (name,) = (finding["host"] for finding in status(lab)["findings"] if finding["code"] == "change-unfinished")
    (on_trial,) = (host for host in hosts if host.name == name)
    disks.wipe(on_trial)
    run_fix(lab, status(lab).only_error("lost-data"))
    assert_voters(hosts)
    report = status(lab)
    assert report.errors == []
    assert "change-unfinished" not in [finding["code"] for finding in report["findings"]]


@slow
def test_a_version_that_shuts_clients_out_is_undone(lab):
    hosts = by_hand(lab, 3, shape="kubeadm", etcd="3.4")
    for host in hosts:
        host.write("/etc/deaf.env", "ETCD_LISTEN_CLIENT_URLS=https://127.0.0.1:2379\n")
        host.write("/etc/systemd/system/etcd.service.d/deaf.conf", DEAF_IN_3_5)
        host.run("systemctl daemon-reload")
    with harmless(lab, hosts, restarts=1):
        undone(lab, "upgrade", None, "With etcd 3.5", etcd_archive=str(programs.etcd_archive("3.5")[0]))
    assert {etcd.status(host).version for host in hosts} == {programs.etcd_version("3.4")}


@slow
def test_a_renewal_that_the_api_server_does_not_trust_is_undone(lab):
    """The members trust two CAs and have the key of the second. The API server knows the first alone."""
    first, second = tls.Authority(), tls.Authority("second")
    hosts = tls.cluster(lab, 3, first)
    server = tls.add_api_server(lab, hosts, first)
    for host in hosts:
        host.write(f"{tls.PKI}/ca.crt", host.read(f"{tls.PKI}/ca.crt") + second.certificate())
        host.write(f"{tls.PKI}/ca.key", second.key, mode=0o600)
        tls.give(host, "server", first.issue(host, lasts=10 * DAY))
    units.restart(*hosts)
    before = [host.read(f"{tls.PKI}/server.crt") for host in hosts]
    with harmless(lab, hosts, restarts=0):
        undone(lab, "cluster", {"etcd": hosts, "kube_apiserver": hosts[:1]}, "its certificate is not trusted")
    assert [host.read(f"{tls.PKI}/server.crt") for host in hosts] == before
    server.create_configmap("still-served")


@slow
def test_certificates_are_dated_by_the_hosts_and_one_member_gets_its_own_first(lab):
    authority = tls.Authority()
    hosts = tls.cluster(lab, 3, authority)
    for host in hosts:
        for name in ("server", "peer"):
            tls.give(host, name, authority.issue(host, lasts=10 * DAY))
    (library,) = glob.glob("/usr/lib/*/faketime/libfaketime.so.1")
    ahead = {"LD_PRELOAD": library, "FAKETIME": "+3h", "NO_FAKE_STAT": "1"}
    with lab.witness(hosts, tls=authority_files(authority, hosts[0])) as witness:
        run = lab.playbook("cluster", env=ahead)
    assert_unharmed(witness, pause=2)
    assert [len(re.findall(r"etcd\d", names)) for names in re.findall(r"TASK .*Renew the c(.*)", run.output)] == [1, 2]
    for host in hosts:
        (certificate,) = pki.read_all(host.read(f"{tls.PKI}/server.crt"))
        assert certificate.not_before < time.time() < certificate.not_after - 700 * pki.DAY
    assert_voters(hosts)


def authority_files(authority, host):
    return host.read(f"{tls.PKI}/ca.crt"), *authority.issue(host, client="witness")


@slow
def test_a_ca_that_is_not_valid_yet_is_refused_and_so_is_a_second_one_midway(lab):
    hosts = tls.cluster(lab, 3)
    old, early, right, other = hosts[0].read(f"{tls.PKI}/ca.crt"), *map(tls.Authority, ("early", "right", "other"))
    tomorrow = {"etcd_ca_cert": early.certificate(starts=DAY), "etcd_ca_key": early.key}
    refusal(lab, "rotate_ca", {"etcd": hosts}, "The CA early is not valid before", vars=tomorrow)
    with lab.witness(hosts, tls=hosts[0].tls.read_from(hosts[0])) as witness:
        lab.playbook("rotate_ca", vars={"etcd_ca_cert": right.certificate(), "etcd_ca_key": right.key})
        second = {"etcd_ca_cert": other.certificate(), "etcd_ca_key": other.key}
        run = refusal(lab, "rotate_ca", {"etcd": hosts}, "A rotation to the CA right is under way", vars=second)
        Command.parse(re.search(r"`(ansible-playbook [^`]*)`", run.output)[1]).run(lab)
    assert_unharmed(witness, pause=2)
    assert {host.read(f"{tls.PKI}/ca.crt") for host in hosts} == {old}
    assert not {"rotation-unfinished", "restart-owed"} & {finding["code"] for finding in status(lab)["findings"]}
