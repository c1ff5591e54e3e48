"""Time and memory of salvaging 1 GB, beside a restore of the same data in the same run. One run each."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from lab import Host, Lab, etcd

from .common import fill, ready_hosts, table
from .memory import MEMORY_LIMIT, watched

MEGABYTES = 1000
MOST_TIMES_A_RESTORE = 3
_PAGE = 4096


def measure(lab: Lab, runs: int) -> bool:
    """One member, as the joins that follow would take the same time in both, and hide the difference."""
    (host,) = hosts = ready_hosts(lab, 1, disk=True)
    lab.playbook("cluster", {"etcd": hosts}, vars={"etcd_bootstrap_size": 1, "etcd_tls": "disabled"})
    fill(host, MEGABYTES)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        lab.playbook("backup", {"etcd": hosts}, vars={"etcd_backup_fetch": folder})
        host.run("rm -r /var/backups/etcd")
        from_the_log = _salvage(lab, host, pages=(0, 1))
        assert etcd.status(host).db_size > MEGABYTES * 1_000_000
        snapshot = str(next(Path(folder).iterdir()))
        cluster_id = etcd.status(host).cluster_id
        restore = watched(lab, "restore", hosts, etcd_restore_from=snapshot, etcd_restore_confirm=cluster_id)
    # The restored cluster's log has none of the writes.
    from_the_database = _salvage(lab, host, pages=(MEGABYTES * 1_000_000 // _PAGE // 2,))
    assert etcd.status(host).db_size > 0.99 * MEGABYTES * 1_000_000
    results = {
        "restore": restore,
        "salvage, from a log that has every write": from_the_log,
        "salvage, from a database with a lost page": from_the_database,
    }
    rows: list[Sequence[object]] = [("Job", "1 GB", "Ratio to the restore", "Peak memory of a module")]
    for job, (seconds, module, _) in results.items():
        rows.append((job, f"{seconds:.1f} s", f"{seconds / restore[0]:.1f}", f"{module:.0f} MB"))
    table(rows)
    limit = MOST_TIMES_A_RESTORE * restore[0]
    return all(seconds <= limit and 0 < module < MEMORY_LIMIT for seconds, module, _ in results.values())


def _salvage(lab: Lab, host: Host, pages: Sequence[int]) -> tuple[float, float, float]:
    cluster_id = etcd.status(host).cluster_id
    host.run("systemctl stop etcd && rm -rf /var/lib/etcd.aside-* /var/lib/etcd/*aside-*")
    database = host.run("find /var/lib/etcd -path '*/member/snap/db'").stdout.strip()
    with host.outside(database).open("r+b") as file:
        for page in pages:
            os.pwrite(file.fileno(), bytes(_PAGE), page * _PAGE)
    consent = {"etcd_restore_confirm": cluster_id, "etcd_restore_allow_loss": True}
    return watched(lab, "restore", [host], etcd_restore_survivor="auto", **consent)
