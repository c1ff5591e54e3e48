"""Clients that watch a cluster across a restore. Each must get an error, or else see every later write."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from lab import etcd, programs, wait_until
from support.old_clusters import old_cluster, stop_watcher

PREFIX = "/watched/"
_COMPACTED = "required revision has been compacted"


def quiet_old_cluster(lab, members, spares=0, **options):
    """An old cluster without its watcher, for which etcd would wait 7 s at each stop."""
    hosts = old_cluster(lab, members, spares, **options)
    stop_watcher(hosts[0])
    return hosts


@contextmanager
def connected_watcher(host, *options, revision=None):
    """A real client on the controller, which connects again by itself. At the end, `host` serves the new cluster."""
    revision = revision or etcd.status(host).revision + 1
    with tempfile.TemporaryDirectory() as folder:
        command = [programs.etcd() / "etcdctl", f"--endpoints={'https' if host.tls else 'http'}://{host.address}:2379"]
        for name, path in zip(("cacert", "cert", "key"), host.tls or (), strict=False):
            Path(folder, name).write_text(host.read(path))
            command.append(f"--{name}={folder}/{name}")
        output = Path(folder, "output")
        with output.open("w") as file:
            watch = [*command, *options, "watch", "--prefix", PREFIX, f"--rev={revision}"]
            process = subprocess.Popen(watch, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        try:
            yield
            keys = [f"{PREFIX}later-{number}" for number in range(3)]
            for key in keys:
                host.etcdctl(*options, "put", key, "write")

            def is_told():
                said = output.read_text()
                return _COMPACTED in said or all(key in said for key in keys)

            wait_until(is_told, "the watcher to get an error, or the later writes", timeout=60)
        finally:
            process.kill()
            process.wait()
    host.etcdctl(*options, "del", "--prefix", PREFIX)


def assert_watcher_is_told(host, last_seen, *options):
    """A client that has seen the revision `last_seen` connects again, as it does after any outage."""
    with connected_watcher(host, *options, revision=last_seen + 1):
        pass
