"""Looking at etcd through etcdctl, independently of the collection."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import TYPE_CHECKING, Any, NamedTuple

from . import programs
from .shell import LabError, wait_until

if TYPE_CHECKING:
    from .host import Host


class Tls(NamedTuple):
    """A client's CA, certificate and key."""

    ca: str
    cert: str
    key: str

    def read_from(self, host: Host) -> Tls:
        """These files of a host as PEM text, for the witness."""
        return Tls(*map(host.read, self))


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    peer_urls: list[str]
    client_urls: list[str]
    is_learner: bool


@dataclass(frozen=True)
class Status:
    cluster_id: str
    member_id: str
    leader_id: str
    version: str
    revision: int
    db_size: int

    @property
    def is_leader(self) -> bool:
        return self.member_id == self.leader_id


def etcdctl(
    host: Host,
    *args: object,
    tls: tuple[str, str, str] | None = None,
    endpoint: str | None = None,
    version: str | None = None,
    check: bool = True,
    input: str | None = None,
) -> CompletedProcess[str]:
    """Run the lab's etcdctl on a host, by default against that host's own client port."""
    tls = tls or host.tls
    program = programs.on_host(programs.etcd(version or host.etcd or programs.DEFAULT) / "etcdctl")
    options = [f"--endpoints={endpoint or ('https' if tls else 'http') + f'://{host.address}:2379'}"]
    if tls:
        options += [f"--{name}={path}" for name, path in zip(("cacert", "cert", "key"), tls, strict=True)]
    return host.run(["env", "ETCDCTL_API=3", program, *options, *args], check=check, input=input)


def _ask(host: Host, *args: object, **options: Any) -> Any:
    return json.loads(etcdctl(host, "--write-out=json", *args, **options).stdout)


def members(host: Host, **options: Any) -> list[Member]:
    """The members by name. One that never started has an empty name."""
    # The etcdctl of 3.4 knows learners and, unlike later ones, asks in a way that needs no quorum.
    listed = _ask(host, "member", "list", **{"version": "3.4", **options})["members"]
    found = [
        Member(
            id=f"{entry['ID']:x}",
            name=entry.get("name", ""),
            peer_urls=entry["peerURLs"],
            client_urls=entry.get("clientURLs", []),
            is_learner=entry.get("isLearner", False),
        )
        for entry in listed
    ]
    return sorted(found, key=lambda member: member.name)


def status(host: Host, timeout: int = 5, **options: Any) -> Status:
    answer = _ask(host, f"--command-timeout={timeout}s", "endpoint", "status", **options)[0]["Status"]
    return Status(
        cluster_id=f"{answer['header']['cluster_id']:x}",
        member_id=f"{answer['header']['member_id']:x}",
        leader_id=f"{answer.get('leader', 0):x}",
        version=answer["version"],
        revision=answer["header"]["revision"],
        db_size=answer["dbSize"],
    )


def leader(hosts: list[Host], **options: Any) -> Host:
    def find() -> Host | None:
        return next((host for host in hosts if status(host, **options).is_leader), None)

    return wait_until(find, "a leader")


def put(host: Host, key: str, value: str, **options: Any) -> None:
    etcdctl(host, "put", "--", key, value, **options)


def get(host: Host, key: str, **options: Any) -> str | None:
    found = _ask(host, "get", "--", key, **options).get("kvs")
    return base64.b64decode(found[0].get("value", "")).decode() if found else None


def wait_healthy(*hosts: Host, **options: Any) -> None:
    """Return once each host serves a read that needs quorum. This writes nothing."""
    for host in hosts:

        def serves(host: Host = host) -> bool:
            if not host.run(["pgrep", "--exact", "etcd"], check=False).stdout:
                return False
            return etcdctl(host, "--command-timeout=1s", "get", "health", check=False, **options).returncode == 0

        try:
            wait_until(serves, f"etcd on {host.name}")
        except LabError as error:
            raise LabError(f"{error}:\n{host.journal()}") from None
