"""How the time of a healthy rerun grows with members, and with clusters in one inventory."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from lab import Lab

from .common import ready_hosts, table

CLUSTERS = 10


def measure(lab: Lab, runs: int) -> bool:
    hosts, times = ready_hosts(lab, 9), {}
    for size in (3, 5, 9):
        groups = {"etcd": hosts[:size]}
        lab.playbook("cluster", groups, vars={"etcd_bootstrap_size": 3})
        times[f"One cluster of {size}"] = size, median(lab.playbook("cluster", groups).seconds for _ in range(runs))

    hosts = ready_hosts(lab, 3 * CLUSTERS)
    groups = {f"site{number}": hosts[3 * number : 3 * number + 3] for number in range(CLUSTERS)}
    role = {"role": "quorate.etcd.etcd", "etcd_bootstrap_size": 3}
    plays = [{"hosts": name, "gather_facts": False, "roles": [{**role, "etcd_group": name}]} for name in groups]
    with tempfile.TemporaryDirectory() as folder:
        playbook = Path(folder, "sites.yml")
        playbook.write_text(json.dumps(plays))
        lab.playbook(playbook, groups)
        reruns = [lab.playbook(playbook, groups) for _ in range(runs)]
    assert not any(rerun.changed for rerun in reruns)
    times[f"{CLUSTERS} clusters of 3"] = len(hosts), median(rerun.seconds for rerun in reruns)

    least, base = times["One cluster of 3"]
    rows: list[Sequence[object]] = [("Rerun", "Seconds", "Hosts, against 3", "Time, against 3")]
    rows += [(name, f"{took:.1f}", f"{size / least:.2f}", f"{took / base:.2f}") for name, (size, took) in times.items()]
    table(rows)
    return all(took / base <= size / least for size, took in times.values())
