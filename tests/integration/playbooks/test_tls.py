"""Mutual TLS: new clusters, joins, renewal, rotation and export."""

import base64
import socket
import ssl
import stat
import subprocess
import time

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.tls.peer_names import PEER_NAME
from lab import Tls, etcd, handbuilt, kubeadm
from support.clusters import (
    OWN_TLS,
    assert_unharmed,
    assert_voters,
    boot,
    by_hand,
    controller_address,
    found,
    refusal,
    use_own_tls,
)

slow = pytest.mark.slow
PKI = "/etc/etcd/pki"


class Authority:
    def __init__(self, certificate="", key=""):
        self.key = key or pki.new_key()
        self.certificate = certificate or pki.new_ca(self.key, time.time())
        self.variables = {"etcd_ca_cert": self.certificate, "etcd_ca_key": self.key}

    def issue(self, names=(), key=None, days=365, age=0):
        key = key or pki.new_key()
        ca, now = pki.read_all(self.certificate)[0], time.time() - age * pki.DAY
        usages = ["serverAuth", "clientAuth"]
        details = {"common_name": "", "unit": "test", "names": names, "usages": usages, "days": days, "now": now}
        return pki.issue(ca, self.key, pki.public_half(key), **details), key


def intermediate_authority(folder):
    """As Vault's PKI gives it: an RSA CA below a root that is not handed out."""
    request = "openssl req -x509 -newkey rsa:2048 -noenc -days 900 -addext basicConstraints=critical,CA:true"
    script = f"{request} -subj /CN=root -keyout r.key -out r.crt && "
    script += f"{request} -subj /CN=issuing -keyout i.key -out i.crt -CA r.crt -CAkey r.key"
    subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
    return Authority((folder / "i.crt").read_text(), (folder / "i.key").read_text())


def served(host, port, folder, pair=None):
    """The certificate that a port shows, if it answers a client with this certificate and key. Else None."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if pair:
        (folder / "pair.pem").write_text("".join(pair))
        context.load_cert_chain(folder / "pair.pem")
    with socket.create_connection((host.address, port), 5) as plain:
        try:
            with context.wrap_socket(plain) as secure:
                shown = ssl.DER_cert_to_PEM_cert(secure.getpeercert(binary_form=True))
                secure.sendall(b"GET /version HTTP/1.0\r\n\r\n")
                return shown if b" 200 " in secure.recv(4096) else None
        except (ssl.SSLError, ConnectionError):
            return None


def assert_no_secrets(run, hosts, *secrets):
    keys = [host.read(path) for host in hosts for path in host.run("find /etc -name '*.key'").stdout.split()]
    assert keys
    assert "PRIVATE KEY" not in run.output
    for secret in (*keys, *secrets):
        body = max(secret.splitlines(), key=len)
        # As it is, in hexadecimal, and in base64 at each of the three alignments.
        coded = [base64.b64encode(body[shift:].encode()).decode()[:-4] for shift in range(3)]
        assert not any(form in run.output for form in (body, body.encode().hex(), *coded))


@slow
@pytest.mark.supplied
def test_a_new_cluster_has_mutual_tls_and_keeps_its_secrets(lab, tmp_path):
    hosts = boot(lab, 3)
    loud = ["-vvv", "--diff"]
    assert_no_secrets(found(lab, hosts[:1], args=loud), hosts[:1])
    password = "correct-horse-battery-staple-and-more"
    for command in (f"user add root:{password}", "role add root", "user grant-role root root", "auth enable"):
        hosts[0].etcdctl(*command.split())
    server = lab.kube.unit(hosts[2], [f"https://{hosts[0].address}:2379"], wait=False)
    login = {"etcd_auth_user": "root", "etcd_auth_password": password}
    assert_no_secrets(lab.playbook("cluster", {"etcd": hosts}, vars=login, args=loud), hosts, password)
    hosts[0].etcdctl(f"--user=root:{password}", "auth", "disable")
    use_own_tls(hosts)
    assert_voters(hosts)
    assert {host.run(f"stat -c '%U %a' {PKI}/ca.key").stdout for host in hosts} == {"root 600\n"}
    assert len({host.read(f"{PKI}/ca.key") for host in hosts}) == 1
    assert len({host.read(f"{PKI}/{name}.key") for host in hosts for name in ("server", "peer")}) == 6

    hosts[2].run("systemctl restart kube-apiserver")
    groups = {"etcd": hosts, "kube_apiserver": hosts[2:]}
    assert_no_secrets(lab.playbook("cluster", groups, args=loud), hosts)
    server.wait_ready()
    server.create_configmap("with-a-new-certificate")
    assert lab.playbook("cluster", groups).changed == 0

    own = Authority(hosts[0].read(f"{PKI}/ca.crt"), hosts[0].read(f"{PKI}/ca.key"))
    of_a_client = [controller_address(hosts[0])]
    assert not served(hosts[0], 2380, tmp_path, own.issue(of_a_client))
    for port, names in ((2379, of_a_client), (2380, [*of_a_client, PEER_NAME])):
        assert served(hosts[0], port, tmp_path, own.issue(names))
        assert not served(hosts[0], port, tmp_path)
        assert not served(hosts[0], port, tmp_path, Authority().issue(names))


@slow
def test_the_users_ca_signs_renews_without_a_restart_and_never_reaches_a_host(lab, tmp_path):
    hosts, ca = boot(lab, 2), intermediate_authority(tmp_path)
    assert_no_secrets(found(lab, hosts, ca.variables, args=["-vvv", "--diff"]), hosts, ca.key)
    body = ca.key.splitlines()[1]
    for host in hosts:
        assert not host.run(
            ["grep", "-rlsF", "--", body, "/etc", "/home", "/run", "/tmp", "/var/log"], check=False
        ).stdout
    assert lab.playbook("cluster", vars=ca.variables).changed == 0

    pids, kept = [host.main_pid() for host in hosts], hosts[0].read(f"{PKI}/peer.crt")
    soon, _ = ca.issue([hosts[0].address], hosts[0].read(f"{PKI}/server.key"), days=10)
    hosts[0].write(f"{PKI}/server.crt", soon)
    expired, _ = ca.issue([hosts[1].address], hosts[1].read(f"{PKI}/peer.key"), days=10, age=20)
    hosts[1].write(f"{PKI}/peer.crt", expired)
    run = lab.playbook("status", check=False)
    assert f"server.crt expires on {pki.day_of(time.time() + 10 * pki.DAY)}" in run.output
    assert "peer.crt expired on" in run.output
    lab.playbook("cluster", vars=ca.variables, host_vars={"etcd2": {"etcd_tls_names": "db.example.org"}})
    client = ca.issue([controller_address(hosts[0])])
    assert soon != served(hosts[0], 2379, tmp_path, client) == hosts[0].read(f"{PKI}/server.crt")
    peer = ca.issue([controller_address(hosts[0]), PEER_NAME])
    assert expired != served(hosts[1], 2380, tmp_path, peer) == hosts[1].read(f"{PKI}/peer.crt")
    assert pki.read_all(served(hosts[1], 2379, tmp_path, client))[0].covers("db.example.org")
    assert ([host.main_pid() for host in hosts], hosts[0].read(f"{PKI}/peer.crt")) == (pids, kept)


@slow
def test_a_bad_certificate_stops_a_join_and_a_good_one_is_kept(lab):
    first, joiner = hosts = boot(lab, 2)
    handbuilt.cluster([first], "kubeadm")
    folder = f"{kubeadm.PKI}/etcd"
    ca = Authority(first.read(f"{folder}/ca.crt"), first.read(f"{folder}/ca.key"))
    first.run(["rm", f"{folder}/ca.key"])
    refusal(lab, "cluster", {"etcd": hosts}, "server.crt is missing", "etcd_ca_cert and etcd_ca_key")

    def give(name, pair):
        joiner.write(f"{folder}/{name}.crt", pair[0])
        joiner.write(f"{folder}/{name}.key", pair[1], mode=0o600)

    names = [joiner.address]
    give("server", ca.issue(names))
    for cause, pair in {
        "expired on": ca.issue(names, days=10, age=20),
        f"does not cover the name {joiner.address}": ca.issue([first.address]),
        "does not match its key file": (ca.issue(names)[0], pki.new_key()),
        "is from a CA that the cluster does not trust": Authority().issue(names),
    }.items():
        give("peer", pair)
        refusal(lab, "cluster", {"etcd": hosts}, f"etcd2: The certificate {folder}/peer.crt {cause}")
        assert len(etcd.members(first)) == 1
    good = ca.issue(names)
    give("peer", good)
    lab.playbook("cluster")
    joiner.tls = Tls(f"{folder}/ca.crt", f"{folder}/peer.crt", f"{folder}/peer.key")
    assert_voters(hosts)
    assert joiner.read(f"{folder}/peer.crt") == good[0]


@slow
def test_provided_certificates_found_a_cluster_under_a_strict_umask(lab):
    hosts, ca = boot(lab, 2), Authority()
    variables = {"etcd_tls": "provided", "etcd_bootstrap_size": 2}
    refusal(lab, "cluster", {"etcd": hosts}, "etcd_tls is `provided`", vars=variables)
    variables["etcd_data_dir"] = "/srv/new/etcd"
    for host in hosts:
        host.write("/etc/sudoers.d/strict", "Defaults umask=0077\n", mode=0o440)
        host.write(f"{PKI}/ca.crt", ca.certificate)
        for name in ("server", "peer"):
            certificate, key = ca.issue([host.address])
            host.write(f"{PKI}/{name}.crt", certificate, mode=0o600)
            host.write(f"{PKI}/{name}.key", key, mode=0o600)
    found(lab, hosts, variables)
    assert_voters(hosts)
    assert hosts[1].read(f"{PKI}/peer.crt") == certificate


@slow
@pytest.mark.parametrize("kind", ["address6", "fqdn"])
def test_ipv6_addresses_and_dns_names(lab, kind):
    hosts = boot(lab, 3)
    addresses = {host.name: {"etcd_address": getattr(host, kind)} for host in hosts}
    found(lab, hosts[:2], host_vars=addresses)
    lab.playbook("cluster", host_vars=addresses)
    use_own_tls(hosts)
    urls = [f"https://[{host.address6}]" if kind == "address6" else f"https://{host.fqdn}" for host in hosts]
    members = etcd.members(hosts[2], endpoint=f"{urls[2]}:2379")
    assert [(member.peer_urls, member.is_learner) for member in members] == [([f"{url}:2380"], False) for url in urls]
    assert lab.playbook("cluster", host_vars=addresses).changed == 0


def exported(folder):
    return Tls(*((folder / name).read_text() for name in ("ca.crt", "client.crt", "client.key")))


@pytest.mark.runs("cluster", "export")
def test_an_export_is_private_and_lets_a_client_in(lab, tmp_path):
    hosts, folder = boot(lab, 1), tmp_path / "hand over: #1"
    found(lab, hosts)
    export = {"etcd_export_dir": str(folder), "etcd_export_cluster": "007", "etcd_export_namespace": "tenants"}
    assert_no_secrets(lab.playbook("export", vars=export, args=["-vvv", "--diff"]), hosts, exported(folder).key)
    old = exported(folder)
    assert {stat.S_IMODE((folder / name).stat().st_mode) for name in ("client.key", "secrets.yaml")} == {0o600}
    secrets = list(yaml.safe_load_all((folder / "secrets.yaml").read_text()))
    assert [secret["metadata"]["name"] for secret in secrets] == ["007-etcd", "007-apiserver-etcd-client"]
    assert secrets[1]["metadata"]["labels"] == {"cluster.x-k8s.io/cluster-name": "007"}
    assert base64.b64decode(secrets[1]["data"]["tls.key"]).decode() == old.key
    management = yaml.safe_load((folder / "bootsman-management.yaml").read_text())["controlPlane"]["etcd"]
    assert management["clientKeyFile"] == str(folder / "client.key")
    assert management["endpoints"] == [f"https://{host.address}:2379" for host in hosts]
    assert served(hosts[0], 2379, tmp_path, old[1:])


@slow
@pytest.mark.supplied
@pytest.mark.long
def test_export_and_rotation_of_the_ca(lab, tmp_path):
    hosts, folder = boot(lab, 3), tmp_path / "export"
    found(lab, hosts)
    export = {"etcd_export_dir": str(folder)}
    lab.playbook("export", vars=export)
    old = exported(folder)
    endpoints = (folder / "kubeadm.yaml").read_text()
    assert all(f"https://{host.address}:2379" in endpoints for host in hosts)

    server = lab.kube.unit(hosts[0], [f"https://{host.address}:2379" for host in hosts], tls=OWN_TLS)
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}
    refusal(lab, "export", groups, "already holds", vars={"etcd_export_dir": str(tmp_path / "another")})
    assert not (tmp_path / "another").exists()
    assert lab.playbook("export", vars=export).changed == 0
    finish = {"etcd_rotate_ca_finish": "true"}
    refusal(lab, "rotate_ca", groups, "First run", vars=finish)

    with lab.witness(hosts, tls=old) as witness:
        assert_no_secrets(lab.playbook("rotate_ca", groups, args=["-vvv", "--diff"]), hosts)
        assert lab.playbook("rotate_ca", groups).changed == 0
        lab.playbook("export", vars=export)
        new = exported(folder)
        assert (len(pki.read_all(new.ca)), new.cert == old.cert) == (2, False)
        witness.use_tls(new)
        lab.playbook("rotate_ca", groups, vars=finish)
    assert_unharmed(witness, pause=2)
    assert_voters(hosts)
    server.create_configmap("after-the-rotation")
    for host in hosts:
        assert served(host, 2379, tmp_path, new[1:])
        assert not served(host, 2379, tmp_path, old[1:])
        assert pki.public_half(host.read(f"{PKI}/ca.key")) == pki.read_all(host.read(f"{PKI}/ca.crt"))[0].public_key
    assert lab.playbook("rotate_ca", groups, vars=finish).changed == 0


@slow
@pytest.mark.long
def test_an_interrupted_rotation_from_kubeadms_ca_to_the_users_resumes(lab, tmp_path):
    hosts, ca = by_hand(lab, 3, shape="kubeadm"), Authority()
    old = hosts[0].tls.read_from(hosts[0])
    client = Tls(old.ca + ca.certificate, *ca.issue())
    variables = {**ca.variables, "etcd_lock_ttl": 3}
    with lab.witness(hosts, tls=old) as witness:
        for more in ({}, {"etcd_rotate_ca_finish": True}):
            run = lab.start_playbook("rotate_ca", vars={**variables, **more})
            for _ in range(2):
                run.wait_for("TASK [quorate.etcd.etcd : Restart")
            run.kill()
            lab.playbook("rotate_ca", vars={**variables, **more})
            witness.use_tls(client)
    assert_unharmed(witness, pause=2)
    for host in hosts:
        assert pki.read_all(host.read(kubeadm.ETCD_CLIENT.ca)) == pki.read_all(ca.certificate)
        assert not served(host, 2379, tmp_path, old[1:])


@slow
def test_a_renewal_keeps_a_key_that_shares_the_certificates_file(lab, tmp_path):
    (host,) = by_hand(lab, 1, shape="kubeadm")
    folder = f"{kubeadm.PKI}/etcd"
    key = host.read(f"{folder}/server.key")
    host.write(f"{folder}/server.crt", host.read(f"{folder}/server.crt") + key, mode=0o600)
    host.run("sed -i s/server.key/server.crt/ /etc/etcd/etcd.conf && systemctl restart etcd")
    lab.playbook("cluster", vars={"etcd_tls_names": "db.example.org"})
    assert host.read(f"{folder}/server.crt").endswith(key)
    assert pki.read_all(served(host, 2379, tmp_path, host.tls.read_from(host)[1:]))[0].covers("db.example.org")
