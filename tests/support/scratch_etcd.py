"""Real etcd processes on loopback, with their data in a scratch folder."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from lab import programs

_TAKEN: set[int] = set()


def free_port() -> int:
    """A port below the ephemeral range, where no outgoing connection can take it before etcd does."""
    while True:
        port = random.SystemRandom().randrange(12000, 32000)
        with socket.socket() as trial, contextlib.suppress(OSError):
            trial.bind(("127.0.0.1", port))
            if port not in _TAKEN:
                _TAKEN.add(port)
                return port


def eventually(probe, what: str, seconds: float = 30):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.03)
    return result


@dataclass
class Node:
    name: str
    version: str
    folder: Path
    scheme: str = "http"
    settings: dict[str, str] = field(default_factory=dict)
    client_port: int = field(default_factory=free_port)
    peer_port: int = field(default_factory=free_port)
    # What etcdctl needs to be let in.
    login: list[str] = field(default_factory=list)
    process: subprocess.Popen | None = None

    @property
    def url(self) -> str:
        return f"{self.scheme}://127.0.0.1:{self.client_port}"

    @property
    def peer_url(self) -> str:
        return f"http://127.0.0.1:{self.peer_port}"

    @property
    def id(self) -> str:
        return format(self.status()["header"]["member_id"], "x")

    def start(self, settings: dict[str, str] | None = None, *, wait: bool = True) -> Node:
        self.settings |= settings or {}
        environment = {
            "ETCD_NAME": self.name,
            "ETCD_DATA_DIR": str(self.folder / self.name),
            "ETCD_LISTEN_CLIENT_URLS": self.url,
            "ETCD_ADVERTISE_CLIENT_URLS": self.url,
            "ETCD_LISTEN_PEER_URLS": self.peer_url,
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": self.peer_url,
            "ETCD_INITIAL_CLUSTER": f"{self.name}={self.peer_url}",
            "ETCD_HEARTBEAT_INTERVAL": "30",
            "ETCD_ELECTION_TIMEOUT": "500",
            **self.settings,
        }
        # It must not outlive a test run that is killed.
        command = ["setpriv", "--pdeathsig=KILL", programs.etcd(self.version) / "etcd"]
        with (self.folder / f"{self.name}.log").open("ab") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        return self.wait() if wait else self

    def wait(self) -> Node:
        eventually(self._serves, f"{self.name} to serve")
        return self

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextlib.contextmanager
    def frozen(self):
        """The process accepts connections and answers nothing."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def log(self) -> str:
        return (self.folder / f"{self.name}.log").read_text(errors="replace")

    def ctl(self, *arguments: str, input: bytes = b"", check: bool = True) -> subprocess.CompletedProcess:
        """etcdctl, for setting the scene and for checking results independently of the code under test."""
        command = [programs.etcd(self.version) / "etcdctl", f"--endpoints={self.url}", *self.login, *arguments]
        done = subprocess.run(command, env={"ETCDCTL_API": "3"}, input=input, capture_output=True, timeout=60)
        assert not (check and done.returncode), done.stderr.decode()
        return done

    def status(self) -> dict:
        return json.loads(self.ctl("endpoint", "status", "-w", "json").stdout)[0]["Status"]

    def members(self) -> list[dict]:
        return json.loads(self.ctl("member", "list", "-w", "json").stdout)["members"]

    def put(self, key: str, value: bytes) -> bool:
        """A quick write over plain HTTP. False if etcd refuses it."""
        body = json.dumps({"key": base64.b64encode(key.encode()).decode(), "value": base64.b64encode(value).decode()})
        return self.http("POST", f"/{'v3beta' if self.version == '3.3' else 'v3'}/kv/put", body) == 200

    def fill(self, megabytes: int, key: str = "bulk") -> None:
        """Overwrite one key, so that all but the last value is history."""
        for _ in range(megabytes * 4):
            assert self.put(key, os.urandom(2**18))

    def http(self, method: str, path: str, body: str | None = None) -> int:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.client_port, timeout=10)) as web:
            web.request(method, path, body, {"Content-Type": "application/x-www-form-urlencoded"})
            response = web.getresponse()
            response.read()
            return response.status

    def enable_auth(self, password: str) -> None:
        self.ctl("user", "add", f"root:{password}")
        self.ctl("auth", "enable")
        self.login = [*self.login, f"--user=root:{password}"]

    def _serves(self) -> bool:
        assert self.process.poll() is None, self.log()[-3000:]
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.client_port), 1):
            return "serving" in self.log().rpartition("etcd Version")[2] and self._answers()
        return False

    def _answers(self) -> bool:
        done = self.ctl("--command-timeout=1s", "--dial-timeout=1s", "endpoint", "status", check=False)
        return done.returncode == 0 or b"user name is empty" in done.stderr


class Scratch:
    """Makes nodes, and kills them all at the end of a `with` block."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.nodes: list[Node] = []

    def __enter__(self) -> Scratch:
        return self

    def __exit__(self, *details) -> None:
        for node in self.nodes:
            node.kill()
        subprocess.run(["rm", "-rf", *(self.folder / node.name for node in self.nodes)], check=True)

    def node(self, version: str = "3.5", **fields) -> Node:
        """A node that has not been started."""
        self.nodes.append(Node(f"node{len(self.nodes) + 1}", version, self.folder, **fields))
        return self.nodes[-1]

    def cluster(self, size: int, version: str = "3.5", settings: dict[str, str] | None = None) -> list[Node]:
        nodes = [self.node(version) for _ in range(size)]
        initial = {"ETCD_INITIAL_CLUSTER": ",".join(f"{node.name}={node.peer_url}" for node in nodes)}
        for node in nodes:
            node.start(initial | (settings or {}), wait=False)
        return [node.wait() for node in nodes]


def connection_to(*nodes: Node, **options) -> Connection:
    options.setdefault("tools", str(programs.etcd(nodes[0].version)))
    return Connection(endpoints=tuple(node.url for node in nodes), **options)


def leader_of(nodes: list[Node]) -> Node:
    return next(node for node in nodes if (status := node.status())["leader"] == status["header"]["member_id"])


def await_leader(nodes: list[Node]) -> None:
    """After a kill that may have hit the leader. Until the election has ended, the others are not healthy either."""
    for node in nodes:
        eventually(lambda node=node: node.ctl("get", "key", check=False).returncode == 0, f"a leader for {node.name}")


def tls_node(scratch, version, authority, usages="serverAuth,clientAuth", user="root"):
    """A node that demands client certificates, and the options that get a client in."""
    cert, key = authority.issue("server", usages)
    client_cert, client_key = authority.issue(user, "clientAuth")
    login = [f"--cacert={authority.cert}", f"--cert={client_cert}", f"--key={client_key}"]
    node = scratch.node(version, scheme="https", login=login).start(
        {
            "ETCD_CERT_FILE": cert,
            "ETCD_KEY_FILE": key,
            "ETCD_TRUSTED_CA_FILE": authority.cert,
            "ETCD_CLIENT_CERT_AUTH": "true",
        }
    )
    node.ctl("put", "key", "value")
    return node, {"ca_cert": authority.cert, "client_cert": client_cert, "client_key": client_key}
