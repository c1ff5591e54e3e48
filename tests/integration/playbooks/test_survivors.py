"""A restore from a survivor among damaged members, on a host with other users, and when the lost hosts return."""

import pytest
from lab import etcd, wait_until
from support.advice import Command, assert_healthy, commands_in, consent, status
from support.breakages import disks, survivors, units
from support.clusters import assert_voters, boot, by_hand, found, refusal, set_aside

pytestmark = pytest.mark.slow

# It asks every port that opens on loopback for its version, as anybody who is logged in can.
_OTHER_USER = """
import http.client, os, ssl, time
context = ssl._create_unverified_context()
while not os.path.exists("/tmp/enough"):
    rows = [line.split() for line in open("/proc/net/tcp")][1:]
    ports = {int(row[1][9:], 16) for row in rows if row[1].startswith("0100007F") and row[3] == "0A"}
    for port in ports - {2379, 2380}:
        print("tried", port, flush=True)
        plain = http.client.HTTPConnection("127.0.0.1", port, timeout=2)
        for web in (plain, http.client.HTTPSConnection("127.0.0.1", port, timeout=2, context=context)):
            try:
                web.request("GET", "/version")
                if web.getresponse().status == 200:
                    print("served", port, flush=True)
            except (OSError, http.client.HTTPException):
                pass
    time.sleep(0.02)
"""


def from_the_best(host):
    return {"etcd_restore_survivor": "auto", "etcd_restore_confirm": etcd.status(host).cluster_id}


def restarts(host):
    return int(host.run("systemctl show --property=NRestarts --value etcd").stdout)


def test_auto_passes_over_two_members_whose_damage_no_journal_shows(lab):
    *damaged, sound = hosts = by_hand(lab, 3)
    variables = from_the_best(sound)
    disks.plant_canary(sound)
    survivors.stop_two_of_three(hosts)
    disks.alter_canary(damaged[0], f"{disks.WAL}/*.wal")
    survivors.spoil_the_database(damaged[1])
    assert "restore" in status(lab).playbooks
    run = lab.playbook("restore", vars=variables)
    assert "does not match its CRC" in run.output and "both of its meta pages are unreadable" in run.output
    assert f"Start the restored cluster on {sound.name}" in run.output
    assert_voters(hosts)
    assert [etcd.get(damaged[0], key) for key in (disks.CANARY, "late")] == [disks.GENUINE, "the-late-write"]


def test_a_sound_member_that_is_behind_gets_the_rest_from_the_damaged_members_logs(lab):
    *damaged, sound = hosts = by_hand(lab, 3)
    variables = from_the_best(sound)
    disks.plant_canary(sound)
    survivors.stop_two_of_three(hosts, behind=True)
    for host in damaged:
        disks.alter_canary(host, f"{disks.WAL}/*.wal")
    lab.playbook("restore", vars=variables)
    assert_voters(hosts)
    assert [etcd.get(damaged[0], key) for key in (disks.CANARY, "late")] == [disks.GENUINE, "the-late-write"]


def test_the_restore_that_status_names_works_where_the_sound_member_is_behind(lab):
    *damaged, sound = hosts = by_hand(lab, 3)
    variables = from_the_best(sound)
    disks.plant_canary(sound)
    survivors.stop_two_of_three(hosts, behind=True)
    for host in damaged:
        # The commit index still shows that there was a write.
        host.run(f"sed -i s/the-late-write/the-lost-write/ {disks.WAL}/*.wal && truncate --size=0 {disks.DB}")
    pid = sound.main_pid()
    (advised,) = [one for one in commands_in(status(lab).only_error("no-quorum")) if one.playbook.endswith("restore")]
    assert advised.variables == variables
    run = lab.start_command(advised.words[1:]).wait(check=False)
    assert run.rc != 0 and "writes would be lost" in run.output and "match its CRC" in run.output, run.output
    assert (sound.main_pid(), set_aside(sound)) == (pid, [])
    printed = Command.parse(run.output.rpartition("accept the loss, run `")[2].partition("`")[0])
    printed.run(lab)
    assert_voters(hosts)
    assert [etcd.get(damaged[0], key) for key in (disks.CANARY, "late")] == [disks.GENUINE, None]


def test_a_survivor_that_systemd_keeps_restarting_is_restored(lab):
    *lost, survivor = by_hand(lab, 3)
    variables = from_the_best(survivor)
    units.lose_quorum([survivor], lost)
    # Without quorum etcd never reports that it is ready. Debian's unit gives it 90 s, and then starts it again.
    units.add_to_the_service(survivor, "TimeoutStartSec=15")
    survivor.run("systemctl restart --no-block etcd")
    wait_until(lambda: restarts(survivor) > 0, "systemd to restart etcd")
    lab.playbook("restore", vars=variables)
    assert_voters([survivor])
    assert etcd.get(survivor, "precious") == "data"


def test_a_write_that_only_a_database_has_makes_its_member_the_best_and_is_kept(lab):
    ahead, lost, behind = hosts = by_hand(lab, 3)
    variables = from_the_best(behind)
    survivors.stop_two_of_three(hosts, behind=True)
    lost.power_off()
    survivors.cut_the_log(ahead, "the-late-write")
    named = {**variables, "etcd_restore_survivor": behind.name}
    refusal(lab, "restore", {"etcd": hosts}, f"etcd_restore_survivor={ahead.name}", vars=named)
    lab.playbook("restore", vars=variables)
    assert_voters([ahead, behind])
    assert etcd.get(behind, "late") == "the-late-write"


def test_no_other_user_of_the_host_is_served_by_the_copy(lab):
    survivor, lost = hosts = boot(lab, 2)
    found(lab, hosts)
    etcd.put(survivor, "secret", "value")
    variables = from_the_best(survivor)
    units.lose_quorum([survivor], [lost])
    survivor.write("/opt/other-user.py", _OTHER_USER)
    as_nobody = ["systemd-run", "--uid=nobody", "--property=StandardOutput=file:/var/log/other-user"]
    survivor.run([*as_nobody, "/usr/bin/python3", "/opt/other-user.py"])
    lab.playbook("restore", vars=variables)
    survivor.write("/tmp/enough", "")
    seen = survivor.read("/var/log/other-user")
    assert "tried" in seen and "served" not in seen, seen
    assert etcd.get(survivor, "secret") == "value"


def test_lost_hosts_that_take_writes_again_are_two_clusters_until_the_advice_is_followed(lab):
    survivor, *lost = hosts = by_hand(lab, 3)
    variables = from_the_best(survivor)
    units.lose_quorum([survivor], lost)
    lab.playbook("restore", vars=variables)
    etcd.put(survivor, "in", "the restored cluster")
    lost[0].power_on()
    status(lab).only_error("foreign-data", lost[0])

    lost[1].power_on()
    etcd.wait_healthy(*lost)
    etcd.put(lost[0], "in", "the old cluster")
    error = status(lab).only_error("two-clusters")
    assert "both take writes" in error["cause"]
    assert (error["host"], error["fix"]) == ("etcd2 and etcd3", None)
    assert lab.playbook("restore", vars=variables).changed == 0
    consent(lab, error)
    assert_voters(hosts)
    assert_healthy(status(lab), hosts)
    assert etcd.get(lost[0], "in") == "the restored cluster"
    assert all(len(set_aside(host)) == 1 for host in lost)
