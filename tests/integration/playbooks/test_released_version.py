"""What a release left on the hosts and on the controller, the checkout takes over."""

import pytest
from lab import Tls, etcd, handbuilt, kube, wait_until
from support.clusters import assert_voters, boot, by_hand, findings, set_aside, use_own_tls
from support.releases import Release, versions

CA = "/etc/etcd/pki/ca.crt"
EXPORTED = ("ca.crt", "client.crt", "client.key")


@pytest.fixture(params=versions())
def release(request, lab, tmp_path):
    return Release(lab, request.param, tmp_path / "release")


def hand_over(folder, host, name):
    """Put the exported files on a host, where etcdctl can use them."""
    for file in EXPORTED:
        host.write(f"/root/{name}/{file}", (folder / file).read_text(), mode=0o600)
    return Tls(*(f"/root/{name}/{file}" for file in EXPORTED))


@pytest.mark.parametrize("size", [2, pytest.param(3, marks=[pytest.mark.slow, pytest.mark.long])])
@pytest.mark.runs("rotate_ca")
def test_the_checkout_takes_over_a_cluster_in_mid_rotation_and_restores_its_backup(lab, release, tmp_path, size):
    *members, removed = hosts = boot(lab, size)
    first, folder = members[0], tmp_path / "export"
    export = {"etcd_export_dir": str(folder)}
    # So few voters lose quorum while one restarts.
    downtime = {"etcd_allow_downtime": True}

    release.playbook("cluster", vars={"etcd_bootstrap_size": size})
    use_own_tls(hosts)
    release.playbook("remove", vars={"etcd_remove": removed.name})
    release.playbook("export", vars=export)
    old_client, old_ca = hand_over(folder, first, "old"), first.read(CA)
    # From now on, only a folder that is known to be this cluster's may be exported again.
    etcd.put(first, "/registry/precious", "data", tls=old_client)
    release.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path / "fetched")})
    (snapshot,) = (tmp_path / "fetched").iterdir()
    release.playbook("rotate_ca", vars=downtime)
    etcd.put(first, "/registry/precious", "spoiled")
    etcd.put(first, "/registry/later", "write")

    def state():
        return [(host.main_pid(), host.fingerprint()) for host in hosts]

    before, cluster_id = state(), etcd.status(first).cluster_id
    found = findings(lab, tmp_path)
    assert ("removed-host", removed.name) in found
    assert {code for code, _ in found} - {"even-size", "no-backup"} == {"removed-host", "rotation-unfinished"}
    assert lab.playbook("cluster").changed == 0
    lab.playbook("export", vars=export)
    assert state() == before
    assert [host for host in hosts if host.main_pid()] == members
    assert_voters(members)
    new_client = hand_over(folder, first, "new")
    assert etcd.get(first, "/registry/precious", tls=new_client) == "spoiled"

    both = first.read(CA)
    assert both.count("BEGIN CERTIFICATE") == 2
    lab.playbook("rotate_ca", vars={**downtime, "etcd_rotate_ca_finish": True})
    assert_voters(members)
    assert {host.read(CA) for host in members} == {both.replace(old_ca, "")}
    assert etcd.get(first, "/registry/later", tls=new_client) == "write"
    # This client trusts the new CA, so it is the member that turns it away.
    outdated = old_client._replace(ca=new_client.ca)
    assert first.etcdctl("--command-timeout=1s", "get", "any", tls=outdated, check=False).returncode != 0

    # A restore builds its new cluster from the whole group, so the removed host leaves the inventory first.
    restore = {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": cluster_id}
    lab.playbook("restore", {"etcd": members}, vars=restore)
    assert_voters(members)
    assert etcd.status(first).cluster_id != cluster_id
    for host in members:
        assert [etcd.get(host, f"/registry/{key}") for key in ("precious", "later")] == ["data", None]
        assert len(set_aside(host)) == 1


@pytest.mark.slow
def test_a_data_directory_that_the_release_restored_is_not_restored_again(lab, release):
    (host,) = by_hand(lab, 1)
    host.etcdctl("snapshot", "save", "/root/snapshot.db")
    name, urls = "quorate.etcd.etcd_restore", [f"http://{host.fqdn}:2380", f"http://{host.address}:2380"]
    call = {"snapshot": "/root/snapshot.db", "data_dir": "/srv/restored", "name": "new", "peer_urls": urls}
    checksums = "find /srv/restored -type f -exec sha256sum {} + | sort"
    old = release.module(host, name, **call)
    assert (old["failed"], old["changed"]) == (False, True), old
    before = host.run(checksums).stdout
    assert "member/quorate-restored.json" in before

    new = lab.module(host, name, **call)
    assert (new["failed"], new["changed"]) == (False, False), new
    assert all(new[key] == old[key] for key in ("cluster_id", "member_id", "sha256"))
    assert host.run(checksums).stdout == before


@pytest.mark.slow
def test_an_api_server_rollout_that_the_release_left_unfinished_is_rolled_back(lab, release):
    *members, host = lab.hosts("etcd1", "etcd2", "api")
    name, urls = "quorate.etcd.kube_apiserver_etcd", handbuilt.cluster(members, "debian")
    journals = "find /var/lib/quorate-etcd/kube-apiserver -type f"
    server = lab.kube.unit(host, urls[:1], wait=False)
    # With the second endpoint the server hangs until the host reboots, and exits from then on.
    script = f"""#!/bin/sh
case "$*" in *{urls[1]}*)
    [ -e /run/hang ] && sleep 600
    echo "Error: not today" >&2
    exit 1
esac
exec /usr/local/bin/kube-apiserver "$@"
"""
    host.write("/opt/kube-apiserver", script, mode=0o755)
    host.write("/run/hang", "")
    working = host.read(kube.UNIT).replace("=/usr/local/bin/", "=/opt/")
    host.write(kube.UNIT, working)
    host.run("systemctl daemon-reload")
    server.wait_ready()

    run = release.start_module(host, name, endpoints=urls)
    wait_until(lambda: urls[1] in host.read(kube.UNIT), "the release to edit the unit")
    host.power_off()
    release.assert_served(run.kill())
    host.power_on()
    assert urls[1] in host.read(kube.UNIT)
    assert len(host.run(journals).stdout.split()) == 1

    # Only the release's journal still knows the unit that worked.
    result = lab.module(host, name, endpoints=urls)
    assert result["failed"] and "not today" in result["msg"], result
    assert host.read(kube.UNIT) == working
    assert server.ready() and server.etcd_servers() == urls[:1]
    assert host.run(journals).stdout == ""
