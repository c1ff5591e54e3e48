"""Time and memory of join, backup and restore with a database of 100 MB and of 1 GB. One run each."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab import Lab, etcd, store

from .common import fill, ready_hosts, table
from .memory import MEMORY_LIMIT, watched

SIZES = (100, 1000)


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
            "join": watched(lab, "cluster", hosts),
            "status, with the hashes": watched(lab, "status", hosts),
            "status, with the hashes again": watched(lab, "status", hosts),
            "status, without them": watched(lab, "status", hosts, etcd_verify_data=False),
            "backup, fetched": watched(lab, "backup", hosts, etcd_backup_fetch=folder),
        }
        results["backup, off-site"] = watched(lab, "backup", hosts, **bucket.variables)
        results["verify_backup, from there"] = watched(
            lab, "verify_backup", hosts, **bucket.variables, etcd_restore_backup="latest"
        )
        snapshot, cluster_id = str(next(Path(folder).iterdir())), etcd.status(hosts[0]).cluster_id
        results["restore"] = watched(lab, "restore", hosts, etcd_restore_from=snapshot, etcd_restore_confirm=cluster_id)
    assert etcd.status(hosts[1]).db_size > megabytes * 1_000_000
    return results
