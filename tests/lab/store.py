"""Places for off-site backups: a real MinIO on a host, and an account that other hosts reach over SFTP."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import programs
from .host import Host
from .shell import in_parallel, wait_until
from .templating import render

MINIO_DATA = "/srv/minio"
_PORT = 9000
_KEYS = "/etc/ssh/authorized_keys"


@dataclass(frozen=True)
class Store:
    host: Host
    location: str
    password: str
    environment: Mapping[str, str]

    @property
    def variables(self) -> dict[str, Any]:
        return {
            "etcd_backup_repository": self.location,
            "etcd_backup_password": self.password,
            "etcd_backup_environment": dict(self.environment),
        }

    @property
    def secrets(self) -> list[str]:
        return [self.password, *(value for key, value in self.environment.items() if "SECRET" in key)]

    @property
    def login(self) -> dict[str, str]:
        """The environment with which restic opens the repository."""
        return {**self.environment, "RESTIC_REPOSITORY": self.location, "RESTIC_PASSWORD": self.password}

    def restic(self, *args: str, on: Host | None = None) -> str:
        """Run the lab's own restic on the repository."""
        script = "".join(f"export {key}='{value}'\n" for key, value in self.login.items()) + 'exec "$@"'
        program = programs.on_host(programs.restic())
        return (on or self.host).run(["sh", "-s", program, "--no-cache", "--no-lock", *args], input=script).stdout

    def names(self, on: Host | None = None) -> list[str]:
        """The backups' names, the oldest first."""
        tags = (tag for one in json.loads(self.restic("snapshots", "--json", on=on)) or () for tag in one["tags"])
        names = [tag.removeprefix("name=") for tag in tags if tag.startswith("name=")]
        return sorted(names, key=lambda name: name.split("-")[2])


def offer_restic(hosts: Iterable[Host], version: str = "0.14") -> None:
    """Let apt see Debian 12's restic, or with `"newest"` Debian unstable's."""
    in_parallel(lambda host: host.offer_packages(programs.restic_packages(version)), list(hosts))


def minio(host: Host) -> Store:
    """The bucket and the repository do not exist yet."""
    user, key = "backup", secrets.token_hex(12)
    unit = render("minio.service", program=programs.on_host(programs.minio()), user=user, key=key, data=MINIO_DATA)
    host.write("/etc/systemd/system/minio.service", unit)
    host.run(f"mkdir -p {MINIO_DATA} && systemctl enable --now minio")
    wait_ready(host)
    environment = {"AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": key}
    return Store(host, f"s3:http://{host.address}:{_PORT}/etcd", secrets.token_hex(12), environment)


def wait_ready(host: Host) -> None:
    asking = f"import urllib.request; urllib.request.urlopen('http://127.0.0.1:{_PORT}/minio/health/cluster')"
    wait_until(lambda: host.run(["python3", "-c", asking], check=False).returncode == 0, "MinIO", 120, interval=0.5)


def sftp(host: Host, clients: Iterable[Host]) -> Store:
    """Root on each client gets a key for the account."""
    host.run("useradd --create-home --password '*' restic")
    keys = []
    for client in clients:
        client.run(f"mkdir -p /root/.ssh && ssh-keyscan {host.address} >/root/.ssh/known_hosts")
        client.run("ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519")
        keys.append(client.read("/root/.ssh/id_ed25519.pub"))
    host.write(_KEYS, "\n".join((host.read(_KEYS), *keys)))
    return Store(host, f"sftp:restic@{host.address}:/home/restic/etcd", secrets.token_hex(12), {})
