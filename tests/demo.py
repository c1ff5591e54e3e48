"""`make demo`: grow a cluster from one member to three under a real kube-apiserver and a client that keeps writing."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from typing import Any

from lab import Host, Lab, LabError
from lab.playbook import PLAIN_CALLBACK
from lab.witness import Result

_OBJECT = "made-before-growth"


def say(text: str) -> None:
    print(f"\n==> {text}", flush=True)


def run_cluster(lab: Lab, groups: dict[str, list[Host]], **variables: Any) -> None:
    print("$ ansible-playbook quorate.etcd.cluster", *(f"-e {key}={value}" for key, value in variables.items()))
    running = lab.start_playbook("cluster", groups, vars=variables, env={"ANSIBLE_STDOUT_CALLBACK": PLAIN_CALLBACK})
    try:
        running.follow()
    finally:
        code = running.kill().rc
    if code:
        raise LabError(f"The playbook exited with {code}.")


def faults(result: Result, found: dict[str, str] | None) -> Iterator[str]:
    if result.missing:
        yield f"etcd lacks {len(result.missing)} of the writes that it acknowledged, such as {result.missing[0]}."
    if found != {"name": _OBJECT}:
        yield f"kube-apiserver no longer serves the ConfigMap {_OBJECT}."


def show(lab: Lab) -> list[str]:
    """Give the demonstration, and return what went wrong in it."""
    say("Booting three empty Debian hosts")
    hosts = lab.hosts("etcd1", "etcd2", "etcd3")
    first = hosts[:1]

    say("Creating a cluster of one member")
    run_cluster(lab, {"etcd": first}, etcd_bootstrap_size=1, etcd_tls="disabled")

    say("Starting kube-apiserver on it, and creating a ConfigMap")
    server = lab.kube.unit(hosts[0], [f"http://{hosts[0].address}:2379"])
    server.create_configmap(_OBJECT)

    say("Adding two hosts to the inventory, while a witness writes a key every 100 ms")
    with lab.witness(hosts) as witness:
        run_cluster(lab, {"etcd": hosts, "kube_apiserver": first})

    say("The members, as etcdctl sees them")
    print(hosts[0].etcdctl("member", "list", "--write-out=table").stdout, end="")

    say("The result")
    result = witness.result
    found = server.get_configmap(_OBJECT)
    print(f"kube-apiserver uses:  {', '.join(server.etcd_servers())}")
    print(f"Its ConfigMap:        {'still served' if found else 'GONE'}")
    print(f"Writes acknowledged:  {result.acknowledged}")
    print(f"Writes missing:       {len(result.missing)}")
    print(f"Longest pause:        {result.longest_pause:.2f} s")
    return list(faults(result, found))


def _ignore_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)


def _interrupt(*_: object) -> None:
    """Only the first signal counts: make and sudo pass Ctrl-C on again, which would cut the cleaning short."""
    _ignore_signals()
    raise KeyboardInterrupt


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt)
    try:
        with Lab() as lab:
            try:
                wrong = show(lab)
            finally:
                _ignore_signals()
                say("Removing the hosts")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except LabError as error:
        wrong = [str(error)]
    for text in wrong:
        print(text, file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
