"""`upgrade` and `defrag`."""

import re

import pytest
from lab import etcd, programs
from support.clusters import assert_unharmed, assert_voters, by_hand, fill, refusal
from support.upgrades import stopped_early, versions

slow = pytest.mark.slow


@pytest.mark.runs("upgrade")
def test_packages_go_from_34_to_35_and_a_killed_upgrade_resumes(lab):
    hosts = by_hand(lab, 3, 1, etcd="3.4")
    members, new, old = hosts[:3], programs.etcd_version("3.5"), programs.etcd_version("3.4")
    groups, variables = {"etcd": members}, {"etcd_version": "3.5", "etcd_lock_ttl": 3}
    for host in hosts:
        host.offer("3.5")
    refusal(lab, "upgrade", groups, "downgrades end at 3.5", vars={"etcd_version": "3.3"})
    refusal(lab, "upgrade", groups, "in one step", vars={"etcd_version": "3.6"})
    advice = r"only `ansible-playbook -i \S+ quorate.etcd.upgrade`"
    assert re.search(advice, lab.playbook("cluster", groups, vars=variables).output)
    assert versions(members) == [old] * 3

    leader = etcd.leader(members)
    with lab.witness(members) as witness:
        run = lab.start_playbook("upgrade", groups, vars=variables)
        for _ in range(2):
            run.wait_for("TASK [quorate.etcd.etcd : Upgrade etcd")
        run.kill()
        assert etcd.status(leader).version == old
        lab.playbook("upgrade", groups, vars=variables)
    assert_unharmed(witness, pause=2)
    assert versions(members) == [new] * 3
    assert_voters(members)
    assert hosts[0].run("ls /var/backups/etcd").stdout
    # The package manager restarted nothing: each member started when it was built, and for its upgrade.
    assert all(host.journal(lines=5000).count("Started etcd.service") == 2 for host in members)
    assert lab.playbook("upgrade", groups, vars=variables).changed == 0


@slow
def test_an_archive_upgrades_a_hand_installed_binary_and_a_joiner_gets_what_fits(lab):
    hosts = by_hand(lab, 3, shape="kubeadm", etcd="3.4", settings={"ETCD_DEBUG": "false"})
    (joiner,) = lab.add("etcd4", etcd="3.4")
    joiner.offer("3.5")
    lab.playbook("cluster")
    assert joiner.run("etcd --version").stdout.startswith("etcd Version: 3.4")
    lab.playbook("remove", vars={"etcd_remove": "etcd4"})

    groups, variables = {"etcd": hosts}, {"etcd_archive": str(programs.etcd_archive("3.5")[0])}
    stopped_early(lab, hosts, variables, "does not have ETCD_DEBUG")
    lab.playbook("cluster", groups, vars={"etcd_settings": {"ETCD_DEBUG": None}})
    hosts[2].run("systemctl stop etcd")
    refusal(lab, "upgrade", groups, "etcd3: The member is not healthy", vars=variables)
    hosts[2].run("systemctl start etcd")
    leader = etcd.leader(hosts)
    with lab.witness(hosts, tls=hosts[0].tls.read_from(hosts[0])) as witness:
        run = lab.playbook("upgrade", groups, vars=variables)
    assert re.findall(r"TASK \[.* : Upgrade (\w+) to", run.output)[-1] == leader.name
    assert_unharmed(witness, pause=2)
    assert versions(hosts) == [programs.etcd_version("3.5")] * 3


@pytest.mark.runs("defrag")
def test_defrag_leads_out_of_a_nospace_alarm(lab):
    hosts = by_hand(lab, 3, settings={"ETCD_QUOTA_BACKEND_BYTES": 16_000_000})
    assert lab.playbook("defrag").changed == 0
    for _ in range(40):
        full = fill(hosts[0], 1).returncode
        if full:
            break
    assert "database space exceeded" in hosts[0].etcdctl("put", "one", "more", check=False).stderr
    leader = etcd.leader(hosts)
    run = lab.playbook("defrag", vars={"etcd_defrag_compact": "true"})
    assert re.findall(r"TASK \[.* : Defragment (\w+)", run.output)[-1] == leader.name
    etcd.put(hosts[1], "one", "more")
    assert not hosts[0].etcdctl("alarm", "list").stdout
    assert all(etcd.status(host).db_size < 4_000_000 for host in hosts)
    assert etcd.get(hosts[2], "precious") == "data"
