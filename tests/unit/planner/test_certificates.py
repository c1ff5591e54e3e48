"""Which certificates are kept, which are issued, and by whom."""

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.tls import trust
from support.simulation.building import PKI, build, certify, new_ca
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.hosts import NOW, trusts
from support.simulation.playbook import play

RENEWAL = "Renew the certificates of node2, with no restart"


def ca_of(simulated):
    return simulated["node1"].pems[f"{PKI}/ca.crt"], simulated["node1"].keys[f"{PKI}/ca.key"]


def with_joiner(**details):
    """Three members that lack the CA's key, and a joiner that brings its certificates."""
    simulated = build(3, empty=1, tls=True)
    ca, key = ca_of(simulated)
    for machine in simulated.machines:
        machine.keys.pop(f"{PKI}/ca.key", None)
    for stem in ("server", "peer"):
        certify(simulated["node4"], stem, **{"ca": ca, "ca_key": key, "names": ["192.0.2.4"], **details})
    return simulated, {"etcd_ca_cert": ca, "etcd_ca_key": key}


def test_a_joiner_keeps_valid_certificates():
    simulated, _ = with_joiner()
    before = dict(simulated["node4"].pems)
    assert play(simulated, "cluster").end == "done"
    assert before.items() <= simulated["node4"].pems.items()


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"now": NOW - 400 * pki.DAY}, "expired on"),
        ({"now": NOW + 9 * pki.DAY}, "is not valid before"),
        ({"names": ["192.0.2.41"]}, "does not cover the name 192.0.2.4"),
        ({"usages": ["serverAuth"]}, "lacks the usage clientAuth"),
        (dict(zip(("ca", "ca_key"), new_ca(), strict=True)), "from a CA that the cluster does not trust"),
    ],
)
def test_a_faulty_certificate_stops_a_join_unless_the_ca_is_given(details, cause):
    simulated, ca = with_joiner(**details)
    result = play(simulated, "cluster")
    assert not result.titles
    assert cause in result.message
    assert play(simulated, "cluster", **ca).end == "done"
    assert not any(ca["etcd_ca_key"] in machine.keys.values() for machine in simulated.machines)


def test_a_key_of_another_certificate_stops_a_join():
    simulated, _ = with_joiner()
    simulated["node4"].keys[f"{PKI}/peer.key"] = pki.new_key()
    assert "peer.crt does not match its key file" in play(simulated, "cluster").message


def test_a_joiner_never_gets_a_ca_of_its_own():
    simulated = build(1, empty=1, tls=True)
    del simulated["node1"].pems[f"{PKI}/ca.crt"]
    result = play(simulated, "cluster")
    assert (result.end, result.titles) == ("refused", [])


@pytest.mark.parametrize(
    ("names", "days", "renewed"), [(["192.0.2.2"], 61, False), (["192.0.2.2"], 59, True), (["192.0.2.9"], 365, True)]
)
def test_a_certificate_is_renewed_when_due_or_wrong_and_only_then(names, days, renewed):
    simulated = build(3, tls=True)
    certify(simulated["node2"], "server", *ca_of(simulated), names, days=days)
    assert play(simulated, "cluster").titles[1:2] == [RENEWAL] * renewed
    assert not play(simulated, "cluster").titles


def test_a_certificate_from_elsewhere_is_its_owners_to_renew():
    simulated = build(3, tls=True)
    certify(simulated["node2"], "server", *new_ca(), ["192.0.2.2"], days=5)
    assert not play(simulated, "cluster").titles


@pytest.mark.parametrize(("name", "covered"), [("a.example", True), ("a.b.example", False), ("example", False)])
def test_a_wildcard_covers_one_label(name, covered):
    machine = build(1)["node1"]
    certify(machine, "server", *new_ca(), ["*.example"])
    assert trust.first_of(machine.pems[f"{PKI}/server.crt"]).covers(name) is covered


def test_a_generated_ca_is_kept_on_every_member():
    simulated = build(0, empty=3)
    play(simulated, "cluster", etcd_bootstrap_size=3)
    assert len({machine.keys[f"{PKI}/ca.key"] for machine in simulated.machines}) == 1


def test_a_rotation_trusts_both_cas_and_then_the_new_one_alone():
    simulated = build(3, servers=2, tls=True)
    old_client = simulated.servers[0].pems[f"{PKI}/client.crt"]
    assert "First run" in play(simulated, "rotate_ca", etcd_rotate_ca_finish=True).message
    play(simulated, "rotate_ca")
    assert all(trusts(machine.trusted, old_client) for machine in simulated.machines)
    play(simulated, "rotate_ca", etcd_rotate_ca_finish=True)
    assert not any(trusts(machine.trusted, old_client) for machine in simulated.machines)
    assert all(map(simulated.is_served, simulated.servers))


def test_an_address_that_is_written_as_a_dns_name_covers_nothing(monkeypatch):
    simulated = build(3, tls=True)
    with monkeypatch.context() as patch:
        patch.setattr(pki, "is_ip", lambda name: False)
        certify(simulated["node2"], "server", *ca_of(simulated), ["192.0.2.2"])
    (finding,) = diagnose(simulated).findings
    assert (finding.code, finding.cause) == ("certificate", f"{PKI}/server.crt does not cover the name 192.0.2.2.")
    assert RENEWAL in run_fix(simulated, finding).titles
    assert diagnose(simulated).findings == []


def test_the_advice_for_a_peer_certificate_from_another_ca_works():
    simulated = build(3, tls=True)
    machine = simulated["node2"]
    certify(machine, "peer", *new_ca(), [machine.address])
    (finding,) = diagnose(simulated).findings
    assert (finding.code, finding.fix) == ("certificate", None) and "move it away" in finding.remedy
    del machine.pems[f"{PKI}/peer.crt"]
    # With its process up, the simulation's judge would object to the fault itself.
    machine.running = None
    assert commands_in(finding.remedy)[0].run(simulated).end == "done"
    assert trusts(machine.trusted, machine.certificate("PEER_"))


def test_a_certificate_that_was_cut_short_does_not_hide_the_next_in_its_bundle():
    cut, whole = (pki.new_ca(pki.new_key(), NOW) for _ in range(2))
    assert [certificate.pem for certificate in pki.read_all(f"{cut[:200]}\n{whole}")] == [whole]
