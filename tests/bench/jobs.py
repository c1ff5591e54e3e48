"""The everyday jobs against two baselines: S, a bare shell script, and P, eleven pings on three hosts."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import Any

from lab import Host, Lab, Tls, handbuilt
from lab.shell import run

from .common import ready_hosts, table

HERE = Path(__file__).parent
TLS = Tls("/etc/etcd/pki/ca.crt", "/etc/etcd/pki/server.crt", "/etc/etcd/pki/server.key")
# Each job's limit, in units of S and of P.
TARGETS = {
    "New cluster of 3": (1, 2.5),
    "Rerun on 3": (0, 0.4),
    "status on 3": (0, 0.8),
    "1 to 3": (1, 1.0),
    "3 to 5": (1, 1.3),
}
# These are shown, and have no target.
OTHERS = {"Rerun on 3, after their reboot": 0, "1 to 3, with an API server": 1, "Rolling restart of 3": 0}
LONGEST_PAUSE = 0.25


def measure(lab: Lab, runs: int) -> bool:
    seconds: dict[str, list[float]] = defaultdict(list)
    pauses: dict[str, float] = defaultdict(float)
    tasks: dict[str, int] = {}

    def timed(
        job: str,
        playbook: str,
        hosts: Sequence[Host],
        writers: Sequence[Host] = (),
        servers: Sequence[Host] = (),
        **variables: Any,
    ) -> None:
        groups = {"etcd": hosts, "kube_apiserver": servers}
        log = lab.workspace.scratch("calls") / "log"
        counting = {"ANSIBLE_SSH_EXECUTABLE": str(HERE / "counting-ssh.sh"), "CALL_LOG": str(log)}
        with lab.witness(hosts, tls=TLS.read_from(writers[0])) if writers else nullcontext() as witness:
            seconds[job].append(lab.playbook(playbook, groups, vars=variables, env=counting).seconds)
        if witness:
            assert not witness.result.missing
            pauses[job] = max(pauses[job], witness.result.longest_pause)
        tasks[job] = max(log.read_text().split().count(host.address) for host in hosts)

    for _ in range(runs):
        for name, taken in baselines(lab).items():
            seconds[name].append(taken)

        hosts = ready_hosts(lab, 5)
        timed("New cluster of 3", "cluster", hosts[:3], etcd_bootstrap_size=3)
        timed("Rerun on 3", "cluster", hosts[:3])
        timed("status on 3", "status", hosts[:3])
        for host in hosts[:3]:
            host.run("rm -r /run/quorate-etcd-code")
        timed("Rerun on 3, after their reboot", "cluster", hosts[:3])
        timed("3 to 5", "cluster", hosts, hosts[:3])

        hosts = ready_hosts(lab, 3)
        lab.playbook("cluster", {"etcd": hosts[:1]}, vars={"etcd_bootstrap_size": 1})
        timed("1 to 3", "cluster", hosts, hosts[:1])
        timed("Rolling restart of 3", "restart", hosts, hosts)

        hosts = ready_hosts(lab, 3)
        lab.playbook("cluster", {"etcd": hosts[:1]}, vars={"etcd_bootstrap_size": 1})
        lab.kube.unit(hosts[0], [f"https://{hosts[0].address}:2379"], TLS)
        timed("1 to 3, with an API server", "cluster", hosts, hosts[:1], hosts[:1])

    script, pings = median(seconds["S"]), median(seconds["P"])
    rows: list[Sequence[object]] = [
        ("Job", "Seconds", "Measured", "Target", "Longest pause", "Remote tasks per host", "Holds")
    ]
    held = []
    for job, (scripts, limit) in {**TARGETS, **{job: (scripts, 0) for job, scripts in OTHERS.items()}}.items():
        share = (median(seconds[job]) - scripts * script) / pings
        held.append(not limit or (share <= limit and pauses.get(job, 0) < LONGEST_PAUSE))
        plus, pause = "S + " * scripts, f"{pauses[job]:.2f} s" if job in pauses else "-"
        measured = (f"{median(seconds[job]):.1f}", f"{plus}{share:.2f} P", f"{plus}{limit:.1f} P" if limit else "-")
        rows.append((job, *measured, pause, tasks[job], ("yes" if held[-1] else "NO") if limit else "-"))
    print(f"\nS = {script:.1f} s, P = {pings:.1f} s, medians of {runs} runs")
    table(rows)
    return all(held)


def baselines(lab: Lab) -> dict[str, float]:
    hosts = ready_hosts(lab, 3)
    return {"P": lab.playbook(HERE / "ping.yml").seconds, "S": _script(lab, hosts)}


def _script(lab: Lab, hosts: Sequence[Host]) -> float:
    for size, host in enumerate(hosts, 1):
        handbuilt.lay_out(host, members=hosts[:size], state="existing" if size > 1 else "new")
    handbuilt.start(hosts[0])
    started = time.monotonic()
    run(HERE / "grow.sh", lab.ssh.config, *(host.address for host in hosts))
    return time.monotonic() - started
