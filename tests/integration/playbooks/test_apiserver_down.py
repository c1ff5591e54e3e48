"""An API server that does not serve, while etcd is healthy."""

import re

import pytest
from lab import wait_until
from support.advice import status
from support.breakages import units
from support.clusters import by_hand

pytestmark = pytest.mark.slow
BAD_FLAG = "--no-such-flag"


def scene(lab):
    (host,) = by_hand(lab, 1)
    return host, [f"http://{host.address}:2379"], {"etcd": [host], "kube_apiserver": [host]}


def do_as_told(host, finding):
    (command,) = re.findall(r"`([^`]*)`", finding["remedy"])
    host.run(command)


def kill(server):
    """A server that is asked to end drains for a minute."""
    if server.pid():
        server.host.run(["kill", "-KILL", str(server.pid())], check=False)


def test_a_unit_that_starts_crashes_is_stopped_or_hangs(lab):
    host, endpoints, groups = scene(lab)
    server = lab.kube.unit(host, endpoints, wait=False)
    assert status(lab, groups).errors == []
    unit = host.read(server.path)

    def restart_with(flag):
        host.write(server.path, unit.replace("--authorization-mode", f"{flag} --authorization-mode"))
        host.run("systemctl daemon-reload")
        kill(server)

    restart_with(BAD_FLAG)
    finding = status(lab, groups).only_error("apiserver-down", host)
    assert "keeps exiting" in finding["cause"]
    assert f"unknown flag: {BAD_FLAG}" in finding["cause"]
    restart_with("")
    do_as_told(host, finding)
    assert status(lab, groups).errors == []

    host.run(["kill", "-STOP", str(server.pid())])
    finding = status(lab, groups, kube_apiserver_timeout=5).only_error("apiserver-down", host)
    assert "is not ready: it does not answer" in finding["cause"]
    assert BAD_FLAG not in finding["cause"]

    kill(server)
    host.run("systemctl stop kube-apiserver")
    finding = status(lab, groups).only_error("apiserver-down", host)
    assert "is stopped" in finding["cause"]

    units.stop(host)
    report = status(lab, groups)
    report.only_error("no-quorum")
    (effect,) = [one for one in report["findings"] if one["code"] == "apiserver-down"]
    assert "caused by the error no-quorum" in effect["remedy"]

    host.run("systemctl start etcd")
    do_as_told(host, finding)
    assert status(lab, groups).errors == []
    assert server.ready()


def test_a_static_pod_that_starts_crashes_is_stopped_or_is_moved_away(lab):
    host, endpoints, groups = scene(lab)
    server = lab.kube.static_pod(host, endpoints, wait=False)
    assert status(lab, groups).errors == []
    manifest = host.read(server.path)

    host.write(server.path, manifest.replace("- kube-apiserver\n", f"- kube-apiserver\n    - {BAD_FLAG}\n"))
    kill(server)
    wait_until(lambda: BAD_FLAG in host.run("cat /var/log/pods/*/*/*.log", check=False).stdout, "the crash", 120)
    finding = status(lab, groups).only_error("apiserver-down", host)
    assert f"unknown flag: {BAD_FLAG}" in finding["cause"]
    host.write(server.path, manifest)
    do_as_told(host, finding)
    assert status(lab, groups).errors == []
    server.wait_ready()

    host.run("systemctl stop kubelet")
    kill(server)
    finding = status(lab, groups).only_error("apiserver-down", host)
    host.run(["mv", server.path, "/root/"])
    assert f"Put it back as {server.path}" in status(lab, groups).only_error("apiserver-down", host)["remedy"]
    host.run(["mv", "/root/kube-apiserver.yaml", server.path])
    do_as_told(host, finding)
    server.wait_ready()
    assert status(lab, groups).errors == []
