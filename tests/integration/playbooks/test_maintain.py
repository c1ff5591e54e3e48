"""`maintain`, and moving a member to another data directory."""

import re

import pytest
from lab import etcd, reboots, wait_until
from support.advice import Command
from support.clusters import assert_unharmed, assert_voters, by_hand, refusal, set_aside

slow = pytest.mark.slow
# Each host notes on the controller when its tasks begin and end, and how many processes of etcd it has.
PATCH = """
- name: Count the processes of etcd
  ansible.builtin.shell: pgrep --count --exact etcd; id --user; sleep {{ seconds | default(0) }}
  register: counted
  failed_when: inventory_hostname == fail_on | default('')
- name: Write the diary
  ansible.builtin.lineinfile:
    path: "{{ diary }}"
    line: "{{ inventory_hostname }} {{ counted.stdout_lines | join(' ') }} {{ counted.start }}/{{ counted.end }}"
    create: true
  delegate_to: localhost
  become: false
"""


def patching(folder, **variables):
    (folder / "patch.yml").write_text(PATCH)
    return {"etcd_maintain_tasks": str(folder / "patch.yml"), "diary": str(folder / "diary"), **variables}


def diary(folder):
    """Each host's name, count of processes, user ID, and the times at which its task began and ended."""
    entries = [line.split(maxsplit=3) for line in (folder / "diary").read_text().splitlines()]
    return [(*entry[:3], *entry[3].split("/")) for entry in entries]


@pytest.mark.runs("maintain")
def test_each_host_is_patched_and_rebooted_with_etcd_stopped(lab, tmp_path):
    hosts = by_hand(lab, 3)
    leader, variables = etcd.leader(hosts), patching(tmp_path, etcd_maintain_reboot=True)
    with lab.witness(hosts) as witness, reboots.allowed(hosts) as boots:
        run = lab.playbook("maintain", vars=variables)
    assert_unharmed(witness, pause=1)
    assert_voters(hosts)
    assert boots == {host.name: 1 for host in hosts}
    entries = diary(tmp_path)
    assert sorted(entry[:3] for entry in entries) == [(host.name, "0", "0") for host in hosts]
    assert entries[-1][0] == leader.name
    times = [moment for entry in entries for moment in entry[3:]]
    assert times == sorted(times)
    assert "skipping" not in run.output

    hosts[2].run("systemctl stop etcd")
    refusal(lab, "maintain", {"etcd": hosts}, "etcd3: The member etcd3 is not healthy", vars=variables)


@slow
def test_a_failed_task_brings_the_member_back_and_stops_the_role(lab, tmp_path):
    hosts = by_hand(lab, 3)
    follower = next(host for host in hosts if host is not etcd.leader(hosts))
    (tmp_path / "tasks").mkdir()
    variables = patching(tmp_path / "tasks", fail_on=follower.name, etcd_maintain_reboot=True)
    variables["etcd_maintain_tasks"] = "patch.yml"
    role = "{ansible.builtin.include_role: {name: quorate.etcd.etcd, tasks_from: maintain}}"
    (tmp_path / "site.yml").write_text(f"- {{hosts: etcd, gather_facts: false, tasks: [{role}]}}\n")
    others = {host.name: host.main_pid() for host in hosts if host is not follower}
    with lab.witness(hosts) as witness:
        run = lab.playbook(tmp_path / "site.yml", vars=variables, check=False)
    assert run.rc and f"{follower.name}: A task failed here" in run.output, run.output
    assert "Reboot the host" not in run.output
    assert_unharmed(witness, pause=1)
    assert_voters(hosts)
    assert {name: lab[name].main_pid() for name in others} == others
    assert lab.playbook("defrag", vars={"etcd_lock_wait": 0, "etcd_defrag_compact": True}).changed


@slow
def test_a_task_file_that_would_end_the_run_is_refused_before_etcd_stops(lab, tmp_path):
    hosts = by_hand(lab, 1)
    variables = {"etcd_maintain_tasks": str(tmp_path / "patch.yml"), "etcd_allow_downtime": True}
    refusal(lab, "maintain", {"etcd": hosts}, "There is no file", vars=variables)
    for text, cause in {
        "- name: [": "cannot be included",
        "- hosts: etcd\n  tasks: []": "a list of tasks, and no play",
        "- block:\n    - no.such.module: {}": "cannot be included",
        "- {block: [], loop: [1]}": "a block cannot have the key loop",
        "- {command: 'true', notify: reload}": "the play has no handlers",
        "- meta: end_host": "would leave the member stopped",
    }.items():
        (tmp_path / "patch.yml").write_text(text)
        refusal(lab, "maintain", {"etcd": hosts}, cause, vars=variables)


@slow
def test_a_host_that_boots_without_its_data_creates_no_cluster_and_another_etcd_is_waited_for(lab, tmp_path):
    (host,) = by_hand(lab, 1)
    urls = "--listen-peer-urls=http://127.0.0.1:2480 --listen-client-urls=http://127.0.0.1:2479"
    host.run(f"systemd-run --unit=events etcd --data-dir=/events {urls} --advertise-client-urls=http://127.0.0.1:2479")
    (tmp_path / "patch.yml").write_text("- command: mv /var/lib/etcd/member /root\n")
    variables = {
        "etcd_allow_downtime": True,
        "etcd_maintain_reboot": True,
        "etcd_start_timeout": 8,
        "etcd_service": "etcd",
    }
    with reboots.allowed([host]):
        run = lab.playbook(
            "maintain", vars={**variables, "etcd_maintain_tasks": str(tmp_path / "patch.yml")}, check=False
        )
    assert run.rc and "no longer in its data directory" in run.output and "in events.service" in run.output, run.output
    assert not host.exists("/var/lib/etcd/member/wal")
    host.run("systemctl stop etcd && rm -rf /var/lib/etcd/member && mv /root/member /var/lib/etcd")
    run = lab.playbook("maintain", vars=variables, check=False)
    assert run.rc and "in events.service has not come back" in run.output, run.output
    assert etcd.get(host, "precious") == "data"


@slow
@pytest.mark.parametrize("size", [3, 1])
@pytest.mark.long
def test_the_lock_outlasts_a_long_task_and_a_reboot_and_not_the_run(lab, tmp_path, size):
    hosts = by_hand(lab, size)
    brisk = {"etcd_lock_ttl": 6, "etcd_allow_downtime": True}

    def assert_locked():
        run = lab.playbook("cluster", vars={"etcd_lock_wait": 12}, check=False)
        assert run.rc and "The cluster is locked by the `maintain` run" in run.output, run.output

    with reboots.allowed(hosts, pause=30 if size > 1 else 0) as boots:
        run = lab.start_playbook("maintain", vars=patching(tmp_path, seconds=40, etcd_maintain_reboot=True, **brisk))
        run.wait_for("Count the processes")
        assert_locked()
        run.wait_for("Reboot the host")
        if size > 1:
            wait_until(lambda: not all(host.is_on for host in hosts), "the reboot")
            blocked = lab.playbook(
                "remove", vars={"etcd_remove": diary(tmp_path)[0][0], "etcd_lock_wait": 10}, check=False
            )
            assert "The cluster is locked by the `maintain` run" in blocked.output, blocked.output
            run.wait_for("Count the processes")
            run.kill()
        else:
            run.wait()
    assert sum(boots.values()) == 1
    again = lab.playbook("maintain", vars=patching(tmp_path, etcd_lock_wait=20, **brisk))
    assert ("which an interrupted run had stopped" in again.output) == (size > 1)
    assert_voters(hosts)


@pytest.mark.slow
@pytest.mark.supplied
def test_cluster_warns_of_another_data_directory_and_its_advice_moves_the_member(lab):
    hosts = by_hand(lab, 3)
    moving = etcd.leader(hosts)
    moving.run("mkdir /disk && mount -t tmpfs tmpfs /disk && mkdir /disk/lost+found")
    run = lab.playbook("cluster", host_vars={moving.name: {"etcd_data_dir": "/disk"}})
    (advice,) = re.findall(r"etcd_data_dir is /disk.* run `([^`]*)`", run.output)
    with lab.witness(hosts) as witness:
        moved = Command.parse(advice).run(lab)
    assert_unharmed(witness, pause=1)
    assert_voters(hosts)
    assert "[data-dir-differs]" not in moved.output
    assert moving.exists("/disk/member/snap/db") and not moving.exists("/var/lib/etcd/member")
    assert set_aside(moving) and etcd.get(moving, "precious") == "data"


@slow
def test_a_new_data_directory_that_holds_data_stops_the_move_before_the_member_goes(lab):
    hosts = by_hand(lab, 2)
    hosts[0].run("mkdir /disk && cp -a /var/lib/etcd/member /disk")
    variables = {"etcd_replace": "etcd1", "etcd_replace_force": True, "etcd_data_dir": "/disk"}
    refusal(lab, "replace", {"etcd": hosts}, "/disk holds etcd's data already", vars=variables)
