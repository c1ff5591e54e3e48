"""A second cluster for Kubernetes' events, which a real API server uses through --etcd-servers-overrides."""

import json
import shlex

import pytest
from lab import Tls, wait_until
from support.advice import Command, commands_in, status
from support.clusters import OWN_TLS, boot, found, refusal
from support.pages import blocks

pytestmark = pytest.mark.slow
(SCRIPT,) = [
    text for text in blocks("docs/how-to/events.md", "sh") if "etcd_bootstrap_size" in text and "events" in text
]
DOCUMENTED = Command.parse(shlex.join(shlex.split(SCRIPT.replace("\\\n", " ")))).variables
EVENTS = {"etcd_service": DOCUMENTED["etcd_service"]}
PAUSE = {"etcd_allow_downtime": True}
FINISH = {"etcd_rotate_ca_finish": True}
CLIENT = Tls(*(f"/etc/kubernetes/pki/{name}" for name in ("etcd-ca.crt", "etcd-client.crt", "etcd-client.key")))


def two_clusters(lab, tmp_path, **variables):
    """One host has both clusters, and an API server with the files that `export` gives for the main one."""
    (host,) = boot(lab, 1)
    found(lab, [host])
    lab.playbook("export", {"etcd": [host]}, vars={"etcd_export_dir": str(tmp_path)})
    for name, path in zip(("ca.crt", "client.crt", "client.key"), CLIENT, strict=True):
        host.write(path, (tmp_path / name).read_text(), mode=0o600)
    lab.playbook("cluster", {"etcd": [host]}, vars={**DOCUMENTED, "etcd_bootstrap_size": 1, **variables})
    servers = f"https://{host.address}:2379 --etcd-servers-overrides=/events#{events_url(host)}"
    server = lab.kube.unit(host, [servers], CLIENT, wait=False)
    # A server that is asked to end drains for a minute.
    host.write(f"{server.path}.d/quick.conf", "[Service]\nTimeoutStopSec=3\n")
    host.run("systemctl daemon-reload")
    return server, {"etcd": [host], "kube_apiserver": [host]}


def events_url(host):
    return f"https://{host.address}:{DOCUMENTED['etcd_client_port']}"


def assert_events_are_stored(server, name):
    """The server is restarted first, as old connections prove nothing."""
    host = server.host
    host.run("systemctl restart kube-apiserver")
    server.wait_ready()
    where = {"namespace": "kube-system"}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": name, **where}, "involvedObject": where}
    server.apply(json.dumps(event))
    key = f"/registry/events/kube-system/{name}"
    assert key in host.etcdctl("get", "--keys-only", key, endpoint=events_url(host), tls=OWN_TLS).stdout
    assert key not in host.etcdctl("get", "--keys-only", key).stdout


@pytest.mark.long
def test_the_documented_cluster_serves_the_api_server_also_after_a_rotation(lab, tmp_path):
    server, groups = two_clusters(lab, tmp_path)
    host = server.host
    assert_events_are_stored(server, "first")
    assert status(lab, groups).errors == status(lab, groups, **EVENTS).errors == []
    old_ca = host.read(OWN_TLS.ca)

    refusal(lab, "rotate_ca", groups, "First begin the rotation there", vars={**EVENTS, **PAUSE})
    pid = server.pid()
    run = lab.playbook("rotate_ca", groups, vars=PAUSE, check=False)
    assert run.rc != 0
    assert "could not connect to its other etcd cluster" in run.output, run.output
    assert server.pid() == pid
    lab.playbook("rotate_ca", groups, vars={**EVENTS, **PAUSE})
    refusal(lab, "rotate_ca", groups, "not on the new CA yet, and gets", vars={**EVENTS, **PAUSE, **FINISH})
    lab.playbook("rotate_ca", groups, vars=PAUSE)
    refusal(lab, "rotate_ca", groups, "First finish the rotation there", vars={**PAUSE, **FINISH})
    lab.playbook("rotate_ca", groups, vars={**EVENTS, **PAUSE, **FINISH})
    lab.playbook("rotate_ca", groups, vars={**PAUSE, **FINISH})
    assert host.read("/etc/etcd-events/pki/ca.crt") == host.read(OWN_TLS.ca)
    assert old_ca not in host.read(OWN_TLS.ca)
    assert_events_are_stored(server, "second")


def test_a_cluster_with_its_own_ca_is_an_error_whose_advice_works(lab, tmp_path):
    server, groups = two_clusters(lab, tmp_path, etcd_tls="generate")
    host = server.host
    wait_until(lambda: "handshake failed" in host.journal("kube-apiserver"), "the lock-out", 60)
    finding = status(lab, groups).only_error("apiserver-locked-out", host)
    assert f"{events_url(host)} in --etcd-servers-overrides" in finding["cause"]
    (look,) = commands_in(finding)
    finding = status(lab, groups, **look.variables).only_error("apiserver-locked-out", host)
    assert "etcd_ca_key" not in finding["remedy"]
    for command in commands_in(finding):
        lab.playbook(command.playbook.rpartition(".")[2], groups, vars={**command.variables, **PAUSE})
    assert_events_are_stored(server, "first")
    assert status(lab, groups).errors == status(lab, groups, **EVENTS).errors == []
