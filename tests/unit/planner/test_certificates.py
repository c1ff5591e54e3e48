"""Which certificates are kept, which are issued, and by whom."""

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils import _pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._planner import trust
from support.simulation.building import PKI, build, certify, new_ca
from support.simulation.estate import NOW, trusts
from support.simulation.playbook import play

RENEWAL = "Renew the certificates of node2, with no restart"


def ca_of(estate):
    return estate["node1"].pems[f"{PKI}/ca.crt"], estate["node1"].keys[f"{PKI}/ca.key"]


def with_joiner(**details):
    """Three members that lack the CA's key, and a joiner that brings its certificates."""
    estate = build(3, empty=1, tls=True)
    ca, key = ca_of(estate)
    for machine in estate.machines:
        machine.keys.pop(f"{PKI}/ca.key", None)
    for stem in ("server", "peer"):
        certify(estate["node4"], stem, **{"ca": ca, "ca_key": key, "names": ["192.0.2.4"], **details})
    return estate, {"etcd_ca_cert": ca, "etcd_ca_key": key}


def test_a_joiner_keeps_valid_certificates():
    estate, _ = with_joiner()
    before = dict(estate["node4"].pems)
    assert play(estate, "cluster").end == "done"
    assert before.items() <= estate["node4"].pems.items()


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"now": NOW - 400 * _pki.DAY}, "expired on"),
        ({"now": NOW + 9 * _pki.DAY}, "is not valid before"),
        ({"names": ["192.0.2.41"]}, "does not cover the name 192.0.2.4"),
        ({"usages": ["serverAuth"]}, "lacks the usage clientAuth"),
        (dict(zip(("ca", "ca_key"), new_ca(), strict=True)), "from a CA that the cluster does not trust"),
    ],
)
def test_a_faulty_certificate_stops_a_join_unless_the_ca_is_given(details, cause):
    estate, ca = with_joiner(**details)
    result = play(estate, "cluster")
    assert not result.titles
    assert cause in result.message
    assert play(estate, "cluster", **ca).end == "done"
    assert not any(ca["etcd_ca_key"] in machine.keys.values() for machine in estate.machines)


def test_a_key_of_another_certificate_stops_a_join():
    estate, _ = with_joiner()
    estate["node4"].keys[f"{PKI}/peer.key"] = _pki.new_key()
    assert "peer.crt does not match its key file" in play(estate, "cluster").message


def test_a_joiner_never_gets_a_ca_of_its_own():
    estate = build(1, empty=1, tls=True)
    del estate["node1"].pems[f"{PKI}/ca.crt"]
    result = play(estate, "cluster")
    assert (result.end, result.titles) == ("refused", [])


@pytest.mark.parametrize(
    ("names", "days", "renewed"), [(["192.0.2.2"], 61, False), (["192.0.2.2"], 59, True), (["192.0.2.9"], 365, True)]
)
def test_a_certificate_is_renewed_when_due_or_wrong_and_only_then(names, days, renewed):
    estate = build(3, tls=True)
    certify(estate["node2"], "server", *ca_of(estate), names, days=days)
    assert play(estate, "cluster").titles[-1:] == [RENEWAL] * renewed
    assert not play(estate, "cluster").titles


def test_a_certificate_from_elsewhere_is_its_owners_to_renew():
    estate = build(3, tls=True)
    certify(estate["node2"], "server", *new_ca(), ["192.0.2.2"], days=5)
    assert not play(estate, "cluster").titles


@pytest.mark.parametrize(("name", "covered"), [("a.example", True), ("a.b.example", False), ("example", False)])
def test_a_wildcard_covers_one_label(name, covered):
    machine = build(1)["node1"]
    certify(machine, "server", *new_ca(), ["*.example"])
    assert trust.first_of(machine.pems[f"{PKI}/server.crt"]).covers(name) is covered


def test_a_generated_ca_is_kept_on_every_member():
    estate = build(0, empty=3)
    play(estate, "cluster", etcd_bootstrap_size=3)
    assert len({machine.keys[f"{PKI}/ca.key"] for machine in estate.machines}) == 1


def test_a_rotation_trusts_both_cas_and_then_the_new_one_alone():
    estate = build(3, servers=2, tls=True)
    old_client = estate.servers[0].pems[f"{PKI}/client.crt"]
    assert "First run" in play(estate, "rotate_ca", etcd_rotate_ca_finish=True).message
    play(estate, "rotate_ca")
    assert all(trusts(machine.trusted, old_client) for machine in estate.machines)
    play(estate, "rotate_ca", etcd_rotate_ca_finish=True)
    assert not any(trusts(machine.trusted, old_client) for machine in estate.machines)
    assert all(map(estate.is_served, estate.servers))
