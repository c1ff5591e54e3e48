"""Hosts that come back when they reboot. On its own, the container of a host that reboots just ends."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .host import Host


@contextmanager
def allowed(hosts: Sequence[Host], pause: float = 0) -> Iterator[Counter[str]]:
    """Gives the count of each host's boots. A host stays off for ``pause`` seconds."""
    boots: Counter[str] = Counter()
    ended = threading.Event()

    def watch(host: Host) -> None:
        while not ended.wait(0.05):
            if not host.is_on:
                host.power_off()
                ended.wait(pause)
                host.power_on()
                boots[host.name] += 1

    threads = [threading.Thread(target=watch, args=(host,)) for host in hosts]
    for host, thread in zip(hosts, threads, strict=True):
        # `shutdown` hands its order to logind.
        host.run("systemctl unmask systemd-logind")
        thread.start()
    try:
        yield boots
    finally:
        ended.set()
        for thread in threads:
            thread.join()
