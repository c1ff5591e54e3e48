"""One `status` over ten clusters of three, against ten separate runs."""

import time
from statistics import median

from lab import Lab, handbuilt
from lab.inventory import Groups
from lab.shell import in_parallel

from .common import ready_hosts, table

CLUSTERS = 10
TARGET = 0.6
WITHOUT_QUORUM = "site6"


def measure(lab: Lab, runs: int) -> bool:
    hosts = ready_hosts(lab, 3 * CLUSTERS)
    groups = {f"site{number}": hosts[3 * number : 3 * number + 3] for number in range(CLUSTERS)}
    in_parallel(handbuilt.cluster, groups.values())
    for host in groups[WITHOUT_QUORUM][1:]:
        host.run("systemctl stop etcd")
    pairs = [(_separately(lab, groups), _together(lab, groups)) for _ in range(runs)]
    separately, together = (median(seconds) for seconds in zip(*pairs, strict=True))
    ratio = together / separately
    table(
        [
            (f"status on {CLUSTERS} clusters of 3, in one run", f"In {CLUSTERS} runs", "Ratio", "Target"),
            (f"{together:.1f} s", f"{separately:.1f} s", f"{ratio:.2f}", TARGET),
        ]
    )
    return ratio <= TARGET


def _separately(lab: Lab, groups: Groups) -> float:
    started = time.monotonic()
    failed = [name for name in groups if lab.playbook("status", groups, vars={"etcd_group": name}, check=False).rc]
    assert failed == [WITHOUT_QUORUM]
    return time.monotonic() - started


def _together(lab: Lab, groups: Groups) -> float:
    run = lab.playbook("status", groups, vars={"etcd_group": list(groups)}, check=False)
    assert run.rc and f"fails for 1 of {CLUSTERS} clusters. Start with {WITHOUT_QUORUM}." in run.output, run.output
    return run.seconds
