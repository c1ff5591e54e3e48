"""A fetched backup against `etcdctl snapshot save` and scp, and a small restore against S and P."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from lab import Host, Lab, etcd
from lab.shell import run

from .common import fill, ready_hosts, ssh, table
from .jobs import TLS, baselines

MEGABYTES = 300
FETCH_LIMIT = 1.5
RESTORE_LIMIT = 2


def measure(lab: Lab, runs: int) -> bool:
    return all([_fetch(lab, runs), _restore(lab, runs)])


def _fetch(lab: Lab, runs: int) -> bool:
    """The target is for the time that the data adds. The whole run also has Ansible's start and two observations."""
    headings = ("Backup", "Of an empty database", "etcdctl and scp", "Ratio", "Without the empty one", "Target")
    rows: list[Sequence[object]] = [(f"{MEGABYTES} MB on three members, fetched", *headings)]
    ratios = []
    for case, compressible in {"Data that compresses": True, "Data that does not": False}.items():
        hosts = ready_hosts(lab, 3, disk=True)
        lab.playbook("cluster", vars={"etcd_bootstrap_size": 3, "etcd_tls": "disabled"})
        empty = median(_fetched(lab) for _ in range(runs))
        fill(hosts[0], MEGABYTES, compressible)
        pairs = [(_by_hand(lab, hosts[0]), _fetched(lab)) for _ in range(runs)]
        by_hand, full = (median(seconds) for seconds in zip(*pairs, strict=True))
        ratios.append((full - empty) / by_hand)
        times = (f"{seconds:.1f} s" for seconds in (full, empty, by_hand))
        rows.append((case, *times, f"{full / by_hand:.2f}", f"{ratios[-1]:.2f}", FETCH_LIMIT))
    table(rows)
    return max(ratios) <= FETCH_LIMIT


def _fetched(lab: Lab) -> float:
    run("sync")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        return lab.playbook("backup", vars={"etcd_backup_fetch": folder}).seconds


def _by_hand(lab: Lab, host: Host) -> float:
    run("sync")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        started = time.monotonic()
        ssh(lab, host, "etcdctl snapshot save snapshot.db")
        run("scp", "-F", lab.ssh.config, "-o", "ControlPath=none", f"{host.address}:snapshot.db", folder)
        seconds = time.monotonic() - started
    ssh(lab, host, "rm snapshot.db")
    return seconds


def _restore(lab: Lab, runs: int) -> bool:
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(runs):
        for name, taken in baselines(lab).items():
            seconds[name].append(taken)
        hosts, folder = ready_hosts(lab, 3), lab.workspace.scratch("snapshots")
        lab.playbook("cluster", vars={"etcd_bootstrap_size": 3})
        lab.playbook("backup", vars={"etcd_backup_fetch": str(folder)})
        variables = {"etcd_restore_from": str(next(folder.iterdir()))}
        variables["etcd_restore_confirm"] = etcd.status(hosts[0], tls=TLS).cluster_id
        seconds["onto the cluster's own three hosts"].append(lab.playbook("restore", vars=variables).seconds)
        ready_hosts(lab, 3)
        variables["etcd_restore_confirm"] = "empty"
        seconds["onto three new hosts"].append(lab.playbook("restore", vars=variables).seconds)
        shutil.rmtree(folder)
    script, pings = median(seconds.pop("S")), median(seconds.pop("P"))
    shares = {case: (median(taken) - script) / pings for case, taken in seconds.items()}
    print(f"\nS = {script:.1f} s, P = {pings:.1f} s, medians of {runs} runs")
    rows = [
        (case, f"{median(seconds[case]):.1f}", f"S + {share:.2f} P", f"S + {RESTORE_LIMIT} P")
        for case, share in shares.items()
    ]
    table([("Restore of a small database", "Seconds", "Measured", "Target"), *rows])
    return max(shares.values()) <= RESTORE_LIMIT
