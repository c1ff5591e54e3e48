"""What the operator reads under the collection's callback and under Ansible's default one."""

import json
import re
import subprocess

import pytest
from lab import handbuilt, playbook
from support.clusters import boot, by_hand, fill, found
from support.striking import TASK

slow = pytest.mark.slow
DEFAULT = {"ANSIBLE_STDOUT_CALLBACK": "default"}


def lines(run):
    assert not re.search(r'skipping:|"msg"|=> \{', run.output), run.output
    return [line for line in run.output.splitlines() if line.strip()]


def test_a_growth_a_rerun_and_a_refusal_are_read_at_a_glance(lab):
    hosts = boot(lab, 3)
    (control_plane,) = lab.add("api1")
    for host in hosts:
        handbuilt.install(host)
    found(lab, hosts[:1])
    server = lab.kube.unit(control_plane, [f"https://{hosts[0].address}:2379"], wait=False)
    lab.playbook("cluster", {"etcd": hosts[:1], "kube_apiserver": [control_plane]})
    server.wait_ready()
    groups = {"etcd": hosts, "kube_apiserver": [control_plane]}

    growth = lab.playbook("cluster", groups)
    # A busy machine adds lines of progress.
    assert len([line for line in lines(growth) if "Still at work" not in line]) <= 100, growth.output
    (said,) = re.findall(rf"{re.escape(TASK)}Join etcd2.*\n((?:.+\n)*)", growth.output)
    assert [line for line in said.splitlines() if "Still at work" not in line] == ["changed: [etcd2]"]
    assert growth.output.index(". Join etcd3") < growth.output.index(f"{TASK}Join etcd2")

    rerun = lab.playbook("cluster", groups)
    assert len(lines(rerun)) <= 45, rerun.output
    assert re.search(r"^MEMBER +HOST +ID", rerun.output, re.MULTILINE)
    *_, endpoints, where, command = rerun.output.partition("PLAY [Check that nothing")[0].strip().splitlines()
    assert endpoints == f"Endpoints: {','.join(f'https://{host.address}:2379' for host in hosts)}"
    health = lab[where.split()[-1].rstrip(":")].run(command)
    assert (health.stdout + health.stderr).count("is healthy") == 3

    refused = lab.playbook("cluster", groups, vars={"etcd_peer_port": 2480}, check=False)
    assert refused.rc and len(lines(refused)) <= 25, refused.output
    assert refused.output.count("etcd2: etcd_peer_port is 2480") == 1
    print("Lines:", *(len(lines(run)) for run in (growth, rerun, refused)))


def test_the_default_callback_shows_the_plan_the_result_and_a_refusal_once_and_as_text(lab):
    (host,) = by_hand(lab, 1)

    def assert_said_once(run, start):
        assert len(re.findall(start, run.output)) == 1, run.output
        assert re.search(rf"^ *{start}", run.output, re.MULTILINE), run.output

    refused = lab.playbook("restart", env=DEFAULT, check=False)
    assert refused.rc
    assert_said_once(refused, r"etcd1: .*etcd_allow_downtime")
    assert_said_once(refused, r"Refused\. Nothing was changed\.")

    planned = lab.playbook("restart", env=DEFAULT, vars={"etcd_allow_downtime": True}, args=["--check"])
    assert_said_once(planned, r"1\. Restart etcd1")
    assert_said_once(planned, r"MEMBER +HOST +ID")
    assert "=> {" not in planned.output

    host.run("systemctl stop etcd")
    failed = lab.playbook("status", env=DEFAULT, check=False)
    assert failed.rc
    assert_said_once(failed, r"MEMBER +HOST +ID")
    assert_said_once(failed, r"ERROR etcd: The cluster has no quorum")
    assert_said_once(failed, r"etcd: The cluster has 1 error")


@slow
def test_a_failed_step_is_plain_text_and_said_once_and_verbose_shows_every_host(lab, tmp_path):
    by_hand(lab, 3)
    (tmp_path / "patch.yml").write_text("- {name: Patch, ansible.builtin.fail: {msg: Out of patches}}\n")
    run = lab.playbook("maintain", vars={"etcd_maintain_tasks": str(tmp_path / "patch.yml")}, check=False)
    assert len(re.findall(r"^\[ERROR\]: etcd\d: A task failed here", run.output, re.MULTILINE)) == 1, run.output
    assert run.output.count("The run stops, because it failed on") == 1
    (as_json,) = re.findall(r".*=> \{.*", run.output)
    assert as_json.startswith("fatal: ") and "Out of patches" in as_json

    verbose = lab.playbook("status", args=["-v"])
    observed = verbose.output.partition(f"{TASK}Observe the hosts]")[2].partition(TASK)[0]
    assert sorted(re.findall(r"^ok: \[(\w+)\] => ", observed, re.MULTILINE)) == ["etcd1", "etcd2", "etcd3"]
    assert "included: " in verbose.output


OTHER_TASKS = """
- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.debug: {msg: "{{ item }}"}
      loop: [first, second]
    - ansible.builtin.set_fact: {password: "{{ 'terces' | reverse }}"}
      no_log: true
    - ansible.builtin.include_tasks: more.yml
    - ansible.builtin.debug:
      when: false
    - ansible.builtin.fail: {msg: Ignored}
      ignore_errors: true
"""


@pytest.mark.parametrize("options", [[], ["-v"]])
def test_the_callback_prints_other_tasks_as_the_default_does(tmp_path, options):
    (tmp_path / "site.yml").write_text(OTHER_TASKS)
    (tmp_path / "more.yml").write_text("- ansible.builtin.assert: {that: password is defined}\n")

    def output(callback):
        command = [playbook.ansible_bin() / "ansible-playbook", "--inventory=localhost,", "site.yml", *options]
        environment = {**playbook.environment(tmp_path), "ANSIBLE_STDOUT_CALLBACK": callback}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, cwd=tmp_path, env=environment, text=True, check=True, **streams).stdout

    plain = output(playbook.PLAIN_CALLBACK)
    assert plain == output("default")
    assert "included: " in plain and "...ignoring" in plain
    assert "secret" not in plain


@slow
def test_a_long_step_shows_its_progress(lab):
    hosts = by_hand(lab, 1, 1)
    fill(hosts[0], 5)
    hosts[1].write("/etc/systemd/system/etcd.service.d/slow.conf", "[Service]\nExecStartPre=/bin/sleep 16\n")
    run = lab.playbook("cluster")
    assert re.search(r"etcd2: Still at work after \d+ s. The new member has received 0 of about \d MB.", run.output)
    assert not hosts[1].run("find /run -name '*.progress'").stdout


@slow
def test_a_playbook_that_rescues_the_role_gets_the_reason_and_a_json_callback_gets_no_text(lab, tmp_path):
    by_hand(lab, 1)
    role = {"ansible.builtin.include_role": {"name": "quorate.etcd.etcd", "tasks_from": "restart"}}
    check = {"ansible.builtin.assert": {"that": "'etcd_allow_downtime' in ansible_failed_result.msg"}}
    play = {"hosts": "etcd", "gather_facts": False, "tasks": [{"block": [role], "rescue": [check]}]}
    (tmp_path / "site.yml").write_text(json.dumps([play]))
    for env in ({}, DEFAULT):
        assert lab.playbook(tmp_path / "site.yml", env=env).recap["etcd1"]["rescued"] == 1

    (tmp_path / "json.py").write_text(JSON_CALLBACK)
    callback = {"ANSIBLE_STDOUT_CALLBACK": "json", "ANSIBLE_CALLBACK_PLUGINS": str(tmp_path)}
    results = [json.loads(line) for line in lab.playbook("status", env=callback).output.splitlines()]
    assert results[-1][0].startswith("MEMBER")


JSON_CALLBACK = """
import json
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE = 2.0, "stdout"

    def v2_runner_on_ok(self, result):
        print(json.dumps(list(result._result.get("lines", ()))))
"""
