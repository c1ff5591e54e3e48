"""A restore gives back the same cluster: its revision, scheme, CA, authentication and removals carry over."""

import pytest
from lab import etcd, handbuilt
from support.advice import commands_in, status
from support.backups import SELDOM, fire, in_folder
from support.breakages import disks, hands, units
from support.clusters import assert_voters, boot, findings, found, refusal, set_aside
from support.old_clusters import age, stop_watcher
from support.striking import kill_at
from support.watchers import assert_watcher_is_told, connected_watcher, quiet_old_cluster

pytestmark = pytest.mark.slow
LATEST = {"etcd_restore_backup": "latest"}
CA = "/etc/etcd/pki/ca.crt"


def confirming(host, *options):
    header = host.etcdctl(*options, "get", "any", "--write-out=fields").stdout
    return {"etcd_restore_confirm": f"{int(header.split()[2]):x}"}


def test_a_second_restore_of_an_older_backup_does_not_move_the_revision_back(lab):
    (host,) = quiet_old_cluster(lab, 1)
    lab.playbook("backup")
    source = {"etcd_restore_backup": in_folder(host)[0]}
    lab.playbook("restore", vars=source | confirming(host))
    for number in range(20):
        etcd.put(host, f"between/{number}", "write")

    before = etcd.status(host).revision
    with connected_watcher(host):
        lab.playbook("restore", vars=source | confirming(host))
    assert etcd.status(host).revision > before
    assert etcd.get(host, "between/0") is None

    # With the data gone, the members' record still knows how far the last restore has raised it.
    before = etcd.status(host).revision
    units.stop(host)
    host.run("rm -r /var/lib/etcd/member")
    run = lab.playbook("restore", vars={**source, "etcd_restore_confirm": "empty"})
    assert "cannot be seen" in run.output
    assert_watcher_is_told(host, before)


def test_the_module_begins_above_the_revision_that_it_is_given(lab):
    (host,) = boot(lab, 1)
    handbuilt.cluster([host])
    etcd.put(host, "gone", "soon")
    host.etcdctl("del", "gone")
    host.etcdctl("compact", "--physical", 3)
    host.etcdctl("snapshot", "save", "/root/snapshot.db")
    units.stop(host)
    host.run("rm -r /var/lib/etcd/member")
    call = {"snapshot": "/root/snapshot.db", "data_dir": "/var/lib/etcd", "name": host.name, "owner": "etcd"}
    urls = [f"http://{host.address}:2380"]
    assert lab.module(host, "quorate.etcd.etcd_restore", **call, peer_urls=urls, replaced_revision=5 * 10**9)["changed"]
    host.run("systemctl start etcd")
    assert etcd.status(host).revision == 6 * 10**9


def test_hosts_with_new_addresses_keep_plain_http(lab):
    hosts = quiet_old_cluster(lab, 3)
    revision = etcd.status(hosts[0]).revision
    variables = {"etcd_restore_survivor": "auto", **confirming(hosts[0])}
    for host in hosts:
        host.power_off()
    for host in hosts:
        host.readdress()
    lab.playbook("restore", vars=variables)
    assert_voters(hosts)
    assert [member.client_urls for member in etcd.members(hosts[0])] == [[f"http://{h.address}:2379"] for h in hosts]
    assert etcd.get(hosts[2], "precious") == "data"
    assert_watcher_is_told(hosts[1], revision)


def test_a_founder_on_localhost_that_has_lost_quorum_keeps_plain_http(lab):
    (host,) = boot(lab, 1)
    host.run("apt-get install --yes etcd-server etcd-client")
    host.run("etcdctl put precious data && etcdctl member add lost --peer-urls=http://127.0.0.1:2480")
    (finding,) = [one for one in status(lab)["findings"] if one["code"] == "no-quorum"]
    next(command for command in commands_in(finding) if command.playbook.endswith("restore")).run(lab)
    assert host.run("etcdctl put newer write && etcdctl get precious --print-value-only").stdout == "OK\ndata\n"
    assert host.etcdctl("--command-timeout=1s", "get", "precious", check=False).returncode != 0


@pytest.mark.long
def test_a_removal_and_a_ca_rotation_carry_over(lab, tmp_path):
    *members, removed = hosts = boot(lab, 3)
    found(lab, hosts)
    age(hosts)
    stop_watcher(hosts[0])
    old_ca, downtime = hosts[0].read(CA), {"etcd_allow_downtime": True}
    lab.playbook("backup")
    lab.playbook("remove", vars={"etcd_remove": removed.name})
    lab.playbook("rotate_ca", vars=downtime)

    revision = etcd.status(members[0]).revision
    run = lab.playbook("restore", vars=LATEST | confirming(members[0]))
    assert "etcd3: This host was removed from the cluster, and stays out" in run.output
    assert_voters(members)
    assert not removed.main_pid()
    assert_watcher_is_told(members[1], revision)
    assert {code for code, _ in findings(lab, tmp_path)} == {"even-size", "removed-host", "rotation-unfinished"}
    lab.playbook("rotate_ca", vars={**downtime, "etcd_rotate_ca_finish": True})
    assert [(host.read(CA).count("BEGIN"), old_ca in host.read(CA)) for host in members] == [(1, False)] * 2


@pytest.mark.long
def test_authentication_is_not_lost_without_consent_and_the_snapshots_password_is_named(lab):
    (host,) = hosts = quiet_old_cluster(lab, 1)
    groups = {"etcd": hosts}
    lab.playbook("backup")
    units.enable_authentication(host, "first")
    first, second = ({"etcd_auth_user": "root", "etcd_auth_password": word} for word in ("first", "second"))
    lab.playbook("backup", vars={**first, "etcd_backup_schedule": SELDOM})
    without, with_first = ({"etcd_restore_backup": name} for name in in_folder(host))
    host.etcdctl("--user=root:first", "user", "passwd", "root", "--interactive=false", input="second\n")
    lab.playbook("cluster", vars=second)
    confirm, pid = confirming(host, "--user=root:second"), host.main_pid()

    refusal(lab, "restore", groups, "the password from when the snapshot was taken", vars=with_first | second)
    run = lab.playbook("restore", vars=with_first | second | confirm, check=False)
    assert (run.rc != 0, host.main_pid()) == (True, pid)
    assert "the password that this user had when the snapshot was taken" in run.output
    lab.playbook("restore", vars=with_first | first | confirm)
    assert host.etcdctl("put", "anonymous", "write", check=False).returncode != 0
    assert fire(host) == []

    confirm = confirming(host, "--user=root:first")
    refusal(lab, "restore", groups, "etcd_restore_allow_no_auth=true", vars=without | first | confirm)
    run = lab.playbook("restore", vars={**without, **first, **confirm, "etcd_restore_allow_no_auth": True})
    assert "Authentication is OFF afterwards" in run.output
    lab.playbook("access", vars={**first, "etcd_auth_enabled": True})
    assert host.etcdctl("put", "anonymous", "write", check=False).returncode != 0


def test_the_confirmation_names_an_older_etcd_and_a_revision_that_cannot_be_raised(lab):
    hosts = quiet_old_cluster(lab, 1, etcd="3.4")
    lab.playbook("backup")
    refusal(lab, "restore", {"etcd": hosts}, "etcd 3.4.23 cannot raise the revision", "To continue", vars=LATEST)
    hosts[0].offer("3.5")
    lab.playbook("upgrade", vars={"etcd_version": "3.5", "etcd_allow_downtime": True})
    variables = {"etcd_restore_backup": in_folder(hosts[0])[0], "etcd_version": "3.4.23"}
    refusal(lab, "restore", {"etcd": hosts}, "and gets 3.4.23", "cannot raise the revision", vars=variables)


def kill_restore_at(lab, step, variables):
    kill_at(lab, "restore", None, step, {**variables, "etcd_lock_ttl": 3})


def test_the_old_data_comes_back_when_the_host_with_the_backup_is_wiped_in_mid_restore(lab):
    hosts = quiet_old_cluster(lab, 3)
    lab.playbook("backup")
    etcd.put(hosts[0], "newer", "write")
    variables = LATEST | confirming(hosts[0])
    kill_restore_at(lab, "Start the restored cluster", variables)
    hosts[0].reinstall()

    finding = status(lab).only_error("restore-unfinished")
    assert set_aside(hosts[1])[0].removesuffix("/member/snap/db") in finding["remedy"]
    refusal(lab, "restore", {"etcd": hosts}, "etcd_abandon=true", ".aside-", vars=variables)
    commands_in(finding)[0].run(lab)
    assert etcd.status(hosts[1]).cluster_id == variables["etcd_restore_confirm"]
    assert (etcd.get(hosts[2], "newer"), set_aside(hosts[2])) == ("write", [])
    commands_in(status(lab).only_error("lost-data"))[0].run(lab)
    assert_voters(hosts)
    assert status(lab)["findings"] == []


def test_the_printed_command_finishes_a_restore_whose_old_data_is_aside(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 2)
    revision = etcd.status(hosts[0]).revision
    kill_restore_at(lab, "Start the restored cluster", hands.restore_variables(lab, tmp_path, hosts[0]))
    commands_in(status(lab).errors[0])[0].run(lab)
    assert_voters(hosts)
    assert_watcher_is_told(hosts[1], revision)


def test_a_restore_whose_cluster_runs_is_cancelled_with_consent(lab, tmp_path):
    hosts = quiet_old_cluster(lab, 3, shape="kubeadm")
    variables = {**hands.restore_variables(lab, tmp_path, hosts[0]), "etcd_settings": {"ETCD_SNAPSHOT_COUNT": 77}}
    etcd.put(hosts[0], "newer", "write")
    kill_restore_at(lab, "Join etcd3", variables)

    run = lab.playbook("restore", vars={"etcd_abandon": True}, check=False)
    assert (run.rc != 0, run.changed) == (True, 0)
    commands_in({"remedy": run.output})[-1].run(lab)
    assert_voters(hosts)
    assert etcd.status(hosts[0]).cluster_id == variables["etcd_restore_confirm"]
    assert etcd.get(hosts[2], "newer") == "write"
    assert not any('COUNT="77"' in host.read("/etc/etcd/etcd.conf") for host in hosts)
    assert status(lab).errors == []
    assert all(host.run("systemctl is-enabled etcd").stdout == "enabled\n" for host in hosts)


def restore_and_lose_the_founders_log(lab, tmp_path):
    """Returns the hosts, and the commands of `status`. The new cluster had two voters, so its quorum is gone."""
    hosts = quiet_old_cluster(lab, 3)
    variables = hands.restore_variables(lab, tmp_path, hosts[0])
    etcd.put(hosts[0], "newer", "write")
    kill_restore_at(lab, "Join etcd3", variables)
    disks.delete_the_log(hosts[0])
    refusal(lab, "restore", {"etcd": hosts}, "cannot get its quorum back", vars=variables)
    return hosts, commands_in(status(lab).only_error("restore-unfinished"))


def test_a_restore_whose_cluster_has_lost_its_majority_begins_again(lab, tmp_path):
    hosts, (begin_again, _cancel) = restore_and_lose_the_founders_log(lab, tmp_path)
    begin_again.run(lab)
    assert_voters(hosts)
    assert (etcd.get(hosts[2], "precious"), etcd.get(hosts[2], "newer")) == ("data", None)
    assert status(lab).errors == []


def test_a_restore_that_began_again_is_cancelled_beside_the_unreadable_data_of_its_first_try(lab, tmp_path):
    hosts, (begin_again, _cancel) = restore_and_lose_the_founders_log(lab, tmp_path)
    kill_restore_at(lab, "Stop etcd on", begin_again.variables)
    commands_in(status(lab).only_error("restore-unfinished"))[-1].run(lab)
    assert_voters(hosts)
    assert etcd.get(hosts[0], "newer") == "write"
    assert status(lab).errors == []


def test_a_restore_whose_cluster_has_lost_its_majority_is_cancelled(lab, tmp_path):
    hosts, (_begin_again, cancel) = restore_and_lose_the_founders_log(lab, tmp_path)
    cancel.run(lab)
    assert_voters(hosts)
    assert etcd.get(hosts[0], "newer") == "write"
    assert status(lab).errors == []
