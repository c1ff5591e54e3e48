"""The findings on API servers: their severity, and which of them only follow from another error."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.apiserver import (
    EXITING,
    NOT_READY,
    NOT_STARTED,
    STOPPED,
    Outage,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.pki import DAY
from support.simulation import building as b
from support.simulation import observation
from support.simulation.building import PKI, build, build_stacked, certify, inject_faults
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.hosts import NOW, Server
from support.simulation.playbook import play

CRASH = Outage(EXITING, "Error: unknown flag: --typo")
OTHER = "https://192.0.2.1:2479"


@pytest.fixture
def observed(monkeypatch):
    """Adds to what the simulation observes of the API server on one host."""
    describe = observation.describe

    def add(name, **fields):
        def described(simulated, server):
            return replace(describe(simulated, server), **(fields if server.name == name else {}))

        monkeypatch.setattr(observation, "describe", described)

    return add


def issued(simulated, holder, stem, days):
    """A certificate from the cluster's CA that has so many days left."""
    machine = simulated["node1"]
    ca, key = machine.pems[f"{PKI}/ca.crt"], machine.keys[f"{PKI}/ca.key"]
    certify(holder, stem, ca, key, days=100, now=NOW - (100 - days) * DAY)
    return holder.pems[f"{PKI}/{stem}.crt"]


@pytest.mark.parametrize(
    ("outage", "text"),
    [
        (CRASH, "keeps exiting. Its log says: Error: unknown flag: --typo."),
        (Outage(STOPPED), "is stopped."),
        (Outage(NOT_STARTED, "ErrImagePull"), "has no process. Its log says: ErrImagePull."),
        (Outage(NOT_READY, "", 200, "/readyz says: kms failed"), "is not ready: /readyz says: kms failed."),
    ],
)
def test_a_server_that_does_not_serve_is_an_error(observed, outage, text):
    observed("api1", outage=outage)
    (error,) = diagnose(build(3, servers=2)).findings
    assert (error.severity, error.code, error.host) == ("error", "apiserver-down", "api1")
    assert error.cause.endswith(text)


def test_a_start_may_take_as_long_as_the_timeout_allows(observed):
    observed("api1", outage=Outage(NOT_READY, running_for=90))
    assert [(one.severity, one.code) for one in diagnose(build(3, servers=1)).findings] == [("warning", "pending")]
    assert diagnose(build(3, servers=1), kube_apiserver_timeout=60).codes == ["apiserver-down"]


@pytest.mark.parametrize(
    ("stacked", "faults", "codes"),
    [
        (False, {"node2": b.stop, "node3": b.stop}, ["no-quorum"]),
        (False, {"node1": b.stop}, ["member-down", "apiserver-down"]),
        (True, {"node1": b.damage}, ["lost-data"]),
        (True, {"node2": b.damage}, ["lost-data", "apiserver-down"]),
    ],
)
def test_it_is_an_effect_only_of_an_error_that_takes_its_etcd_away(observed, stacked, faults, codes):
    observed("node1" if stacked else "api1", outage=CRASH)
    diagnosis = diagnose(inject_faults(build_stacked(3) if stacked else build(3, servers=1), **faults))
    assert diagnosis.codes == codes
    assert "apiserver-down" in [finding.code for finding in diagnosis.findings]


def test_a_server_whose_host_is_unreachable_is_an_error():
    simulated = build(3, servers=2)
    simulated.servers[0].ssh = False
    assert diagnose(simulated).codes == ["apiserver-down"]


def test_a_lock_out_is_an_error_while_the_server_lives_on_old_connections(observed):
    simulated = build(3, servers=1, tls=True)
    endpoints = simulated.servers[0].endpoints
    observed("api1", dead=endpoints, refusals=dict.fromkeys(endpoints, "refused"))
    assert diagnose(simulated).codes == ["apiserver-locked-out"]
    observed("api1", dead=endpoints[:1], refusals={endpoints[0]: "refused"})
    assert [(one.severity, one.code) for one in diagnose(simulated).findings] == [("warning", "apiserver-locked-out")]


@pytest.mark.parametrize("stacked", [False, True])
def test_a_lock_out_from_an_overrides_cluster_is_the_cause_of_the_crash(observed, stacked):
    name = "node1" if stacked else "api1"
    observed(name, overrides=((OTHER,),), dead=(OTHER,), refusals={OTHER: "unknown ca"}, outage=CRASH)
    (error,) = diagnose(build_stacked(3) if stacked else build(3, servers=1, tls=True)).errors
    assert error.code == "apiserver-locked-out"
    assert f"{OTHER} in --etcd-servers-overrides (unknown ca)" in error.cause


@pytest.mark.parametrize(("days", "severity"), [(0.5, "error"), (2, "warning")])
def test_a_client_certificate_that_expires_within_a_day_is_an_error(days, severity):
    simulated = build(3, servers=1, tls=True)
    issued(simulated, simulated.servers[0], "client", days)
    (finding,) = diagnose(simulated).findings
    assert (finding.code, finding.severity) == ("certificate-expiry", severity)
    assert finding.fix.job == "cluster"
    run_fix(simulated, finding)


@pytest.mark.parametrize(("days", "codes"), [(-1, ["certificate-expiry"]), (30, ["apiserver-down"])])
def test_kubeadms_own_certificates_lead_to_its_own_command(observed, days, codes):
    simulated = build_stacked(1)
    own = {"/etc/kubernetes/admin.conf": issued(simulated, Server("scratch", ()), "admin", days)}
    observed("node1", own_certificates=own, made_by_kubeadm=True, outage=CRASH)
    diagnosis = diagnose(simulated)
    assert diagnosis.codes == codes
    assert any("kubeadm certs renew all" in finding.remedy for finding in diagnosis.findings)
    assert any("kubeadm certs renew all" in warning for warning in play(simulated, "cluster").warnings)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("ETCD_LISTEN_METRICS_URLS", None),
        ("ETCD_LISTEN_METRICS_URLS", "https://127.0.0.1:2381,http://127.0.0.1:2382"),
        ("ETCD_LISTEN_METRICS_URLS", "unix://metrics.sock:0"),
        ("ETCD_LISTEN_METRICS_URLS", "http://127.0.0.1:6443"),
        ("ETCD_LISTEN_METRICS_URLS", "http://0.0.0.0:10259"),
        ("ETCD_LISTEN_CLIENT_URLS", "https://192.0.2.1:2379"),
    ],
)
def test_a_setting_that_cuts_off_kubelet_or_the_api_server_is_refused(key, value):
    simulated = build_stacked(1)
    for settings in (simulated["node1"].settings, simulated["node1"].running):
        settings["ETCD_LISTEN_METRICS_URLS"] = "http://127.0.0.1:2381"
    result = play(simulated, "cluster", etcd_settings={key: value}, etcd_allow_downtime=True)
    assert (result.end, result.titles) == ("refused", [])
    assert f"{key} would be {value or 'unset'}" in result.message
