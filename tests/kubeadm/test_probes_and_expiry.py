"""One real kubeadm control plane: kubelet's probes of etcd, and certificates that have all expired."""

import base64
import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from lab import control_plane, kubeadm, wait_until
from support.advice import status
from support.clusters import refusal
from support.stacked import assert_whole, control_planes, flags_of, pid_of

pytestmark = pytest.mark.slow
PAUSE = {"etcd_allow_downtime": True}
METRICS = "ETCD_LISTEN_METRICS_URLS"
CERTIFICATES = {
    "ca": ("apiserver", "apiserver-kubelet-client"),
    "front-proxy-ca": ("front-proxy-client",),
    "etcd/ca": ("etcd/server", "etcd/peer", "etcd/healthcheck-client", "apiserver-etcd-client"),
}
KUBECONFIGS = ("admin", "super-admin", "controller-manager", "scheduler")


def probing(text):
    (container,) = yaml.safe_load(text)["spec"]["containers"]
    return {key: value for key, value in container.items() if key.endswith("Probe") or key == "ports"}


def is_ready_for_kubelet(server, url):
    """kubelet deletes the old pod's object, and creates the new one's some time later."""
    pod = yaml.safe_load(server.kubectl("get", "-n", "kube-system", "pod/etcd-cp1", "-o", "yaml", check=False).stdout)
    if not pod or f"--listen-metrics-urls={url}" not in pod["spec"]["containers"][0]["command"]:
        return False
    return any(container["ready"] for container in pod["status"].get("containerStatuses", ()))


def test_the_probes_follow_the_metrics_listener_and_go_back_with_it(lab):
    (server,) = control_planes(lab, 1)
    host, groups = server.host, {"etcd": [server.host]}
    for settings, text in (
        ({METRICS: "https://127.0.0.1:2381"}, "Begin the list with an HTTP URL"),
        ({METRICS: "http://127.0.0.1:6443"}, "the API server needs the port 6443"),
        ({"ETCD_LISTEN_CLIENT_URLS": f"https://{host.address}:2379"}, "Keep that URL in the list"),
    ):
        refusal(lab, "cluster", groups, text, vars={**PAUSE, "etcd_settings": settings})

    before = host.read(control_plane.ETCD_MANIFEST)
    taken = {METRICS: "http://127.0.0.1:22"}
    run = lab.playbook("cluster", groups, vars={**PAUSE, "etcd_settings": taken}, check=False)
    assert "The change was rolled back, and the member is healthy again" in run.output, run.output
    assert host.read(control_plane.ETCD_MANIFEST) == before

    url = "http://127.0.0.1:2391"
    lab.playbook("cluster", groups, vars={**PAUSE, "etcd_settings": {METRICS: url}})
    assert f"--listen-metrics-urls={url}" in flags_of(host)
    assert f"--listen-metrics-urls={url}" in control_plane.rendered(server, "etcd local", "etcd.yaml")
    by_kubeadm = host.run("cat $(find /root/lab-render -name etcd.yaml)").stdout
    assert probing(host.read(control_plane.ETCD_MANIFEST)) == probing(by_kubeadm) != probing(before)
    wait_until(lambda: is_ready_for_kubelet(server, url), "kubelet's probes to pass", 180)
    assert_whole([server])
    assert status(lab)["findings"] == []


def expired(host, text, authority):
    old = x509.load_pem_x509_certificate(text.encode())
    key = serialization.load_pem_private_key(host.read_bytes(f"{kubeadm.PKI}/{authority}.key"), None)
    end = datetime.now(UTC) - timedelta(days=1)
    builder = x509.CertificateBuilder(
        old.issuer, old.subject, old.public_key(), x509.random_serial_number(), end - timedelta(days=365), end
    )
    for extension in old.extensions:
        builder = builder.add_extension(extension.value, extension.critical)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def let_a_year_pass(host):
    for authority, names in CERTIFICATES.items():
        for path in (f"{kubeadm.PKI}/{name}.crt" for name in names):
            host.write(path, expired(host, host.read(path), authority).decode())
    for path in (f"/etc/kubernetes/{name}.conf" for name in KUBECONFIGS):
        config = yaml.safe_load(host.read(path))
        user = config["users"][0]["user"]
        old = base64.b64decode(user["client-certificate-data"]).decode()
        user["client-certificate-data"] = base64.b64encode(expired(host, old, "ca")).decode()
        host.write(path, yaml.safe_dump(config), mode=0o600)
    host.power_off()
    host.power_on()
    wait_until(lambda: pid_of(host, "etcd") and pid_of(host, "kube-apiserver"), "the pods to start", 120)


def test_expired_certificates_lead_to_kubeadm_certs_renew(lab):
    (server,) = control_planes(lab, 1)
    host = server.host
    let_a_year_pass(host)
    report = status(lab)
    assert any("kubeadm certs renew all" in error["remedy"] for error in report.errors), report.errors
    assert "apiserver-down" not in report.error_codes

    run = lab.playbook("cluster")
    assert "kubeadm certs renew all" in run.output, run.output
    assert "etcd.external" not in run.output, run.output

    finding = status(lab).only_error("certificate-expiry", host)
    renew, restart = re.findall(r"`([^`]*)`", finding["remedy"])
    host.run(renew)
    server.wait_ready()
    host.run(restart)

    def renewals():
        # A controller that was still starting when the year passed has no lease yet.
        leases = ("lease/kube-scheduler", "lease/kube-controller-manager", "--ignore-not-found")
        return set(server.kubectl("get", "-n", "kube-system", *leases, "-o", "jsonpath={..renewTime}").stdout.split())

    earlier = renewals()
    wait_until(lambda: len(renewals() - earlier) == 2, "both controllers to work again", 120)
    assert_whole([server])
    assert status(lab)["findings"] == []
