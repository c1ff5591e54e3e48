"""The engine serves inputs and parts of a result that it has never heard of."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal, RefusalCode
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.fleet.files import ResultFile
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job import Job
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job_inputs import JobInput
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job_results import ResultPart
from support.engine import Hosts, Play


@pytest.fixture
def hosts(monkeypatch, tmp_path):
    monkeypatch.setattr("ansible.constants.DEFAULT_LOCAL_TMP", str(tmp_path))
    return Hosts(monkeypatch, tmp_path)


class Counted(JobInput):
    def __init__(self):
        self.reads = 0

    def read_once(self, options, reader):
        self.reads += 1
        return {"task_file": reader.variable("first")}

    def read_each_round(self, world, reader):
        return replace(world, backup_program=str(len(world.taken)))


class Wrong(JobInput):
    def check(self, world):
        raise Refusal("a: The input is wrong.", code=RefusalCode.BAD_INPUT)


class Bundle(ResultPart):
    def __init__(self, path):
        self.path = path

    def data(self, world, placement):
        return {"bundle": [world.task_file, world.backup_program]}

    def lines(self, end):
        return [f"The bundle has {len(end.data['bundle'])} parts."]

    def attachments(self, end):
        return {"part": "content"}

    def files(self, reports, render):
        return [ResultFile(str(self.path), reports[0].attachments["part"], "It", "etcd_example")]


class Failing(ResultPart):
    def failure(self, end):
        return "It went badly."


def test_what_an_input_reads_reaches_the_result_that_the_job_declares(hosts, tmp_path):
    counted = Counted()
    hosts.define(Job(hosts.plan, inputs=(counted,), result=(Bundle(tmp_path / "bundle"),)))
    play = Play(hosts, {"first": "read once"}).end()
    assert play.lines == ["The bundle has 2 parts.", f"It is in {tmp_path}/bundle."]
    assert r"\"bundle\": [\"read once\", \"3\"]" in play.registered
    assert (counted.reads, (tmp_path / "bundle").read_text()) == (1, "content")


def test_check_mode_writes_no_file(hosts, tmp_path):
    hosts.define(Job(hosts.plan, result=(Bundle(tmp_path / "bundle"),)))
    assert Play(hosts, check_mode=True).end().lines == ["The bundle has 2 parts.", "Check mode: nothing was changed."]
    assert not (tmp_path / "bundle").exists()


def test_a_wrong_input_stops_the_job_before_its_plan(hosts):
    hosts.define(Job(hosts.plan, inputs=(Wrong(),)))
    assert Play(hosts).end().lines == ["a: The input is wrong.", "Refused. Nothing was changed."]
    assert hosts.changed == []


def test_a_part_gives_the_message_with_which_the_run_fails(hosts):
    hosts.define(Job(hosts.plan, result=(Failing(),)))
    assert '"failure": "It went badly."' in Play(hosts).end().registered
