"""A member that is replaced keeps its name, and the DNS names in its URLs."""

import pytest
from lab import etcd
from support.advice import run_fix, status
from support.breakages import units
from support.clusters import assert_unharmed, assert_voters, boot, found
from support.old_clusters import age
from support.srv_clusters import DOMAIN, lose_the_data, lose_the_whole_disk, member_name, old_srv_cluster

pytestmark = pytest.mark.slow


def identities(host):
    return [(member.name, member.peer_urls, member.client_urls) for member in etcd.members(host)]


@pytest.mark.parametrize("lose", [lose_the_data, lose_the_whole_disk])
def test_a_member_from_srv_discovery_keeps_its_name_and_urls(lab, lose):
    hosts = old_srv_cluster(lab)
    before = identities(hosts[0])
    with lab.witness(hosts) as witness:
        lose(hosts[2], hosts)
        run_fix(lab, status(lab).only_error("lost-data", hosts[2]))
    assert_unharmed(witness)
    assert identities(hosts[0]) == before
    assert_voters(hosts, map(member_name, hosts))
    assert status(lab).errors == []
    hosts[2].run("systemctl restart etcd")
    assert etcd.get(hosts[0], "precious", endpoint=f"http://infra3.clients.{DOMAIN}:2379") == "data"


def test_a_reinstalled_host_gets_certificates_for_its_dns_name(lab):
    hosts = boot(lab, 3)
    named = {host.name: {"etcd_name": member_name(host), "etcd_address": host.fqdn} for host in hosts}
    found(lab, hosts, host_vars=named)
    age(hosts)
    etcd.put(hosts[0], "precious", "data")
    before = identities(hosts[0])
    units.make_leader(hosts[0], hosts)
    tls = hosts[2].tls
    hosts[2].reinstall()

    lab.playbook("replace", vars={"etcd_replace": "etcd3"})
    hosts[2].tls = tls
    assert identities(hosts[0]) == before
    assert etcd.get(hosts[0], "precious", endpoint=f"https://{hosts[2].fqdn}:2379") == "data"
    assert status(lab).errors == []
