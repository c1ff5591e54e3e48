"""A client of etcd's JSON gateway, for writing more than one etcdctl for each key could in the time."""

import base64
import http.client
import json
import ssl

from lab import LabError

# etcd's default for --max-txn-ops.
_PUTS_IN_A_TRANSACTION = 128


def encoded(text):
    return base64.b64encode(text.encode()).decode()


class Gateway:
    """One connection from the controller to a host's client port, with the files in `host.tls`."""

    def __init__(self, host):
        self._host = host
        self._prefix = "/v3beta" if host.etcd == "3.3" else "/v3"
        if host.tls:
            ca, certificate, key = map(host.outside, host.tls)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_verify_locations(ca)
            context.load_cert_chain(certificate, key)
            self._connection = http.client.HTTPSConnection(host.address, 2379, timeout=60, context=context)
        else:
            self._connection = http.client.HTTPConnection(host.address, 2379, timeout=60)

    def close(self):
        self._connection.close()

    def call(self, path, **request):
        self._connection.request("POST", f"{self._prefix}/{path}", json.dumps(request).encode())
        answer = self._connection.getresponse()
        body = answer.read()
        if answer.status != 200:
            raise LabError(f"{self._host.name} answered {path} with {answer.status}: {body[:300]!r}")
        return json.loads(body)

    def put(self, values, lease=0):
        """Write a dictionary of keys, and return the revision."""
        puts = [
            {"request_put": {"key": encoded(key), "value": encoded(value), "lease": str(lease)}}
            for key, value in values.items()
        ]
        for start in range(0, len(puts), _PUTS_IN_A_TRANSACTION):
            answer = self.call("kv/txn", success=puts[start : start + _PUTS_IN_A_TRANSACTION])
        return int(answer["header"]["revision"])

    def lengthen_the_log(self, megabytes):
        """A transaction goes into the log whole, also the branch that is not taken. The database does not grow."""
        not_taken = [{"request_put": {"key": encoded("never-written"), "value": encoded("x" * 1_000_000)}}]
        for _ in range(megabytes):
            self.call("kv/txn", failure=not_taken)
