"""The playbooks on a repository that is new, refuses the host or is damaged, with the oldest and the newest restic."""

import json
import re

import pytest
from lab import etcd, programs, store
from support.backups import change_one_byte
from support.clusters import by_hand, refusal

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("version", programs.RESTIC_SUITES)]


def test_latest_is_refused_while_a_snapshot_is_unreadable_and_backups_go_on(lab, version):
    (host,) = by_hand(lab, 1)
    groups = {"etcd": [host]}
    store.offer_restic([host], version)
    local = store.Store(host, "/srv/credential/restic", "secret", {})
    latest = {**local.variables, "etcd_restore_backup": "latest"}
    lab.playbook("backup", vars=local.variables)
    assert host.read_bytes("/usr/bin/restic") == programs.restic(version).read_bytes()
    etcd.put(host, "precious", "newer")
    lab.playbook("backup", vars=local.variables)
    older = local.names()[0]
    newest = json.loads(local.restic("snapshots", "--json"))[-1]["id"]
    change_one_byte(host.outside(f"{local.location}/snapshots/{newest}"), 40)

    confirm = {"etcd_restore_confirm": etcd.status(host).cluster_id}
    run = refusal(lab, "restore", groups, "is damaged", f"snapshots/{newest}", older, vars={**latest, **confirm})
    lab.playbook("backup", vars=local.variables)
    assert len(local.names()) == 2
    lab.playbook("restore", vars={**local.variables, **confirm, "etcd_restore_backup": older})
    assert etcd.get(host, "precious") == "data"

    named = re.search(r"snapshots/\w+", run.output)[0]
    host.run(["mv", f"{local.location}/{named}", "/root"])
    assert local.names()[-1] in lab.playbook("verify_backup", vars=latest).output


def test_an_sftp_store_that_refuses_the_host_says_why(lab, version):
    (host,) = by_hand(lab, 1)
    account = store.sftp(*lab.add("store"), [host])
    store.offer_restic([host], version)
    host.run("mv /root/.ssh/id_ed25519 /root/key")
    run = lab.playbook("backup", {"etcd": [host]}, vars=account.variables, check=False)
    assert run.rc != 0
    # restic may lose ssh's words at each try. The error then advises the command that shows them.
    advice = "Connect to the store with `sftp` as root"
    assert "denies access to this host (subprocess ssh:" in run.output or advice in run.output, run.output
    assert "Permission denied" in host.run(["sftp", f"restic@{account.host.address}"], check=False).stderr

    host.run("mv /root/key /root/.ssh/id_ed25519")
    lab.playbook("backup", {"etcd": [host]}, vars=account.variables)
    assert len(account.names(on=host)) == 1
