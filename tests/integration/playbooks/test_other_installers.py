"""Certificates as other installers lay them out."""

import time
from datetime import timedelta

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import wait_until
from support import kubespray
from support.advice import run_fix, status
from support.breakages import tls, units
from support.clusters import assert_voters, boot, use_own_tls
from support.kubespray import SSL

pytestmark = pytest.mark.slow


def first_in(host, path):
    return pki.read_all(host.read(path))[0]


@pytest.mark.long
def test_kubesprays_cluster_grows_renews_and_rotates_its_ca(lab):
    *members, joiner = hosts = boot(lab, 3)
    authority, first = kubespray.cluster(members), members[0]
    server = lab.kube.unit(first, [f"https://{host.address}:2379" for host in members], kubespray.pair("node", first))
    kubespray.install(joiner)
    groups = {"etcd": hosts, "kube_apiserver": [first]}

    def assert_in_order():
        assert [kubespray.read_as_admin(host) for host in hosts] == ["data"] * 3
        for host in hosts:
            assert first_in(host, kubespray.pair("admin", host).cert).common_name == f"etcd-admin-{host.name}"
            keys = host.run(f"cd {SSL} && ls ca*key*", check=False).stdout.split()
            assert bool(keys) == (host is first), keys
        assert pki.public_half(first.read(f"{SSL}/ca-key.pem")) == first_in(first, f"{SSL}/ca.pem").public_key
        assert f"--etcd-certfile={kubespray.pair('node', first).cert}" in first.read(server.path)
        assert f"--etcd-cafile={SSL}/ca.pem" in first.read(server.path)
        server.wait_ready()

    lab.playbook("cluster", groups)
    joiner.tls = kubespray.pair("admin", joiner)
    assert_voters(hosts)
    assert_in_order()

    due = [(members[1], "member"), (members[1], "admin"), (first, "node")]
    for host, kind in due:
        kubespray.give(authority, host, kind, days=10)
    pids = [server.pid(), *(host.main_pid() for host in hosts)]
    lab.playbook("cluster", groups)
    assert all(not first_in(host, kubespray.pair(kind, host).cert).is_due(time.time(), 600) for host, kind in due)
    assert [server.pid(), *(host.main_pid() for host in hosts)] == pids
    assert_in_order()

    old = first.read(f"{SSL}/ca.pem")
    run = lab.playbook("rotate_ca", groups)
    assert "are from a CA that is being replaced" in run.output
    assert_in_order()
    lab.playbook("rotate_ca", groups, vars={"etcd_rotate_ca_finish": True})
    assert_in_order()
    assert len(pki.read_all(first.read(f"{SSL}/ca.pem"))) == 1 and first.read(f"{SSL}/ca.pem") != old
    assert not first.exists(f"{SSL}/ca-next.key")
    server.create_configmap("after-the-rotation")
    (finding,) = status(lab, groups)["findings"]
    assert (finding["code"], finding["host"]) == ("other-certificate", "etcd2")
    assert f"{SSL}/node-etcd2.pem." in finding["cause"]
    assert lab.playbook("cluster", groups).changed == 0
    assert not any(host.exists(f"{SSL}/{name}") for host in hosts[1:] for name in ("ca.key", "ca-key.pem"))

    members[1].run(f"rm {SSL}/node-etcd2.pem")
    assert status(lab, groups)["findings"] == []


def test_a_joiner_gets_its_certificates_from_an_intermediate_ca(lab, tmp_path):
    root, issuing = tls.Authority("root"), tls.Authority("issuing")
    members, link = tls.cluster(lab, 2, root), issuing.certificate(parent=root)
    for host in members:
        host.run(f"rm {tls.PKI}/ca.key")
        for name in ("server", "peer"):
            certificate, key = issuing.issue(host)
            tls.give(host, name, (certificate + link, key))
    units.restart(*members)
    hosts, variables = [*members, *lab.add("etcd3")], {"etcd_ca_cert": link, "etcd_ca_key": issuing.key}
    lab.playbook("cluster", {"etcd": hosts}, vars=variables)
    use_own_tls(hosts)
    assert_voters(hosts)
    assert hosts[2].read(f"{tls.PKI}/ca.crt") == members[0].read(f"{tls.PKI}/ca.crt")
    assert pki.read_all(hosts[2].read(f"{tls.PKI}/peer.crt"))[1:] == pki.read_all(link)
    assert lab.playbook("cluster", {"etcd": hosts}, vars=variables).changed == 0
    export = {**variables, "etcd_export_dir": str(tmp_path)}
    assert [bool(lab.playbook("export", {"etcd": hosts}, vars=export).changed) for _ in range(2)] == [True, False]


def test_the_api_servers_certificate_is_renewed_in_place_and_used_with_no_restart(lab):
    authority = tls.Authority()
    (host,) = tls.cluster(lab, 1, authority)
    server, groups = (
        tls.add_api_server(lab, [host], authority, timedelta(days=40)),
        {"etcd": [host], "kube_apiserver": [host]},
    )
    pid, unit = server.pid(), host.read(server.path)
    run_fix(
        lab, next(finding for finding in status(lab, groups)["findings"] if finding["code"] == "certificate-expiry")
    )
    renewed = first_in(host, tls.APISERVER.cert)
    assert (renewed.common_name, renewed.is_due(time.time(), 600)) == ("kube-apiserver", False)
    assert (server.pid(), host.read(server.path)) == (pid, unit)

    # Only a server that reads its certificate again stops being served with this one, and is served after the renewal.
    tls.give(host, "apiserver", authority.issue(host, timedelta(days=-1), client="kube-apiserver"))
    units.restart(host)
    wait_until(lambda: not server.ready(), "the API server to be locked out")
    run_fix(lab, status(lab, groups).only_error("apiserver-locked-out"))
    server.wait_ready()
    assert server.pid() == pid


def test_the_api_server_keeps_its_certificate_if_etcd_refuses_the_new_one(lab):
    """The CA whose key is at hand may issue for servers alone."""
    first, second = tls.Authority(), tls.Authority("for servers")
    (host,) = tls.cluster(lab, 1, first)
    server, old = tls.add_api_server(lab, [host], first, timedelta(days=40)), host.read(tls.APISERVER.cert)
    host.write(f"{tls.PKI}/ca.crt", host.read(f"{tls.PKI}/ca.crt") + second.certificate(for_servers=True))
    host.write(f"{tls.PKI}/ca.key", second.key, mode=0o600)
    units.restart(host)
    run = lab.playbook("cluster", {"etcd": [host], "kube_apiserver": [host]}, check=False)
    assert run.rc != 0 and "so it keeps its old one" in run.output, run.output
    assert (host.read(tls.APISERVER.cert), host.exists(f"{tls.APISERVER.cert}.new")) == (old, False)
    server.wait_ready()
