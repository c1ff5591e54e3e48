"""The checkout finishes the work that a killed run of a release has left on the members."""

import pytest
from lab import etcd, wait_until
from support.advice import status
from support.breakages import units
from support.clusters import assert_voters, by_hand
from support.releases import Release, versions
from support.striking import SHORT_WAITS, TASK

pytestmark = pytest.mark.slow
TRIAL_JOURNAL = "/var/lib/quorate-etcd/trials/etcd.json"
SUSPENDED = "/var/lib/quorate-etcd/suspended/etcd"


@pytest.fixture(params=versions(since="1.1.0"))
def release(request, lab, tmp_path):
    return Release(lab, request.param, tmp_path / "release")


def test_a_change_on_trial_that_shuts_clients_out_is_undone(lab, release):
    hosts = by_hand(lab, 3)
    files = [host.read(units.ENV) for host in hosts]
    on_loopback = {"ETCD_LISTEN_CLIENT_URLS": "http://127.0.0.1:2379"}
    run = release.start_playbook("cluster", vars={**SHORT_WAITS, "etcd_settings": on_loopback})
    run.wait_for(f"{TASK}Read and write through")
    release.assert_served(run.kill())
    (tried,) = [host for host in hosts if host.exists(TRIAL_JOURNAL)]
    assert tried.read(units.ENV) not in files
    assert ("change-unfinished", tried.name) in [(one["code"], one["host"]) for one in status(lab)["findings"]]

    # Only the release's journal still knows the setting that worked.
    run = lab.playbook("cluster", check=False)
    assert "The change was undone" in run.output, run.output
    assert [host.read(units.ENV) for host in hosts] == files
    assert not tried.exists(TRIAL_JOURNAL)
    assert_voters(hosts)
    other = next(host for host in hosts if host is not tried)
    assert etcd.get(other, "precious", endpoint=f"http://{tried.address}:2379") == "data"


def test_a_suspended_member_is_started_and_the_other_etcd_in_its_marker_is_waited_for(lab, release, tmp_path):
    (host,) = by_hand(lab, 1)
    urls = "--listen-peer-urls=http://127.0.0.1:2480 --listen-client-urls=http://127.0.0.1:2479"
    events = f"systemd-run --unit=events etcd --data-dir=/events {urls} --advertise-client-urls=http://127.0.0.1:2479"
    host.run(events)
    tasks = tmp_path / "patch.yml"
    tasks.write_text("- shell: touch /run/patching; sleep 600\n")
    variables = {
        **SHORT_WAITS,
        "etcd_start_timeout": 8,
        "etcd_service": "etcd",
        "etcd_allow_downtime": True,
        "etcd_maintain_tasks": str(tasks),
    }
    run = release.start_playbook("maintain", vars=variables)
    wait_until(lambda: host.exists("/run/patching"), "the task", 120)
    release.assert_served(run.kill())
    assert (host.main_pid(), host.read(SUSPENDED)) == (0, "events.service\n")
    host.run("systemctl stop events")
    tasks.write_text("- command: touch /run/patched\n")

    run = lab.playbook("maintain", vars=variables, check=False)
    assert "which an interrupted run had stopped" in run.output, run.output
    assert "The other etcd that ran here in events.service has not come back" in run.output, run.output
    assert etcd.get(host, "precious") == "data"

    host.run(events)
    lab.playbook("maintain", vars=variables)
    assert host.exists("/run/patched")
    assert not host.exists(SUSPENDED)
    assert_voters([host])
