"""What the benchmarks share."""

from collections.abc import Sequence

from lab import Host, Lab, handbuilt
from lab.shell import in_parallel, run

# Runs on a host. It goes through the gateway, as a process for each value would take minutes.
_FILL = """
import base64, http.client, json, os, sys
gateway = http.client.HTTPConnection("127.0.0.1", 2379)
for number in range(int(sys.argv[1])):
    value = os.urandom(1_000_000)
    if sys.argv[2] == "True":
        names = (value[n : n + 4].hex().encode() for n in range(0, 80_000, 4))
        value = b"".join(b'{"name":"%b","phase":"Running","ready":false},' % name for name in names)
    pair = {"key": str(number).encode(), "value": value}
    gateway.request("POST", "/v3/kv/put", json.dumps({k: base64.b64encode(v).decode() for k, v in pair.items()}))
    reply = gateway.getresponse()
    assert reply.status == 200, reply.read()
    reply.read()
"""


def ready_hosts(lab: Lab, count: int, disk: bool = False) -> list[Host]:
    """Hosts with etcd in place and an open SSH connection, as every timed job and baseline starts from."""
    hosts = lab.hosts(*(f"etcd{number}" for number in range(1, count + 1)), disk=disk)
    in_parallel(handbuilt.install, hosts)
    in_parallel(lambda host: ssh(lab, host, "true"), hosts)
    return hosts


def fill(host: Host, megabytes: int, compressible: bool = False) -> None:
    """Random bytes, as encrypted Secrets are, or else text that is like JSON."""
    host.run(["python3", "-c", _FILL, str(megabytes), str(compressible)])


def ssh(lab: Lab, host: Host, command: str) -> str:
    """The connection that it leaves open is compressed, as one of Ansible's is."""
    return run("ssh", "-C", "-F", lab.ssh.config, host.address, command).stdout


def table(rows: Sequence[Sequence[object]]) -> None:
    """Print the rows, of which the first is the heading, as Markdown."""
    lines = [" | ".join(map(str, row)) for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    print("\n" + "".join(f"| {line} |\n" for line in lines), flush=True)
