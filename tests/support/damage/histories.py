"""The files of real clusters with a known history: what each key was at each revision, kept apart from etcd."""

import base64
import http.client
import json
import random
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from lab import programs
from support.scratch_etcd import Scratch, await_leader, eventually

PASSWORD = "the-password"
_PREFIXES = ("/registry/pods/", "/registry/secrets/", "/registry/leases/", "app/", "")
# Several fill a page, one nearly does, and one takes several pages.
_VALUE_SIZES = (0, 8, 40, 40, 200, 200, 200, 900, 900, 3500, 14_000)
_SEGMENT_MEGABYTES = 64
_SETTINGS = {"ETCD_SNAPSHOT_COUNT": "150", "ETCD_AUTH_TOKEN_TTL": "3000"}


def _base64(data):
    return base64.b64encode(data).decode()


class Truth:
    """What the requests that etcd has acknowledged mean. A key's state is its value, its revision and its lease."""

    def __init__(self):
        self.revision = 1
        self.keys = {}
        # The revision, the key, and its new state or None.
        self.events = []

    def note(self, answer, changes):
        self.revision = int(answer["header"]["revision"])
        for key, content in changes.items():
            state = content and (content[0], self.revision, content[1])
            self.events.append((self.revision, key, state))
            if state:
                self.keys[key] = state
            else:
                del self.keys[key]

    def at(self, revision):
        last = {key: state for at, key, state in self.events if at <= revision}
        return {key: state for key, state in last.items() if state}

    def revisions_of(self, key):
        return [at for at, written, _ in self.events if written == key]


class Writer:
    """Seeded requests of every kind, through one member's gateway."""

    def __init__(self, seed):
        self.truth = Truth()
        self.leases = []
        self._dice = random.Random(seed)
        self._web = None
        self._headers = {}

    def connect(self, node):
        self._web = http.client.HTTPConnection("127.0.0.1", node.client_port, timeout=30)
        self._headers = {}
        if node.login:
            self._headers = {"Authorization": self.call("auth/authenticate", name="root", password=PASSWORD)["token"]}

    def call(self, path, may_fail=False, **request):
        self._web.request("POST", f"/v3/{path}", json.dumps(request), self._headers)
        answer = self._web.getresponse()
        body = answer.read()
        assert (answer.status != 200) == may_fail, body
        return json.loads(body)

    def write(self, count):
        kinds = (self._put, self._transaction, self._delete, self._grant, self._revoke, self._put_in_vain)
        for kind in self._dice.choices(kinds, weights=(50, 30, 12, 4, 2, 2), k=count):
            kind()

    def compact(self, behind=40):
        self.call("kv/compaction", revision=self.truth.revision - behind, physical=True)

    def lengthen_the_log(self):
        not_taken = [{"request_put": {"key": _base64(b"never-written"), "value": _base64(b"x" * 1_000_000)}}]
        for _ in range(_SEGMENT_MEGABYTES + 1):
            self.call("kv/txn", failure=not_taken)

    def keys_in_etcd(self):
        found = self.call("kv/range", key=_base64(b"\0"), range_end=_base64(b"\0")).get("kvs", [])
        return {
            base64.b64decode(one["key"]): (
                base64.b64decode(one.get("value", "")),
                int(one["mod_revision"]),
                int(one.get("lease", 0)),
            )
            for one in found
        }

    def _key(self):
        return f"{self._dice.choice(_PREFIXES)}{self._dice.randrange(120):03}".encode()

    def _content(self):
        lease = self._dice.choice(self.leases) if self.leases and self._dice.random() < 0.15 else 0
        return self._dice.randbytes(self._dice.choice(_VALUE_SIZES)), lease

    def _as_put(self, key, content):
        return {"key": _base64(key), "value": _base64(content[0]), "lease": str(content[1])}

    def _put(self):
        key, content = self._key(), self._content()
        self.truth.note(self.call("kv/put", **self._as_put(key, content)), {key: content})

    def _transaction(self):
        """As kube-apiserver writes, with a revision that is sometimes out of date, and sometimes with more keys."""
        changes = {self._key(): self._content() for _ in range(self._dice.choice((1, 1, 1, 6)))}
        first = next(iter(changes))
        is_stale = self._dice.random() < 0.2
        revision = self.truth.keys.get(first, (b"", 0))[1] + is_stale
        compare = [{"key": _base64(first), "target": "MOD", "mod_revision": str(revision)}]
        puts = [{"request_put": self._as_put(key, content)} for key, content in changes.items()]
        answer = self.call("kv/txn", compare=compare, success=puts)
        assert answer.get("succeeded", False) != is_stale
        self.truth.note(answer, {} if is_stale else changes)

    def _delete(self):
        start = self._key()
        end = start[:-1] + bytes([start[-1] + self._dice.choice((1, 1, 1, 4))])
        answer = self.call("kv/deleterange", key=_base64(start), range_end=_base64(end))
        self.truth.note(answer, {key: None for key in self.truth.keys if start <= key < end})

    def _grant(self):
        self.leases.append(int(self.call("lease/grant", TTL=7 * 24 * 3600)["ID"]))

    def _revoke(self):
        if self.leases:
            lease = self.leases.pop(self._dice.randrange(len(self.leases)))
            answer = self.call("lease/revoke", ID=str(lease))
            self.truth.note(answer, {key: None for key, state in self.truth.keys.items() if state[2] == lease})

    def _put_in_vain(self):
        self.call("kv/put", may_fail=True, **self._as_put(self._key(), (b"no such lease", 1)))


@dataclass
class History:
    version: str
    # Each member's data directory as a crash has left it, and as it was at two earlier times.
    members: dict[str, Path] = field(default_factory=dict)
    earlier: dict[str, list[Path]] = field(default_factory=dict)
    # It lies on the first member's host.
    backup: Path | None = None
    truth: Truth | None = None
    leases: tuple[int, ...] = ()
    has_auth: bool = False
    # The logs reach back to the cluster's first write, or to the backup.
    log_reaches_back: bool = True


def copy_files(source, target):
    subprocess.run(["cp", "-r", "--sparse=always", source, target], check=True)
    for spare in Path(target).glob("member/wal/*.tmp"):
        spare.unlink()


def make_history(folder, version, shape, seed=1):
    """The shapes:

    - `young`: one member, whose log has every write.
    - `backed up`: one member with authentication, whose log of two segments is purged and reaches back to a backup.
    - `restored`: one member that was restored by hand, so its log lacks the earlier writes.
    - `three`: three members with purged logs. A fourth has joined and left, and the leader has changed.
    """
    history = History(version, log_reaches_back=shape in ("young", "backed up"), has_auth=shape == "backed up")
    writer = Writer(f"{seed} {version} {shape}")
    (folder / "live").mkdir()
    with Scratch(folder / "live") as scratch:
        settings = {key: value for key, value in _SETTINGS.items() if version != "3.4" or "TOKEN" not in key}
        nodes = scratch.cluster(3 if shape == "three" else 1, version, settings)
        first = nodes[0]
        writer.connect(first)
        writer.write(400)
        writer.compact()
        if shape == "restored":
            restore_by_hand(first, folder / "earlier.db")
            writer.connect(first)
        if shape in ("backed up", "three"):
            writer.lengthen_the_log()
        writer.write(200)
        if shape == "backed up":
            history.backup = folder / "etcd-1-20240301T020000.000000Z.db"
            first.ctl("snapshot", "save", str(history.backup))
            first.enable_auth(PASSWORD)
            writer.connect(first)
            writer.lengthen_the_log()
        if shape == "three":
            change_members(scratch, nodes)
        writer.write(200)
        _keep_copies(history, nodes, folder / "early")
        writer.compact()
        writer.write(330)
        _keep_copies(history, nodes, folder / "late")
        writer.write(20)
        assert writer.keys_in_etcd() == writer.truth.keys
        writer.write(5)
        # etcd commits to its database every tenth of a second. Half of the histories end before it has done so.
        if (shape in ("young", "three")) == (version == "3.4"):
            time.sleep(0.5)
        for node in nodes:
            node.kill()
        for node in nodes:
            history.members[node.name] = folder / node.name
            copy_files(node.folder / node.name, folder / node.name)
    if shape in ("backed up", "three"):
        # etcd itself would delete this file, but it keeps five.
        for segment in folder.glob("**/wal/0000000000000000-*.wal"):
            segment.unlink()
    history.truth = writer.truth
    history.leases = tuple(writer.leases)
    return history


def _keep_copies(history, nodes, folder):
    folder.mkdir()
    for node in nodes:
        with node.frozen():
            copy_files(node.folder / node.name, folder / node.name)
        history.earlier.setdefault(node.name, []).append(folder / node.name)
    await_leader(nodes)


def restore_with_etcds_tool(node, snapshot):
    tools = programs.etcd(node.version)
    tool = tools / "etcdutl" if (tools / "etcdutl").exists() else tools / "etcdctl"
    place = [f"--data-dir={node.folder / node.name}", f"--name={node.name}"]
    urls = [f"--initial-cluster={node.name}={node.peer_url}", f"--initial-advertise-peer-urls={node.peer_url}"]
    command = [tool, "snapshot", "restore", snapshot, *place, *urls]
    subprocess.run(command, env={"ETCDCTL_API": "3"}, check=True, capture_output=True)


def restore_by_hand(node, snapshot):
    node.ctl("snapshot", "save", str(snapshot))
    node.kill()
    shutil.rmtree(node.folder / node.name)
    restore_with_etcds_tool(node, snapshot)
    node.start()


def change_members(scratch, nodes):
    joiner = scratch.node(nodes[0].version)
    adding = ("member", "add", joiner.name, "--learner", f"--peer-urls={joiner.peer_url}")
    eventually(lambda: nodes[0].ctl(*adding, check=False).returncode == 0, "a learner to be added")
    (learner,) = (member for member in nodes[0].members() if member.get("isLearner"))
    nodes[0].ctl("member", "remove", f"{learner['ID']:x}")
    status = nodes[0].status()
    leader = next(node for node in nodes if node.id == f"{status['leader']:x}")
    leader.ctl("move-leader", next(node.id for node in nodes if node is not leader))
    await_leader(nodes)
