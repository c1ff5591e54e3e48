"""A removed host keeps none of the keys that the collection made, unless something there still needs them."""

import pytest
from support.advice import status
from support.clusters import OWN_TLS, assert_voters, boot, by_hand, found
from support.simulation.diagnosis import commands_in

pytestmark = pytest.mark.slow
PKI = "/etc/etcd/pki"
OTHER_ETCD = f"[Service]\nExecStart=/usr/bin/etcd --name=other --peer-key-file={PKI}/peer.key\n"


def private_keys(host):
    return sorted(host.run("grep -rl 'PRIVATE KEY' /etc/etcd", check=False).stdout.split())


def keys_left(lab, groups):
    findings = status(lab, groups)["findings"]
    return [one for one in findings if one["code"] == "removed-host" and "keys" in one["cause"]]


def test_the_keys_are_deleted_at_once_or_when_the_host_is_back(lab):
    hosts = boot(lab, 3)
    found(lab, hosts, {"etcd_backup_schedule": "yearly"})
    assert private_keys(hosts[2]) == [f"{PKI}/ca.key", f"{PKI}/peer.key", f"{PKI}/server.key"]
    hosts[2].power_off()

    run = lab.playbook("remove", vars={"etcd_remove": "etcd3"})
    assert "A new CA is due" in run.output and "quorate.etcd.rotate_ca" in run.output
    (finding,) = keys_left(lab, {"etcd": hosts[:2]})
    assert finding["host"] == "etcd3"

    hosts[2].power_on()
    (cleaning,) = [command for command in commands_in(finding["remedy"]) if command.job == "remove"]
    run = lab.playbook(cleaning.job, vars={**cleaning.variables, "etcd_remove": "etcd3,etcd2"})

    assert "A new CA is due" not in run.output
    for host in hosts[1:]:
        assert private_keys(host) == []
        assert not host.exists("/var/lib/quorate-etcd/backup/etcd")
    assert keys_left(lab, {"etcd": hosts[:1]}) == []
    assert_voters(hosts[:1])
    assert lab.playbook("remove", vars={"etcd_remove": "etcd3,etcd2"}).changed == 0


def test_a_replaced_host_gets_new_keys_and_a_removed_one_keeps_those_in_use(lab):
    hosts = boot(lab, 2)
    found(lab, hosts)
    old_key = hosts[1].read(OWN_TLS.key)

    lab.playbook("replace", vars={"etcd_replace": "etcd2", "etcd_replace_force": True})
    assert_voters(hosts)
    assert hosts[1].read(OWN_TLS.key) != old_key
    assert private_keys(hosts[1]) == private_keys(hosts[0])

    server = lab.kube.unit(hosts[1], [f"https://{hosts[0].address}:2379"], tls=OWN_TLS)
    hosts[1].write("/etc/systemd/system/other.service", OTHER_ETCD)
    hosts[1].run("systemctl daemon-reload")
    run = lab.playbook("remove", vars={"etcd_remove": "etcd2"})

    assert private_keys(hosts[1]) == [f"{PKI}/peer.key", f"{PKI}/server.key"]
    assert "kube-apiserver uses it" in " ".join(run.output.split()) and "A new CA is due" in run.output
    assert server.ready()


def test_the_users_keys_stay_although_the_collection_has_renewed_their_certificates(lab):
    hosts = by_hand(lab, 2, shape="kubeadm")
    before = hosts[0].run("grep -rl 'PRIVATE KEY' /etc").stdout
    renewal = lab.playbook("cluster", vars={"etcd_tls_names": "more.lab.test"})
    assert "Renew the certificates" in renewal.output

    run = lab.playbook("remove", vars={"etcd_remove": "etcd1"})

    assert sorted(hosts[0].run("grep -rl 'PRIVATE KEY' /etc").stdout.split()) == sorted(before.split())
    assert "did not make and so does not delete" in run.output
