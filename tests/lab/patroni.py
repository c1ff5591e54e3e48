"""Debian's Patroni and PostgreSQL, as an application that depends on etcd."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, debian, image
from .host import Host
from .shell import LabError, in_parallel, wait_until

SCOPE = "lab"
# Debian 12's, and Debian's newest. Only from 4.1.1 does Patroni log in again when etcd turns down a lease's renewal.
DEFAULT, NEWEST = "3.0", "newest"
_POSTGRESQL = 15
_PACKAGES = ["patroni", "python3-etcd", f"postgresql-{_POSTGRESQL}"]
_NEEDED_BY_NEWEST = ["python3-consul", "python3-systemd"]
# Debian's unit reads this file.
_CONFIGURATION = "/etc/patroni/config.yml"
_API_PORT = 8008
# What Patroni logs when it gives up the primary, fails to renew the leader lock, or has to take that anew.
_LOSS = re.compile(r"demot(ed|ing)|failed to update leader lock|lost (leader )?lock|acquir\w+ session lock", re.I)


@dataclass(frozen=True)
class Cluster:
    hosts: Sequence[Host]

    def leader(self) -> Host:
        """The host that runs the primary and holds the leader lock."""

        def find() -> Host | None:
            return next((host for host in self.hosts if _answers(host, "primary")), None)

        return wait_until(find, "Patroni's leader", interval=0.5)

    def sql(self, statement: str, on: Host | None = None) -> str:
        """What psql prints, without headings. It runs on the leader unless told otherwise."""
        psql = ["psql", "--username=postgres", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only"]
        return (on or self.leader()).run([*psql, "--command", statement]).stdout.strip()

    def timeline(self) -> int:
        """The leader's. Every promotion raises it."""
        return int(self.sql("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"), 16)

    def started(self) -> str:
        """When PostgreSQL started on the leader."""
        return self.sql("SELECT pg_postmaster_start_time()")

    def losses(self) -> list[str]:
        """The lines in which a Patroni says that it demoted, lost the leader lock, or had to take it anew."""
        lines = (f"{host.name}: {line}" for host in self.hosts for line in journal(host).splitlines())
        return [line for line in lines if _LOSS.search(line)]

    def etcd_url(self) -> str:
        """The client URL that the leader talks to."""
        return re.findall(r"Selected new etcd server (\S+)", journal(self.leader()))[-1]

    def wait_for_renewal(self) -> None:
        """Return once the leader has been through a whole round with etcd that began after this call."""
        leader = self.leader()

        def rounds() -> int:
            return journal(leader).count("the leader with the lock")

        before = rounds()
        _wait(leader, lambda: rounds() >= before + 2, "the leader to renew its lock")


def packages(version: str = DEFAULT) -> Path:
    """An apt repository with Patroni and PostgreSQL, and what they need beyond a host's packages."""
    if version not in (DEFAULT, NEWEST):
        raise LabError(f"The lab has Patroni {DEFAULT} and {NEWEST}, not {version}")

    def build(folder: Path) -> None:
        extra = _NEEDED_BY_NEWEST if version == NEWEST else []
        stable, *_ = debian.download("bookworm", [*_PACKAGES, *extra], folder, needed_on=image.base())
        if version == NEWEST:
            # Both are pure Python, and run on Debian 12's libraries.
            stable.unlink()
            debian.download("sid", ["patroni", "python3-ydiff"], folder)
        debian.write_index(folder)

    return cache.folder(f"programs/apt-patroni-{version}", build)


def install(hosts: Sequence[Host], version: str = DEFAULT) -> None:
    """Only the packages. They make the user `postgres`, who must be able to read a client's key."""
    repository = packages(version)

    def install_one(host: Host) -> None:
        host.offer_packages(repository)
        host.write("/etc/postgresql-common/createcluster.d/lab.conf", "create_main_cluster = false\n")
        host.run(["apt-get", "install", "--yes", "--no-install-recommends", *_PACKAGES], timeout=900)

    in_parallel(install_one, hosts)


def cluster(hosts: Sequence[Host], etcd3: Mapping[str, Any], version: str = DEFAULT) -> Cluster:
    """The first host leads, and the others replicate. `etcd3` is that section of Patroni's configuration.

    A host that has been through `install` keeps its version.
    """
    install([host for host in hosts if not host.exists("/usr/bin/patroni")], version)
    for host in hosts:
        _start(host, etcd3, "primary" if host is hosts[0] else "replica")
    return Cluster(tuple(hosts))


def journal(host: Host) -> str:
    """All that Patroni and its PostgreSQL have logged there."""
    return host.run(["journalctl", "--no-pager", "--output=cat", "--unit=patroni"]).stdout


def _start(host: Host, etcd3: Mapping[str, Any], role: str) -> None:
    host.write(_CONFIGURATION, json.dumps(_configuration(host, etcd3), indent=2))
    host.run(["systemctl", "enable", "--now", "patroni"])
    _wait(host, lambda: _answers(host, role), f"a {role} on {host.name}")


def _configuration(host: Host, etcd3: Mapping[str, Any]) -> dict[str, Any]:
    """It leaves ttl, loop_wait and retry_timeout at Patroni's defaults."""
    return {
        "scope": SCOPE,
        "name": host.name,
        "etcd3": dict(etcd3),
        "restapi": {"listen": f"{host.address}:{_API_PORT}", "connect_address": f"{host.address}:{_API_PORT}"},
        "bootstrap": {
            # Patroni would write an empty section again in every round, and so notice a lost token before it matters.
            "dcs": {"maximum_lag_on_failover": 1048576},
            "initdb": ["no-sync", {"encoding": "UTF8"}, {"locale": "C"}],
        },
        "postgresql": {
            "listen": f"{host.address}:5432",
            "connect_address": f"{host.address}:5432",
            "use_unix_socket": True,
            "use_unix_socket_repl": True,
            "bin_dir": f"/usr/lib/postgresql/{_POSTGRESQL}/bin",
            "data_dir": f"/var/lib/postgresql/{_POSTGRESQL}/{SCOPE}",
            "authentication": {"superuser": {"username": "postgres"}, "replication": {"username": "replicator"}},
            "parameters": {"unix_socket_directories": "/var/run/postgresql"},
            "pg_hba": ["local all all trust", "local replication all trust", "host replication all samenet trust"],
        },
        # A lab host shares the machine's kernel, which a watchdog would reset.
        "watchdog": {"mode": "off"},
    }


def _answers(host: Host, check: str) -> bool:
    """Whether one of the health checks of Patroni's REST API passes."""
    url = f"http://{host.address}:{_API_PORT}/{check}"
    return host.is_on and host.run(["curl", "--silent", "--fail", "--max-time", 10, url], check=False).returncode == 0


def _wait(host: Host, probe: Callable[[], bool], what: str) -> None:
    try:
        wait_until(probe, what, 120, interval=0.5)
    except LabError as error:
        raise LabError(f"{error}:\n{host.journal('patroni', 100)}") from None
