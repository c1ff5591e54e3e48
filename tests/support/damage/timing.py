"""Prints how long etcd takes to replay a log, and how long a backup takes to be rolled forward through the same log."""

import base64
import http.client
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.roll_forward import RollForward
from lab import programs
from support.scratch_etcd import Scratch, eventually

WRITES = 100_000
WRITERS = 8
KEYS_OF_A_WRITER = 500
VALUE_SIZE = 1024
# So many transactions fail, as those of kube-apiserver do when an object has changed meanwhile.
ONE_FAILS_IN = 50


def write(node, writer):
    """Transactions that compare the key's revision. Return the last revision."""
    web = http.client.HTTPConnection("127.0.0.1", node.client_port, timeout=30)
    revisions = {}
    count = WRITES // WRITERS
    for number in range(count + count // (ONE_FAILS_IN - 1)):
        key = base64.b64encode(b"/registry/leases/%d/%d" % (writer, number % KEYS_OF_A_WRITER)).decode()
        is_stale = number % ONE_FAILS_IN == ONE_FAILS_IN - 1
        compare = [{"key": key, "target": "MOD", "mod_revision": str(revisions.get(key, 0) + is_stale)}]
        put = {"request_put": {"key": key, "value": base64.b64encode(os.urandom(VALUE_SIZE)).decode()}}
        web.request("POST", "/v3/kv/txn", json.dumps({"compare": compare, "success": [put]}))
        answer = json.loads(web.getresponse().read())
        if answer.get("succeeded"):
            revisions[key] = int(answer["header"]["revision"])
    return max(revisions.values())


def seconds_of(work):
    os.sync()
    started = time.monotonic()
    work()
    return time.monotonic() - started


def main(folder, runs):
    with Scratch(folder) as scratch:
        timers = {"ETCD_HEARTBEAT_INTERVAL": "100", "ETCD_ELECTION_TIMEOUT": "1000"}
        (node,) = scratch.cluster(1, settings={**timers, "ETCD_SNAPSHOT_COUNT": str(10 * WRITES)})
        member = folder / node.name / "member"
        assert node.put("first", b"value")
        node.ctl("snapshot", "save", str(folder / "backup.db"))
        with ThreadPoolExecutor(WRITERS) as pool:
            last = max(pool.map(lambda writer: write(node, writer), range(WRITERS)))
        assert last >= WRITES
        node.process.terminate()
        node.process.wait()
        shutil.copytree(member, folder / "as-written")

        def put_the_backup_in_place():
            """With the backup's database in place of its own, the member applies the same entries when it starts."""
            shutil.copy(folder / "backup.db", member / "snap/db")
            os.truncate(member / "snap/db", (folder / "backup.db").stat().st_size - 32)

        def replay():
            node.start()
            eventually(lambda: node.status()["header"]["revision"] == last, "the replay")
            node.process.terminate()
            node.process.wait()

        def roll(revision=0, witness=f"{folder}/as-written/snap/db"):
            binary = str(programs.etcd(node.version) / "etcd")
            rolling = RollForward(f"{folder}/backup.db", {"host": f"{folder}/as-written/wal"}, witness, binary, 600)
            target = f"{folder}/rolled.db"
            end = rolling.to_revision(revision, target) if revision else rolling.to_the_end(target)
            assert end.revision == (revision or last)

        ways = {
            "etcd's own replay": replay,
            "Rolled forward to the end": roll,
            "To a revision that a member still has": lambda: roll(last - 1),
            "To a revision with no write left near it": lambda: roll(last - 1, witness=""),
        }
        timings = {name: [] for name in ways}
        for _ in range(runs):
            put_the_backup_in_place()
            for name, work in ways.items():
                timings[name].append(seconds_of(work))
        for name, seconds in timings.items():
            print(name, statistics.median(seconds), sep="\t")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        main(Path(temporary), int(sys.argv[1]))
