"""Time and memory of join, backup and restore with a database of 100 MB and of 1 GB. One run each."""

import os
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab import Host, Lab, etcd, store

from .common import fill, ready_hosts, table

SIZES = (100, 1000)
MEMORY_LIMIT = 100


def measure(lab: Lab, runs: int) -> bool:
    results = {size: _at_size(lab, size) for size in SIZES}
    small, large = (results[size] for size in SIZES)
    rows: list[Sequence[object]] = [
        ("Job", "100 MB", "1 GB", "Ratio", "Peak memory of a module", "Of a controller process")
    ]
    for job in small:
        (less, *_), (more, module, controller) = small[job], large[job]
        rows.append(
            (job, f"{less:.1f} s", f"{more:.1f} s", f"{more / less:.1f}", f"{module:.0f} MB", f"{controller:.0f} MB")
        )
    table(rows)
    growth = SIZES[1] / SIZES[0]
    return all(large[job][0] <= growth * small[job][0] and 0 < large[job][1] < MEMORY_LIMIT for job in small)


def _at_size(lab: Lab, megabytes: int) -> dict[str, tuple[float, float, float]]:
    hosts = ready_hosts(lab, 2, disk=True)
    lab.playbook("cluster", {"etcd": hosts[:1]}, vars={"etcd_bootstrap_size": 1, "etcd_tls": "disabled"})
    fill(hosts[0], megabytes)
    bucket = store.minio(*lab.add("store", disk=True))
    store.offer_restic(hosts)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        results = {
            "join": _watched(lab, "cluster", hosts),
            "status, with the hashes": _watched(lab, "status", hosts),
            "status, with the hashes again": _watched(lab, "status", hosts),
            "status, without them": _watched(lab, "status", hosts, etcd_verify_data=False),
            "backup, fetched": _watched(lab, "backup", hosts, etcd_backup_fetch=folder),
        }
        results["backup, off-site"] = _watched(lab, "backup", hosts, **bucket.variables)
        results["verify_backup, from there"] = _watched(
            lab, "verify_backup", hosts, **bucket.variables, etcd_restore_backup="latest"
        )
        snapshot, cluster_id = str(next(Path(folder).iterdir())), etcd.status(hosts[0]).cluster_id
        results["restore"] = _watched(
            lab, "restore", hosts, etcd_restore_from=snapshot, etcd_restore_confirm=cluster_id
        )
    assert etcd.status(hosts[1]).db_size > megabytes * 1_000_000
    return results


def _watched(lab: Lab, playbook: str, hosts: Sequence[Host], **variables: Any) -> tuple[float, float, float]:
    """The run's seconds, and the peak resident megabytes of a Python process on a host and of one on the controller."""
    peaks, done, own = {True: 0.0, False: 0.0}, threading.Event(), os.readlink("/proc/self/ns/pid")

    def watch() -> None:
        while not done.wait(0.1):
            for process in Path("/proc").glob("[0-9]*"):
                try:
                    on_host = os.readlink(process / "ns/pid") != own
                    name = (process / "comm").read_text()
                    if name.startswith("python" if on_host else "ansible-playboo"):
                        peak = (process / "status").read_text().partition("VmHWM:")[2].split()[0]
                        peaks[on_host] = max(peaks[on_host], int(peak) * 1024 / 1e6)
                except (OSError, IndexError):
                    continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = lab.playbook(playbook, {"etcd": hosts}, vars=variables).seconds
    finally:
        done.set()
        watcher.join()
    return seconds, peaks[True], peaks[False]
