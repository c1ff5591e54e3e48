"""A rerun and a growth from another site, as AWX often is: a round trip of 50 ms to each host, and no pipelining."""

from collections import defaultdict
from statistics import median

from lab import Lab, slow_link

from .common import ready_hosts, table
from .jobs import HERE

MILLISECONDS = 50
NO_PIPELINING = {"ansible_pipelining": False, "ansible_ssh_pipelining": False}


def measure(lab: Lab, runs: int) -> bool:
    """These have no target."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(runs):
        hosts = ready_hosts(lab, 3)
        lab.playbook("cluster", {"etcd": hosts[:1]}, vars={"etcd_bootstrap_size": 1})
        with slow_link.delayed(hosts, MILLISECONDS, to_controller=True):
            seconds["P"].append(lab.playbook(HERE / "ping.yml", vars=NO_PIPELINING).seconds)
            seconds["1 to 3"].append(lab.playbook("cluster", vars=NO_PIPELINING).seconds)
            seconds["Rerun on 3"].append(lab.playbook("cluster", vars=NO_PIPELINING).seconds)
    pings = median(seconds["P"])
    rows = [(job, f"{median(taken):.1f}", f"{median(taken) / pings:.2f} P") for job, taken in seconds.items()]
    table([(f"With {MILLISECONDS} ms and no pipelining", "Seconds", "Measured"), *rows])
    return True
