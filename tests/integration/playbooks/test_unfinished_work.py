"""One job after another that was killed, on real hosts."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import etcd
from support.advice import commands_in, status
from support.backups import SELDOM, fire
from support.clusters import OWN_TLS, assert_voters, boot, by_hand, found
from support.releases import NEWEST, Release
from support.securing import ROOT_LOGIN, authentication_is_on
from support.striking import SHORT_WAITS, kill_at

pytestmark = pytest.mark.slow
PAUSE = {"etcd_allow_downtime": True, **SHORT_WAITS}
SERVERS_CA = "/etc/kubernetes/pki/quorate-etcd/ca.crt"
_ONLY_WITH_BOTH_CAS = "/etc/systemd/system/kube-apiserver.service.d/both-cas.conf"


def named(report, code):
    return [finding for finding in report["findings"] if finding["code"] == code]


def test_an_api_server_keeps_the_old_ca_while_it_is_served_and_gets_it_back_if_it_does_not_start(lab):
    member, control_plane = boot(lab, 2)
    found(lab, [member])
    server = lab.kube.unit(control_plane, [f"https://{member.address}:2379"], wait=False)
    groups = {"etcd": [member], "kube_apiserver": [control_plane]}
    control_plane.run("systemctl restart kube-apiserver")
    lab.playbook("cluster", groups)
    lab.playbook("rotate_ca", groups, vars=PAUSE)
    both = control_plane.read(SERVERS_CA)
    assert len(pki.read_all(both)) == 2
    served = member.read(OWN_TLS.cert)

    finish = {"etcd_rotate_ca_finish": True, **PAUSE}
    kill_at(lab, "rotate_ca", groups, "Note on", finish)
    path = "/var/lib/quorate-etcd/etcd.json"
    # The kill may have come a moment before the note.
    record = json.loads(member.read(path))
    record["rotation"]["phase"] = "finishing"
    member.write(path, json.dumps(record))
    lab.playbook("cluster", groups, vars=PAUSE)
    assert pki.issuer_of(served, control_plane.read(SERVERS_CA))
    server.create_configmap("in-the-middle")
    assert status(lab, groups).errors == []

    check = f'test "$$(grep -c BEGIN {SERVERS_CA})" = 2'
    control_plane.run(["mkdir", "-p", _ONLY_WITH_BOTH_CAS.rpartition("/")[0]])
    control_plane.write(_ONLY_WITH_BOTH_CAS, f"[Service]\nExecStartPre=/bin/sh -c '{check}'\n")
    control_plane.run("systemctl daemon-reload")
    run = lab.playbook("rotate_ca", groups, vars={**finish, "kube_apiserver_timeout": 20}, check=False)
    assert run.rc and f"The old {SERVERS_CA} was put back" in run.output, run.output
    assert control_plane.read(SERVERS_CA) == both
    server.create_configmap("after-the-rollback")

    control_plane.run(f"rm {_ONLY_WITH_BOTH_CAS} && systemctl daemon-reload")
    lab.playbook("rotate_ca", groups, vars=finish)
    assert len(pki.read_all(control_plane.read(SERVERS_CA))) == 1
    server.create_configmap("after-the-rotation")


def test_authentication_that_was_never_proved_is_a_finding_and_both_printed_ways_end_it(lab):
    (host,) = by_hand(lab, 1)
    groups = {"etcd": [host]}
    for way, stays_on in ((-1, False), (0, True)):
        kill_at(lab, "access", groups, "Log in from", {"etcd_auth_enabled": True, **ROOT_LOGIN, **SHORT_WAITS})
        (finding,) = named(status(lab, groups, **ROOT_LOGIN), "authentication-unfinished")
        command = commands_in(finding)[way]
        lab.playbook("access", groups, vars={**ROOT_LOGIN, **command.variables})
        assert authentication_is_on(host) == stays_on
        assert not named(status(lab, groups, **ROOT_LOGIN), "authentication-unfinished")


def test_an_interrupted_maintenance_is_a_finding_and_the_printed_command_ends_it(lab, tmp_path):
    hosts = by_hand(lab, 3)
    groups = {"etcd": hosts}
    tasks = tmp_path / "tasks.yml"
    tasks.write_text("- name: Take a while\n  ansible.builtin.command: sleep 5\n")
    kill_at(lab, "maintain", groups, "Run your tasks", {"etcd_maintain_tasks": str(tasks), **SHORT_WAITS})
    (finding,) = named(status(lab, groups), "maintenance-unfinished")
    (stopped,) = (host for host in hosts if host.name == finding["host"])
    # As after a reboot.
    stopped.run("systemctl start etcd")
    (finding,) = named(status(lab, groups), "maintenance-unfinished")
    (command,) = commands_in(finding)
    command.run(lab)
    assert not named(status(lab, groups), "maintenance-unfinished")
    assert_voters(hosts)


def test_a_release_refuses_a_record_of_format_2_and_its_backup_schedule_goes_on(lab, tmp_path):
    release = Release(lab, NEWEST, tmp_path / "release")
    (host,) = by_hand(lab, 1)
    groups = {"etcd": [host]}
    release.playbook("backup", groups, vars={"etcd_backup_schedule": SELDOM, "etcd_backup_dir": "/srv/snapshots"})
    lab.playbook("enable_tls", groups, vars=PAUSE)
    assert json.loads(host.read("/var/lib/quorate-etcd/etcd.json"))["format"] == 2

    before = host.run("ls /srv/snapshots").stdout.split()
    assert fire(host) == []
    assert set(host.run("ls /srv/snapshots").stdout.split()) - set(before)
    run = release.playbook("cluster", groups, check=False)
    assert run.rc and "was written by a newer quorate.etcd" in run.output, run.output
    assert etcd.get(host, "precious") == "data"
