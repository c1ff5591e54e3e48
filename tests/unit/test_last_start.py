"""A log is divided into starts, and the last one counts."""

import json
import re

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._runtime import container_log, journal
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.starts import Line, Start, last_start

UNIT = "etcd.service"
OUTCOME = re.compile("^panic:|ready to serve")
CRASH = "panic: invalid database"
RESTARTS = {
    219: "etcd.service holdoff time over, scheduling restart.",
    252: "etcd.service: Scheduled restart job, restart counter is at 1.",
}
STACK = [
    "",
    "goroutine 130 gp=0x3a306577d0e0 m=nil [chan receive]:",
    "go.etcd.io/bbolt.(*DB).freepages.func2()",
    "\tgo.etcd.io/bbolt/db.go:1247 +0x26",
    "created by go.etcd.io/bbolt.(*DB).freepages in goroutine 49",
]


class Journal:
    """Entries with the fields that this version of systemd gives them."""

    def __init__(self, version):
        self.version = version
        self.entries = []
        self.boot = "first"
        self.invocation = 0

    def add(self, message, **fields):
        if self.version < 232:
            fields = {key: value for key, value in fields.items() if "INVOCATION" not in key}
        self.entries.append({"MESSAGE": message, "__REALTIME_TIMESTAMP": "1000000", "_BOOT_ID": self.boot, **fields})

    def systemd_says(self, message, **fields):
        self.add(message, INVOCATION_ID=str(self.invocation), _SYSTEMD_UNIT="init.scope", **fields)

    def start(self, *messages):
        self.invocation += 1
        self.systemd_says("Starting etcd...", MESSAGE_ID="7d4958e842da4a758f6c1cdc7b36dcc5")
        for message in messages:
            self.add(message, _SYSTEMD_INVOCATION_ID=str(self.invocation), _SYSTEMD_UNIT=UNIT)

    def schedule_restart(self):
        self.systemd_says(RESTARTS[self.version])

    def last(self, running_for=None):
        starts = journal.divide(journal.parse_entry(fields, UNIT) for fields in self.entries)
        return last_start(starts, OUTCOME, running_for).texts


@pytest.fixture(params=RESTARTS)
def log(request):
    return Journal(request.param)


def test_a_start_by_hand_after_a_crash_counts_alone(log):
    log.start(CRASH)
    log.start("waiting for quorum")
    assert log.last(running_for=1) == ["Starting etcd...", "waiting for quorum"]


def test_in_a_crash_loop_the_start_before_stands_in_until_the_new_one_has_lasted(log):
    log.start(CRASH)
    log.schedule_restart()
    log.start()
    assert CRASH in log.last()
    assert CRASH in log.last(running_for=1)
    assert CRASH not in log.last(running_for=11)


@pytest.mark.parametrize("outcome", ["ready to serve", "panic: permission denied"])
def test_a_restart_that_shows_how_it_went_counts_alone(log, outcome):
    log.start(CRASH)
    log.schedule_restart()
    log.start(outcome)
    assert log.last(running_for=1) == ["Starting etcd...", outcome]


def test_the_first_start_after_a_reboot_is_no_part_of_an_earlier_crash_loop(log):
    log.start(CRASH)
    log.schedule_restart()
    log.boot = "second"
    log.start()
    assert log.last(running_for=1) == ["Starting etcd..."]


def test_a_core_dump_belongs_to_the_start_that_crashed(log):
    log.start(CRASH)
    log.add("Process 7 dumped core.", _SYSTEMD_INVOCATION_ID="other", _SYSTEMD_UNIT="systemd-coredump@0.service")
    assert CRASH in log.last()


def test_a_message_that_is_not_printable_is_read(log):
    log.start(list(b"panic: \xff"))
    assert "panic: \ufffd" in log.last()


def test_a_line_that_arrives_late_belongs_to_the_start_that_wrote_it():
    log = Journal(252)
    log.start()
    log.start("ready to serve")
    log.add(CRASH, _SYSTEMD_INVOCATION_ID="1", _SYSTEMD_UNIT=UNIT)
    assert log.last() == ["Starting etcd...", "ready to serve"]


def test_a_slow_crash_loop_gets_as_long_as_its_starts_take():
    slow = Start((Line(0, "loading"), Line(40, CRASH)), automatic=True)
    current = Start((Line(41, "loading"),), automatic=True)
    assert last_start([slow, current], OUTCOME, 35) is slow
    assert last_start([slow, current], OUTCOME, 55) is current


def as_containerd(time, text):
    return f"{time} stderr F {text}\n"


def as_docker(time, text):
    return json.dumps({"log": f"{text}\n", "stream": "stderr", "time": time}) + "\n"


@pytest.mark.parametrize("record", [as_containerd, as_docker])
def test_a_containers_crash_is_found_behind_a_long_stack_trace(tmp_path, record):
    path = tmp_path / "3.log"
    path.write_text("".join(record("2026-01-01T00:00:00.123456789Z", text) for text in [CRASH, *STACK * 3000]))
    start = container_log.read_start(str(path), 0)
    assert start.texts == [CRASH]
    assert start.automatic


def test_a_containers_lines_are_chosen_by_their_own_time_and_joined(tmp_path):
    path = tmp_path / "0.log"
    path.write_text(
        "1970-01-01T09:00:09.9+09:00 stderr F old\n"
        "1970-01-01T09:00:10.1+09:00 stderr P a long\n"
        "1970-01-01T00:00:11Z stderr F  line\n"
    )
    assert container_log.read_start(str(path), 10) == Start((Line(11, "a long line"),))
