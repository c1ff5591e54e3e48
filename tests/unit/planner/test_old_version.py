"""The warning `old-version`, and the way to a current etcd."""

from dataclasses import replace
from datetime import date, datetime

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model import releases
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.upgrade import CheckV2Store
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import parse_version
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.findings import find
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation.building import build
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.playbook import consult, play


def old_version(simulated, **variables):
    return next((one for one in diagnose(simulated, **variables).findings if one.code == "old-version"), None)


@pytest.mark.parametrize(
    ("version", "said", "stops"),
    [
        ("3.3.27", "is out of support.", ["3.4.45", "3.5.36"]),
        ("3.4.23", "is out of support, and can corrupt", ["3.5.36"]),
        ("3.5.1", "can lose committed writes", ["3.5.36"]),
        ("3.5.16", "can corrupt a member", ["3.5.36"]),
        ("3.5.23", "From Kubernetes 1.34, kubeadm refuses", ["3.5.36"]),
        ("3.6.4", "can corrupt a member", ["3.6.17"]),
    ],
)
def test_the_fixes_lead_to_a_release_that_is_not_old(version, said, stops):
    simulated = build(3, version=version)
    finding = old_version(simulated)
    assert said in finding.cause
    assert [command.variables["etcd_version"] for command in commands_in(finding.remedy)] == stops
    for stop in stops:
        run_fix(simulated, old_version(simulated))
        assert {machine.binary for machine in simulated.machines} == {stop}
    assert old_version(simulated) is None


@pytest.mark.parametrize("version", ["3.5.24", "3.5.40", "3.6.5", "3.7.0", "3.8.0"])
def test_a_supported_release_without_a_known_fault_is_not_old(version):
    assert old_version(build(3, version=version)) is None


@pytest.mark.parametrize(
    ("kubernetes", "warned"),
    [
        ("1.30.4", False),
        ("1.31.13", False),
        ("1.31.14", True),
        ("1.33.1", False),
        ("1.33.6", True),
        ("1.34.3", True),
        ("", True),
    ],
)
def test_the_clusters_own_kubernetes_counts(kubernetes, warned):
    def codes(world):
        servers = [replace(one, apiserver=replace(one.apiserver, version=kubernetes)) for one in world.servers]
        world = replace(world, observed_servers=tuple(servers))
        return [finding.code for finding in find(world, place_hosts(world)) if finding.code != "no-backup"]

    assert (
        consult(codes, build(3, servers=1, version="3.5.23"), "status", {"etcd_tls": "disabled"})
        == ["old-version"] * warned
    )


@pytest.mark.parametrize(("day", "steps"), [("2027-07-08", []), ("2027-07-09", ["3.5.36", "3.6.17"])])
def test_the_end_of_support_follows_the_calendar(day, steps):
    def advised(world):
        world = replace(world, now=datetime.fromisoformat(f"{day}T12:00:00+00:00").timestamp())
        remedies = [finding.remedy for finding in find(world, place_hosts(world)) if finding.code == "old-version"]
        return [command.variables["etcd_version"] for remedy in remedies for command in commands_in(remedy)]

    assert consult(advised, build(3, version="3.5.30"), "status", {}) == steps


def test_a_clock_that_is_behind_gives_no_support_back():
    assert not releases.is_supported("3.4.45", date(1970, 1, 1))


def test_pausing_a_single_member_is_a_persons_decision():
    finding = old_version(build(1, version="3.4.23"))
    assert finding.fix is None
    assert commands_in(finding.remedy)[0].variables == {"etcd_version": "3.5.36", "etcd_allow_downtime": "true"}


def test_a_good_archive_of_the_site_is_the_fix_and_an_old_one_is_not():
    good, old = (f"/srv/etcd-v{version}-linux-amd64.tar.gz" for version in ("3.5.30", "3.5.16"))
    fix = old_version(build(3, version="3.4.23"), etcd_archive=good).fix
    assert dict(fix.variables) == {"etcd_version": "3.5.30", "etcd_archive": good}
    finding = old_version(build(3, version="3.5.16"), etcd_archive=old)
    assert finding.fix is None
    assert "Point etcd_archive at" in finding.remedy


def test_the_refusal_lists_every_step_and_they_work():
    simulated = build(3, version="3.3.27")
    refused = play(simulated, "upgrade", etcd_version="3.7")
    commands = commands_in(refused.message)[:4]
    assert [command.variables["etcd_version"] for command in commands] == ["3.4.45", "3.5.36", "3.6.17", "3.7"]
    for command in commands:
        command.run(simulated)
    assert {machine.binary for machine in simulated.machines} == {"3.7.4"}


@pytest.mark.parametrize(("version", "target", "checked"), [("3.5.32", "3.6", 3), ("3.4.23", "3.5", 0)])
def test_every_member_checks_its_v2_store_in_the_first_step_towards_36(version, target, checked):
    variables = {"etcd_version": target, "etcd_allow_v2_loss": True}
    first = consult(make_plan, build(3, version=version), "upgrade", variables).steps[0]
    assert sum(isinstance(work[0], CheckV2Store) for work in first.work.values()) == checked


def test_the_table_leads_only_to_releases_that_it_finds_good():
    for series in releases.SERIES.values():
        assert not releases.data_fault(series.newest)
        assert not releases.panics_on_v2_requests(series.newest)
        before = releases.whole_release(series.entered_from.rpartition(".")[0]) if series.entered_from else ""
        assert parse_version(before) >= parse_version(series.entered_from)
    assert releases.is_supported(releases.DEFAULT_RELEASE, releases.CHECKED_ON)
    assert parse_version(releases.DEFAULT_RELEASE) >= max(map(parse_version, releases.KUBEADM_MINIMUMS.values()))


def test_steps_that_the_sites_archive_is_not_for_say_so():
    refused = play(build(3, version="3.4.23"), "upgrade", etcd_archive="/srv/etcd-v3.6.17-linux-amd64.tar.gz")
    assert "Point etcd_archive at the archive of the version that each step names" in refused.message


def test_the_fix_for_mixed_versions_keeps_the_archive_of_this_run():
    simulated = build(3, version="3.5.30")
    simulated["node2"].binary = "3.5.36"
    simulated.start(simulated["node2"])
    simulated.let_time_pass()
    archive = "/srv/etcd-v3.5.36-linux-amd64.tar.gz"
    (finding,) = [one for one in diagnose(simulated, etcd_archive=archive).findings if one.code == "mixed-versions"]
    assert dict(finding.fix.variables) == {"etcd_version": "3.5.36", "etcd_archive": archive}
