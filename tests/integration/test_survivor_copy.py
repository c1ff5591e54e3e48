"""Copies of a member's data, on real etcd of every version: what they hold, and whom their scratch etcd serves."""

import http.client
import random
import ssl
import time
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup.drill import run_drill
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.committed import with_progress
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._member.restore import scratch_etcd
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.materials import Materials
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.rebuild import rebuild
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup
from ansible_collections.quorate.etcd.plugins.module_utils._storage import wal
from lab import programs
from support.breakages.survivors import cut_log
from support.scratch_certificates import Authority
from support.scratch_etcd import eventually

pytestmark = pytest.mark.slow
every_version = pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])


def rebuilt_from(node, folder, binary=None, wait=30):
    (folder / "work").mkdir(exist_ok=True)
    data = read_data(str(node.folder / node.name))
    with Materials(data, {node.name: f"{data.path}/member/wal"}, (), str(folder / "work")) as materials:
        materials.gather()
        binary = binary or programs.etcd(node.version) / "etcd"
        return rebuild(materials, str(folder / "work/rebuilt.db"), binary=str(binary), wait=wait)


def snapshot_of(node, folder):
    rebuilt = rebuilt_from(node, folder)
    assert rebuilt.kind and not rebuilt.failures, rebuilt
    return str(folder / "work/rebuilt.db")


def keys_in(snapshot, node, folder):
    backup = Backup(name="survivor.db", path=snapshot, size=Path(snapshot).stat().st_size)
    outcome = run_drill(backup, None, str(programs.etcd(node.version) / "etcd"), str(folder / "drill"), 30)
    return outcome.values["keys"]


def answers(port, context):
    """Whether the port gives its version to a client with this TLS context, or with None over plain HTTP."""
    if context:
        web = http.client.HTTPSConnection("127.0.0.1", port, timeout=5, context=context)
    else:
        web = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        with closing(web):
            web.request("GET", "/version")
            return web.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def client_with(*certificate_and_key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if certificate_and_key:
        context.load_cert_chain(*certificate_and_key)
    return context


def before_each_stop(monkeypatch, action):
    """Call `action` with the process of each scratch etcd just before it is stopped, when it is certain to serve."""
    stop = scratch_etcd._stop

    def act_and_stop(process):
        try:
            action(process)
        finally:
            stop(process)

    monkeypatch.setattr(scratch_etcd, "_stop", act_and_stop)


@every_version
def test_a_scratch_etcd_serves_only_the_holder_of_its_key(scratch, tmp_path, monkeypatch, version):
    survivor, *lost = scratch.cluster(3, version)
    for number in range(5):
        assert survivor.put(f"secret/{number}", b"value")
    survivor.enable_auth("password")
    for node in (*lost, survivor):
        node.kill()
    strangers = [None, client_with(), client_with(*Authority(tmp_path).issue("root", "clientAuth"))]
    served = []

    def try_both_ports(process):
        flags = dict(word.split("=", 1) for word in process.args if "=" in word)
        ports = [int(flags[f"--listen-{side}-urls"].rpartition(":")[2]) for side in ("client", "peer")]
        assert not any(answers(port, stranger) for port in ports for stranger in strangers)
        key = Path(flags["--key-file"])
        assert (key.stat().st_mode | key.parent.stat().st_mode) & 0o077 == 0
        served.extend(answers(port, client_with(flags["--cert-file"], key)) for port in ports)

    before_each_stop(monkeypatch, try_both_ports)
    snapshot = snapshot_of(survivor, tmp_path)
    assert snapshot_facts(snapshot).revision == 6
    assert keys_in(snapshot, survivor, tmp_path) == 5
    # Both ports of the copy, and both of the drill.
    assert served == [True] * 4


def crashed_after_five_writes(scratch, version):
    """A member of three whose database holds five keys. Returns it, and the one segment of its log."""
    survivor, *lost = scratch.cluster(3, version)
    for number in range(5):
        assert survivor.put(f"key/{number}", b"value-%d" % number)
    database = survivor.folder / survivor.name / "member/snap/db"
    eventually(lambda: snapshot_facts(str(database)).revision == 6, "the database to have the last write")
    for node in (survivor, *lost):
        node.kill()
    (segment,) = (survivor.folder / survivor.name / "member/wal").glob("*.wal")
    return survivor, segment


def progress_of(node):
    return with_progress(read_data(str(node.folder / node.name)))


@pytest.mark.parametrize("version", ["3.3", "3.4", "3.5.16", "3.5"])
@pytest.mark.parametrize("lacks", ["the commit", "the entry", "three entries"])
def test_a_database_that_is_ahead_of_its_log_keeps_every_write(scratch, tmp_path, version, lacks):
    survivor, segment = crashed_after_five_writes(scratch, version)
    before = progress_of(survivor).commit
    marker = b"value-2" if lacks == "three entries" else b"value-4"
    segment.write_bytes(cut_log(segment.read_bytes(), marker, keep_entry=lacks == "the commit"))
    assert wal.commit_index(str(segment.parent)) < before
    progress = progress_of(survivor)
    assert (progress.commit, progress.log_is_short) == (before, lacks != "the commit")
    assert keys_in(snapshot_of(survivor, tmp_path), survivor, tmp_path) == 5


def test_a_copy_of_a_segment_under_another_name_is_passed_over_as_etcd_does(scratch):
    _, segment = crashed_after_five_writes(scratch, "3.5")
    folder = str(segment.parent)
    before = (wal.commit_index(folder), wal.last_index(folder))
    segment.with_name("old.wal").write_bytes(cut_log(segment.read_bytes(), b"value-2"))
    assert (wal.commit_index(folder), wal.last_index(folder)) == before


@every_version
def test_a_database_that_is_behind_its_log_gets_the_rest(scratch, tmp_path, version):
    survivor = scratch.cluster(3, version)[0]
    for number in range(5):
        assert survivor.put(f"key/{number}", b"value")
    survivor.process.terminate()
    survivor.process.wait()
    (survivor.folder / survivor.name / "member/snap/db").unlink()
    assert keys_in(snapshot_of(survivor, tmp_path), survivor, tmp_path) == 5


def test_a_damaged_database_that_is_ahead_of_its_log_does_not_pass_as_whole(scratch, tmp_path):
    survivor, segment = crashed_after_five_writes(scratch, "3.5")
    segment.write_bytes(cut_log(segment.read_bytes(), b"value-4"))
    database = survivor.folder / survivor.name / "member/snap/db"
    # The key's length now points past the end of its record.
    database.write_bytes(database.read_bytes().replace(b"\x0a\x05key/2", b"\x0a\x7fkey/2"))
    assert progress_of(survivor).log_is_short
    rebuilt = rebuilt_from(survivor, tmp_path)
    assert rebuilt.keys == 4
    assert rebuilt.lost or rebuilt.reach < progress_of(survivor).commit


@every_version
def test_an_entry_past_the_commit_index_is_kept(scratch, tmp_path, version):
    """After a power cut of all hosts, the commit index that was not synced is lost, and the entry is not."""
    survivor, *lost = scratch.cluster(3, version)
    database = survivor.folder / survivor.name / "member/snap/db"
    assert survivor.put("first", b"value")
    eventually(lambda: snapshot_facts(str(database)).revision == 2, "the database to have the first write")
    before = database.read_bytes()
    assert survivor.put("acknowledged", b"the-last-value")
    for node in (survivor, *lost):
        node.kill()
    database.write_bytes(before)
    (segment,) = database.parents[1].glob("wal/*.wal")
    segment.write_bytes(cut_log(segment.read_bytes(), b"the-last-value", keep_entry=True))
    rebuilt = rebuilt_from(survivor, tmp_path)
    assert (rebuilt.keys, rebuilt.uncommitted) == (2, 1)


def test_a_lease_that_expires_on_the_copy_does_not_change_the_result(scratch, tmp_path, monkeypatch):
    (survivor,) = scratch.cluster(1)
    lease = survivor.ctl("lease", "grant", "2").stdout.split()[1].decode()
    survivor.ctl("put", "held", "value", f"--lease={lease}")
    survivor.kill()
    stops = []

    def be_slow_at_first(process):
        stops.append(process)
        time.sleep(5 if len(stops) == 1 else 0)

    before_each_stop(monkeypatch, be_slow_at_first)
    assert (rebuilt_from(survivor, tmp_path).keys, len(stops)) == (1, 2)


@pytest.mark.parametrize(
    ("script", "words"),
    [("echo 'panic: no space left on device'; exit 1", "no space left"), ("exec sleep 20", "did not answer in time")],
)
def test_a_fault_of_the_host_is_not_taken_for_damage(scratch, tmp_path, script, words):
    survivor, _ = crashed_after_five_writes(scratch, "3.5")
    (tmp_path / "etcdutl").symlink_to(programs.etcd("3.5") / "etcdutl")
    (tmp_path / "etcd").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "etcd").chmod(0o755)
    with pytest.raises(QuorateError, match=words):
        rebuilt_from(survivor, tmp_path, tmp_path / "etcd", wait=1)


def test_no_damage_to_the_files_keeps_a_member_from_being_observed(scratch):
    survivor, segment = crashed_after_five_writes(scratch, "3.5")
    files = {path: path.read_bytes()[: 1 << 16] for path in (segment, segment.parents[1] / "snap/db")}
    dice = random.Random(1)
    found = set()
    for _ in range(500):
        for path, whole in files.items():
            content = bytearray(whole)
            used = [at for at in range(len(whole.rstrip(b"\0"))) if at % 4096 < 512 or path == segment]
            for at in dice.sample(used, 20):
                content[at] = dice.randrange(256)
            path.write_bytes(content)
        found.add(progress_of(survivor).commit)
    assert len(found) > 1 and all(isinstance(commit, int) for commit in found)
