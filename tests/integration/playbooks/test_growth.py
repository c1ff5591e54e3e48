"""Creating a cluster and growing it."""

import pytest
from lab import etcd, programs
from support.clusters import PACKAGE, PLAIN, assert_unharmed, assert_voters, boot, by_hand, found, raft_index, refusal

slow = pytest.mark.slow


@pytest.mark.parametrize("version", [pytest.param("3.4", marks=slow), programs.DEFAULT])
def test_previews_founds_and_then_changes_nothing(lab, version):
    hosts = boot(lab, 3, etcd=version)
    before = [host.fingerprint() for host in hosts]
    variables = {"etcd_bootstrap_size": "3", **PLAIN, **PACKAGE}
    preview = lab.playbook("cluster", vars=variables, args=["--check", "--diff"])
    assert "Create the cluster on etcd1  [1 voter, 0 spare failures]" in preview.output
    assert "Join etcd3 as a learner, then promote it  [3 voters, 1 spare failure]" in preview.output
    assert f"+ETCD_ADVERTISE_CLIENT_URLS=http://{hosts[1].address}:2379" in preview.output
    assert [host.fingerprint() for host in hosts] == before

    run = found(lab, hosts, {**PLAIN, **PACKAGE})
    assert_voters(hosts)
    assert all(member.id in run.output.partition("DB SIZE")[2] for member in etcd.members(hosts[0]))
    assert all(counts["skipped"] == 0 for counts in run.recap.values())
    listing = ",".join(f"{host.name}=http://{host.address}:2380" for host in hosts)
    for host in hosts:
        assert f"ETCD_INITIAL_CLUSTER={listing}\n" in host.read("/etc/default/etcd").replace('"', "")
        assert "ETCD_INITIAL_CLUSTER_STATE=existing\n" in host.read("/etc/default/etcd").replace('"', "")
        # The package never got to start a cluster of its own.
        assert "cdf818194e3a8c32" not in host.journal(lines=5000)

    before, index = [host.fingerprint() for host in hosts], raft_index(hosts[0])
    for host in hosts:
        host.run("rm -r /run/quorate-etcd")
    again = lab.playbook("cluster", vars={"etcd_bootstrap_size": 3, **PLAIN}, args=["-vvv"])
    assert again.changed == 0
    assert (raft_index(hosts[0]), [host.fingerprint() for host in hosts]) == (index, before)
    assert not any(host.exists("/run/quorate-etcd") for host in hosts), "A run with nothing to do takes no lock"
    # One remote task for each host is what keeps a rerun fast.
    assert [again.output.count(f"<{host.address}> SSH: EXEC") for host in hosts] == [1, 1, 1]


@pytest.mark.parametrize("version", ["3.4", pytest.param(programs.DEFAULT, marks=slow)])
def test_grows_from_one_to_three_to_five_while_clients_write(lab, version):
    hosts = boot(lab, 5, etcd=version)
    found(lab, hosts[:1], {**PLAIN, **PACKAGE})
    for old, size in ((1, 3), (3, 5)):
        pids = [host.main_pid() for host in hosts[:old]]
        with lab.witness(hosts) as witness:
            lab.playbook("cluster", {"etcd": hosts[:size]})
        assert_unharmed(witness, pause=1)
        assert_voters(hosts[:size])
        assert [host.main_pid() for host in hosts[:old]] == pids


@slow
@pytest.mark.parametrize("form", ["unit", "static_pod"])
@pytest.mark.long
def test_the_api_server_outlives_the_first_member(lab, form):
    *hosts, control = lab.hosts("etcd1", "etcd2", "etcd3", "control")
    found(lab, hosts[:1], PLAIN)
    server = getattr(lab.kube, form)(control, [f"http://{hosts[0].address}:2379"])
    server.create_configmap("before")
    groups = {"etcd": hosts, "kube_apiserver": [control]}
    if form == "unit":
        before = control.fingerprint()
        preview = lab.playbook("cluster", groups, args=["--check", "--diff"])
        assert "Point the API server on control at 3 endpoints" in preview.output
        assert control.fingerprint() == before
    run = lab.playbook("cluster", groups)
    assert "only API server" in run.output
    assert sorted(server.etcd_servers()) == [f"http://{host.address}:2379" for host in hosts]
    assert lab.playbook("cluster", groups).changed == 0
    hosts[0].run("systemctl stop etcd")
    assert server.get_configmap("before") is not None
    server.create_configmap("after")


@slow
def test_refuses_to_found_a_cluster_that_is_not_clearly_wanted(lab):
    hosts = boot(lab, 3)
    groups, allowed = {"etcd": hosts}, {"etcd_bootstrap_size": 3, **PLAIN}
    refusal(lab, "cluster", groups, "creating one needs permission", "etcd_bootstrap_size=3")
    refusal(lab, "cluster", groups, "etcd_bootstrap_size is 1, and the group has 3", vars={"etcd_bootstrap_size": 1})
    refusal(lab, "cluster", groups, "etcd3: This host is not in this play", vars=allowed, args=["--limit=etcd1,etcd2"])
    twins = {"etcd3": {"etcd_name": "etcd2"}}
    refusal(lab, "cluster", groups, "etcd3: The name etcd2 is a duplicate", vars=allowed, host_vars=twins)
    twins = {"etcd3": {"etcd_address": hosts[0].address}}
    refusal(
        lab, "cluster", groups, f"etcd3: The address {hosts[0].address}", "duplicate", vars=allowed, host_vars=twins
    )
    refusal(lab, "cluster", groups, "is on the client port", vars={**allowed, "etcd_peer_port": "2379"})
    refusal(lab, "cluster", groups, "etcd_tls", "maybe", vars={**allowed, "etcd_tls": "maybe"})
    hosts[2].power_off()
    refusal(lab, "cluster", groups, "etcd3: This host is unreachable", vars=allowed)


def test_refuses_to_found_a_cluster_under_an_api_server_that_lost_its_data(lab):
    host, control = lab.hosts("etcd1", "control")
    lab.kube.unit(control, [f"http://{host.address}:2379"], wait=False)
    groups = {"etcd": [host], "kube_apiserver": [control]}
    refusal(lab, "cluster", groups, "data was lost", "quorate.etcd.restore", vars={"etcd_bootstrap_size": 1})


@slow
@pytest.mark.supplied
def test_refuses_a_join_that_cannot_work_before_it_changes_anything(lab, tmp_path):
    hosts = by_hand(lab, 2, 1)
    groups, joiner = {"etcd": hosts}, hosts[2]
    refusal(lab, "cluster", groups, "etcd2: This host is not in this play", args=["--limit=etcd1,etcd3"])
    serial = tmp_path / "serial.yml"
    serial.write_text(
        "- {hosts: etcd, serial: 2, order: reverse_inventory, gather_facts: false, roles: [quorate.etcd.etcd]}"
    )
    refusal(lab, serial, groups, "etcd1: This host is not in this play (--limit, serial")
    joiner.cut_off()
    refusal(lab, "cluster", groups, f"etcd3: This host cannot reach http://{hosts[0].address}:2379")
    joiner.reconnect()
    joiner.block_port(2380)
    refusal(lab, "cluster", groups, f"etcd1: This host cannot reach http://{joiner.address}:2380")
    joiner.unblock_port(2380)
    joiner.run("systemd-run --unit=squatter python3 -m http.server 2380")
    refusal(lab, "cluster", groups, "etcd3: etcd cannot listen on http://0.0.0.0:2380")
    joiner.run("systemctl stop squatter")
    joiner.run(f"install {programs.on_host(programs.etcd('3.4'))}/etcd /usr/bin/etcd")
    refusal(lab, "cluster", groups, "etcd3: etcd 3.4.23 cannot join")
    assert len(etcd.members(hosts[0])) == 2


@slow
@pytest.mark.supplied
def test_takes_back_a_join_that_fails_and_shows_the_journal(lab):
    hosts = by_hand(lab, 1, 2)
    bad = {"etcd2": {"etcd_settings": {"ETCD_ELECTION_TIMEOUT": 200}}}
    with lab.witness(hosts[:1]) as witness:
        run = lab.playbook("cluster", host_vars=bad, check=False)
    assert run.rc != 0
    assert "should be at least as 5 times as" in run.output, run.output
    assert_unharmed(witness, pause=1)
    assert_voters(hosts[:1])
    assert not hosts[2].main_pid(), "The run stops at the first failure"
    lab.playbook("cluster", host_vars={"etcd2": {"etcd_settings": {"ETCD_ELECTION_TIMEOUT": 1000}}})
    assert_voters(hosts)


@pytest.mark.slow
@pytest.mark.supplied
def test_installs_from_an_archive_on_the_controller_or_at_a_url(lab):
    *hosts, mirror = lab.hosts("etcd1", "etcd2", "mirror", etcd=None)
    archive, checksum = programs.etcd_archive()
    variables = {"etcd_bootstrap_size": 1, "etcd_archive": str(archive), **PLAIN}
    run = lab.playbook(
        "cluster", {"etcd": hosts[:1]}, vars={**variables, "etcd_archive_checksum": "0" * 64}, check=False
    )
    assert f"The archive has the SHA-256 {checksum}" in run.output
    assert not hosts[0].exists("/usr/local/bin/etcd")
    lab.playbook("cluster", {"etcd": hosts[:1]}, vars={**variables, "etcd_archive_checksum": f"sha256:{checksum}"})

    mirror.write("/srv/SHA256SUMS", f"{checksum}  {archive.name}\n")
    mirror.run(f"ln -s {programs.on_host(archive)} /srv/ && systemd-run python3 -m http.server --directory /srv 80")
    from_mirror = {"etcd_archive": f"http://{mirror.address}/{archive.name}"}
    refusal(lab, "cluster", {"etcd": hosts}, "Give its SHA-256 in etcd_archive_checksum", vars=from_mirror)
    signed = {"etcd_archive": from_mirror["etcd_archive"] + "?signature=hunter2", "etcd_archive_checksum": checksum}
    run = lab.playbook("cluster", {"etcd": hosts}, vars=signed, args=["-vvv"])
    assert "hunter2" not in run.output
    assert "hunter2" not in hosts[1].run("journalctl --output=cat").stdout
    assert f"GET /{archive.name}?signature=hunter2" in mirror.run("journalctl --output=cat").stdout
    assert_voters(hosts)
    for host in hosts:
        assert host.run(["ps", "-o", "user=", str(host.main_pid())]).stdout.strip() == "etcd"
    hosts[1].power_off()
    hosts[1].power_on()
    assert_voters(hosts)


@slow
def test_runs_a_second_cluster_on_the_same_hosts(lab):
    hosts = by_hand(lab, 3)
    pids, files = [host.main_pid() for host in hosts], [host.read("/etc/default/etcd") for host in hosts]
    groups = {"etcd": hosts, "events": hosts}
    events = {"etcd_group": "events", "etcd_service": "etcd-events", "etcd_client_port": 2381, "etcd_peer_port": 2382}
    refusal(lab, "cluster", groups, "set etcd_service too", vars={**events, "etcd_service": ""})
    lab.playbook("cluster", groups, vars={**events, "etcd_bootstrap_size": 3, **PLAIN})
    lab.playbook("remove", groups, vars={**events, "etcd_remove": "etcd3"})
    second = {"endpoint": f"http://{hosts[0].address}:2381"}
    assert [member.name for member in etcd.members(hosts[0], **second)] == ["etcd1", "etcd2"]
    assert etcd.get(hosts[0], "precious", **second) is None
    assert_voters(hosts)
    assert ([host.main_pid() for host in hosts], [host.read("/etc/default/etcd") for host in hosts]) == (pids, files)
