"""Time and memory of `inspect` on 1 GB with a million keys, beside a `backup` of the same cluster."""

from collections.abc import Sequence
from statistics import median

from lab import Host, Lab, etcd

from .common import ready_hosts, table
from .memory import watched

KEYS = 1_000_000
MOST_TIMES_A_BACKUP = 2
MEMORY_LIMIT = 150

# Runs on a host. The keys are laid out as Kubernetes' are, in 20 resources and 500 namespaces.
_FILL = """
import base64, http.client, json, os, sys
count, value_size = map(int, sys.argv[1:])
gateway = http.client.HTTPConnection("127.0.0.1", 2379)
for first in range(0, count, 125):
    keys = (f"/registry/kind{n % 20}/namespace{n // 20 % 500}/object-{n}".encode() for n in range(first, first + 125))
    pairs = ((base64.b64encode(key).decode(), base64.b64encode(os.urandom(value_size)).decode()) for key in keys)
    puts = [{"request_put": {"key": key, "value": value}} for key, value in pairs]
    gateway.request("POST", "/v3/kv/txn", json.dumps({"success": puts}))
    reply = gateway.getresponse()
    assert reply.status == 200, reply.read()
    reply.read()
"""


def measure(lab: Lab, runs: int) -> bool:
    """One member, as a backup of three would take longer for comparing their data, and flatter the ratio."""
    rows: list[Sequence[object]] = [("A million keys", "Size", "backup", "inspect", "Ratio", "Peak memory of a module")]
    holds = []
    for case, value_sizes in {"Each written once": (790,), "Each written twice": (350, 350)}.items():
        host = _filled(lab, value_sizes)
        backups = []
        inspections = []
        for _ in range(runs):
            backups.append(watched(lab, "backup", [host])[0])
            host.run("rm -r /var/backups/etcd")
            inspections.append(watched(lab, "inspect", [host]))
        backup = median(backups)
        inspection = median(seconds for seconds, _, _ in inspections)
        memory = max(module for _, module, _ in inspections)
        size = f"{etcd.status(host).db_size / 1e9:.2f} GB"
        rows.append(
            (case, size, f"{backup:.1f} s", f"{inspection:.1f} s", f"{inspection / backup:.2f}", f"{memory:.0f} MB")
        )
        holds.append(inspection <= MOST_TIMES_A_BACKUP * backup and 0 < memory < MEMORY_LIMIT)
    table(rows)
    return all(holds)


def _filled(lab: Lab, value_sizes: Sequence[int]) -> Host:
    (host,) = ready_hosts(lab, 1, disk=True)
    lab.playbook("cluster", vars={"etcd_bootstrap_size": 1, "etcd_tls": "disabled"})
    for value_size in value_sizes:
        host.run(["python3", "-c", _FILL, str(KEYS), str(value_size)])
    return host
