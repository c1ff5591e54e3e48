"""The witness's own process: it writes until told to stop, then checks what was acknowledged.

Orders arrive on standard input and answers leave on standard output, one JSON object a line.
"""

from __future__ import annotations

import itertools
import json
import os
import sys
import threading
import time
import uuid
from typing import Any

# etcd3 was generated with a protobuf too old for the compiled implementation.
os.environ["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"

import etcd3
import grpc

WRITE_INTERVAL = 0.1
# A write in flight during an election can hang for 7 s, which is no measure of the cluster.
REQUEST_TIMEOUT = 0.4
RECONNECT_INTERVAL = 0.1
VERIFY_TIMEOUT = 20
# ValueError is grpc's word for a channel that another thread has just closed.
_FAILURES = (grpc.RpcError, etcd3.exceptions.Etcd3Exception, ValueError)
_CHANNEL = {
    "grpc.enable_http_proxy": 0,
    "grpc.max_receive_message_length": -1,
    "grpc.use_local_subchannel_pool": 1,
}


class Endpoint:
    """Holds a client only while this endpoint is known to serve the witness's cluster."""

    def __init__(self, target: str, writer: Writer) -> None:
        self.target = target
        self.client: Any = None
        self.last_error = "no answer yet"
        self.needs_check = threading.Event()
        self._writer = writer

    def read(self, prefix: str, timeout: float) -> tuple[Any, Any]:
        """A new client and its answer to a read, which learners and members without quorum do not give."""
        host, _, port = self.target.rpartition(":")
        client = None
        try:
            client = etcd3.client(
                host, port, timeout=timeout, grpc_options=_CHANNEL.items(), **self._writer.credentials
            )
            # grpc refuses these without TLS, and the library sends the same token as metadata anyway.
            client.call_credentials = None
            return client, client.get_prefix_response(prefix)
        except _FAILURES as error:
            self.last_error = repr(error.__context__ or error)
            if client:
                client.close()
            return None, None

    def keep_connected(self) -> None:
        while self.needs_check.wait():
            self.needs_check.clear()
            client, answer = self.read(self._writer.prefix + "none", REQUEST_TIMEOUT)
            # Reading first keeps the witness from putting keys into a cluster that a joiner happens to run.
            if client and not self._writer.is_ours(answer, self):
                client.close()
                client = None
            previous, self.client = self.client, client
            if previous:
                previous.close()
            if not client:
                self.needs_check.set()
                time.sleep(RECONNECT_INTERVAL)


class Writer:
    def __init__(self, targets: list[str], credentials: dict[str, str]) -> None:
        self.credentials = credentials
        self.prefix = f"/witness/{uuid.uuid4().hex[:8]}/"
        self.endpoints = [Endpoint(target, self) for target in targets]
        self.stopping = threading.Event()
        self._cluster_id = 0
        self._foreign: set[str] = set()
        self._acknowledged: list[str] = []
        self._times: list[float] = []

    def is_ours(self, answer: Any, endpoint: Endpoint) -> bool:
        if answer.header.cluster_id != self._cluster_id:
            self._foreign.add(endpoint.target)
        return bool(answer.header.cluster_id == self._cluster_id)

    def connect(self) -> None:
        self._cluster_id = self._read_any(self.prefix).header.cluster_id
        for endpoint in self.endpoints:
            threading.Thread(target=endpoint.keep_connected, daemon=True).start()
        self.use(self.credentials)

    def use(self, credentials: dict[str, str]) -> None:
        self.credentials = credentials
        for endpoint in self.endpoints:
            endpoint.needs_check.set()

    def write(self) -> None:
        """Take the serving endpoints in turn, as etcd's own client does."""
        for number in itertools.count():
            serving = [endpoint for endpoint in self.endpoints if endpoint.client]
            failed = serving and not self._put(serving[number % len(serving)], f"{self.prefix}{number:08}")
            if self.stopping.wait(0 if failed else WRITE_INTERVAL):
                break
        # A cluster that never comes back has paused until now.
        self._times.append(time.monotonic())

    def result(self) -> dict[str, Any]:
        stored = {pair.key.decode() for pair in self._read_any(self.prefix).kvs if pair.value == pair.key}
        return {
            "acknowledged": len(self._acknowledged),
            "missing": [key for key in self._acknowledged if key not in stored],
            "longest_pause": max(later - earlier for earlier, later in itertools.pairwise(self._times)),
            "foreign": sorted(self._foreign),
        }

    def _put(self, endpoint: Endpoint, key: str) -> bool:
        client = endpoint.client
        try:
            answer = client.put(key, key) if client else None
        except _FAILURES:
            answer = None
        if answer is not None:
            # Also when another cluster took it: to the client, that is a write acknowledged and lost.
            self._acknowledged.append(key)
        if answer is None or not self.is_ours(answer, endpoint):
            if client and endpoint.client is client:
                endpoint.client = None
                client.close()
                endpoint.needs_check.set()
            return False
        self._times.append(time.monotonic())
        if len(self._times) == 1:
            _say({"writing": True})
        return True

    def _read_any(self, prefix: str) -> Any:
        """Read from the witness's cluster or, if that has gone for good, from the one that took its place."""
        deadline = time.monotonic() + VERIFY_TIMEOUT
        while time.monotonic() < deadline:
            answers = []
            for endpoint in sorted(self.endpoints, key=lambda endpoint: endpoint.client is None):
                client, answer = endpoint.read(prefix, timeout=3)
                if client:
                    client.close()
                    if self._cluster_id in (0, answer.header.cluster_id):
                        return answer
                    answers.append(answer)
            if len(answers) == len(self.endpoints):
                break
            time.sleep(RECONNECT_INTERVAL)
        if not answers:
            sys.exit("No endpoint answers:\n" + "\n".join(f"{e.target}: {e.last_error}" for e in self.endpoints))
        return answers[0]


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def main() -> None:
    writer = Writer(sys.argv[1:], json.loads(sys.stdin.readline()))
    writer.connect()
    thread = threading.Thread(target=writer.write, daemon=True)
    thread.start()
    for line in sys.stdin:
        writer.use(json.loads(line))
    if not thread.is_alive():
        sys.exit("The writing thread died.")
    writer.stopping.set()
    thread.join()
    _say(writer.result())
    # grpc can abort if the interpreter shuts down under threads that are still connecting.
    os._exit(0)


if __name__ == "__main__":
    main()
