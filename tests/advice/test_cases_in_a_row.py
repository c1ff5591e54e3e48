"""One cluster lives through case after case, so that each meets what the earlier ones have left behind."""

import random

import pytest
from lab import etcd, handbuilt
from support.advice import consent, status
from support.breakages import units
from support.broken_states.scenes import Plain, Scene
from support.broken_states.states import STATES
from support.clusters import assert_voters
from support.following import break_and_follow
from support.old_clusters import LARGE_KEYS, LEASED_KEYS, old_cluster

pytestmark = [pytest.mark.slow, pytest.mark.long]


def in_a_seeded_order(seed, count):
    states = [state for state in STATES if isinstance(state.build, Plain) and state.in_a_row]
    random.Random(seed).shuffle(states)
    return states[:count]


def resize(lab, hosts, count):
    """Make the first so many hosts the members, as an operator would. A host that was lost comes back empty."""
    wanted = hosts[:count]
    names = [member.name for member in etcd.members(hosts[0])]
    surplus = [host.name for host in hosts[count:] if host.name in names]
    missing = [host for host in wanted if host.name not in names]
    for host in hosts:
        if not host.is_on:
            host.reinstall()
            handbuilt.install(host)
    if surplus:
        lab.playbook("remove", {"etcd": hosts}, vars={"etcd_remove": surplus})
    for host in missing:
        findings = status(lab, {"etcd": wanted})["findings"]
        for finding in findings:
            if finding["host"] == host.name and finding["code"] in ("not-joined", "removed-host"):
                consent(lab, finding)
    assert_voters(wanted)


def change_settings(hosts, settings):
    """None removes a setting."""
    if not settings:
        return
    for host in hosts:
        for key, value in settings.items():
            units.set_to(host, key, value)
        units.restart(host)


def run_case(lab, hosts, state):
    shape = state.build
    settings = shape.settings or {}
    resize(lab, hosts, shape.members)
    scene = Scene(lab, hosts[: shape.members + shape.spares])
    while len(scene.hosts) < shape.members + shape.spares:
        scene.hosts += lab.add(f"etcd{len(list(lab)) + 1}")
    change_settings(hosts[: shape.members], settings)
    break_and_follow(scene, state)
    if state.afterwards:
        state.afterwards(scene)
    change_settings(scene.hosts, dict.fromkeys(settings))
    for host in lab:
        if host not in hosts:
            host.power_off()


def test_the_advice_leads_to_a_healthy_cluster_case_after_case(lab, request):
    seed = request.config.getoption("--advice-seed")
    hosts = old_cluster(lab, 3)
    for number, state in enumerate(in_a_seeded_order(seed, request.config.getoption("--advice-cases")), 1):
        print(f"Case {number} with --advice-seed={seed}: {state.name}", flush=True)
        run_case(lab, hosts, state)
    resize(lab, hosts, 3)
    assert {key: etcd.get(hosts[2], key) for key in LARGE_KEYS} == LARGE_KEYS
    assert all(etcd.get(hosts[2], key) for key in LEASED_KEYS)
