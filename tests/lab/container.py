"""One boot of one host: systemd-nspawn on an overlay, in a cgroup of its own."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .cgroups import Cgroup
from .shell import LabError, wait_until

# nspawn wants the unified hierarchy and a /run/systemd, and the machine need have neither.
_BOOT = """
mount -t overlay overlay -o "$1" "$2"
shift 2
mount -t tmpfs tmpfs /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /run/systemd
mount -t tmpfs tmpfs /run/systemd
exec systemd-nspawn "$@"
"""


@dataclass(frozen=True)
class Blueprint:
    name: str
    disk: Path
    layers: tuple[Path, ...]
    read_only: dict[str, Path]
    shared: dict[str, Path]
    network: Path
    cgroup: Cgroup


class Container:
    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._log = blueprint.disk / "nspawn.log"
        disk = blueprint.disk
        overlay = f"lowerdir={':'.join(map(str, blueprint.layers))},upperdir={disk}/upper,workdir={disk}/work"
        options = [
            "--boot",
            f"--directory={disk}/root",
            f"--machine={blueprint.name}",
            f"--network-namespace-path={blueprint.network}",
            "--register=no",
            "--keep-unit",
            "--resolv-conf=off",
            "--timezone=off",
            "--link-journal=no",
            "--console=passive",
            "--system-call-filter=@keyring bpf",
            *(f"--bind-ro={source}:{target}" for target, source in blueprint.read_only.items()),
            *(f"--bind={source}:{target}" for target, source in blueprint.shared.items()),
        ]
        command = blueprint.cgroup.wrap(
            "unshare", "--mount", "sh", "-ec", _BOOT, "sh", overlay, disk / "root", *options
        )
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"PATH": os.environ["PATH"], "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1", "SYSTEMD_NSPAWN_LOCK": "0"},
                start_new_session=True,
                umask=0o022,
            )
        self.pid = wait_until(self._find_systemd, f"systemd on {blueprint.name}", interval=0.02)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._blueprint.cgroup.destroy()
        self._process.wait()

    def _find_systemd(self) -> int | None:
        """The machine's number for the host's PID 1, once that takes requests."""
        if not self.alive:
            raise LabError(f"{self._blueprint.name} did not boot:\n{self._log.read_text()}")
        processes = self._blueprint.cgroup.path / "payload/init.scope/cgroup.procs"
        for pid in processes.read_text().split() if processes.exists() else []:
            try:
                is_first = f"NSpid:\t{pid}\t1\n" in Path(f"/proc/{pid}/status").read_text()
            except OSError:
                continue
            if is_first and Path(f"/proc/{pid}/root/run/systemd/private").exists():
                return int(pid)
        return None
