"""One throw-away host, as a test sees it."""

from __future__ import annotations

import shlex
import shutil
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from subprocess import CompletedProcess
from typing import TYPE_CHECKING, Any

from . import bytecode, fingerprint, image, network, programs
from .container import Blueprint, Container
from .etcd import etcdctl
from .shell import LabError, run

if TYPE_CHECKING:
    from .laboratory import Lab

_ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
}
_WRITE = 'mkdir -p "$(dirname "$1")" && cat >"$1" && chmod "$2" "$1"'


class Host:
    def __init__(self, lab: Lab, name: str, etcd: str | None, disk: bool) -> None:
        self.name = name
        self.fqdn = f"{name}.{network.DOMAIN}"
        self.etcd = etcd
        # The files on this host with which etcdctl() connects when it is given none.
        self.tls: tuple[str, str, str] | None = None
        self._lab = lab
        folder = lab.workspace.scratch("host")
        self._link = network.Link(lab.next_number(), folder / "network")
        self._blueprint = Blueprint(
            name=name,
            disk=lab.workspace.disk / folder.name if disk else folder / "disk",
            layers=(lab.settings_layer, image.base()),
            read_only={programs.MOUNT_POINT: programs.root(), "/etc/hosts": lab.names.for_hosts},
            shared={bytecode.MOUNT_POINT: lab.bytecode},
            network=self._link.namespace,
            cgroup=lab.workspace.cgroup.child(folder.name),
        )
        self._container: Container | None = None

    def __repr__(self) -> str:
        return f"<Host {self.name} {self.address}>"

    @property
    def address(self) -> str:
        return network.address(self._link.number)

    @property
    def address6(self) -> str:
        return network.address6(self._link.number)

    @property
    def is_on(self) -> bool:
        return self._container is not None and self._container.alive

    def run(
        self,
        cmd: str | Sequence[object],
        check: bool = True,
        input: str | None = None,
        timeout: float = 300,
    ) -> CompletedProcess[str]:
        """Run a command as root, without SSH. A string is a script for sh."""
        words = ["sh", "-c", cmd] if isinstance(cmd, str) else [str(word) for word in cmd]
        enter = ["nsenter", f"--target={self._pid}", "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--"]
        done = run(*enter, *words, check=False, input=input, env=_ENVIRONMENT, timeout=timeout, umask=0o022)
        if check and done.returncode:
            shown = cmd if isinstance(cmd, str) else shlex.join(words)
            raise LabError(f"{self.name}: `{shown}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    def read(self, path: str) -> str:
        return self.read_bytes(path).decode()

    def read_bytes(self, path: str) -> bytes:
        return self.outside(path).read_bytes()

    def outside(self, path: str) -> Path:
        """Where the controller has a file of the host."""
        # The host resolves symlinks itself: from here, an absolute one would lead to the machine's own files.
        resolved = self.run(["realpath", "--canonicalize-existing", "--", path]).stdout.removesuffix("\n")
        return Path(f"/proc/{self._pid}/root{resolved}")

    def write(self, path: str, content: str | bytes, mode: int = 0o644) -> None:
        text = content if isinstance(content, str) else content.decode("utf-8", "surrogateescape")
        self.run(["sh", "-c", _WRITE, "sh", path, f"{mode:o}"], input=text)

    def exists(self, path: str) -> bool:
        return self.run(["test", "-e", path], check=False).returncode == 0

    def main_pid(self, unit: str = "etcd") -> int:
        """The unit's main process as the host numbers it, or 0."""
        return int(self.run(["/bin/systemctl", "show", "--property=MainPID", "--value", unit]).stdout)

    def environment(self) -> dict[str, str]:
        """The variables with which etcd runs."""
        entries = self.read(f"/proc/{self.main_pid()}/environ").split("\0")
        return dict(entry.split("=", 1) for entry in entries if entry)

    def journal(self, unit: str = "etcd", lines: int = 50) -> str:
        return self.run(["journalctl", "--no-pager", "--output=cat", f"--lines={lines}", f"--unit={unit}"]).stdout

    def etcdctl(self, *args: object, **options: Any) -> CompletedProcess[str]:
        return etcdctl(self, *args, **options)

    def fingerprint(self) -> dict[str, str]:
        return fingerprint.take(Path(f"/proc/{self._pid}/root"))

    def offer(self, version: str) -> None:
        """Let apt see Debian's packages of this etcd version too."""
        self.offer_packages(programs.etcd_packages(version))

    def offer_packages(self, repository: Path) -> None:
        """Let apt see one of the repositories that `programs` makes."""
        source = f"deb [trusted=yes] file:{programs.on_host(repository)} ./\n"
        self.write(f"/etc/apt/sources.list.d/{repository.name}.list", source)
        self.run(["apt-get", "update"])

    def power_off(self) -> None:
        """Pull the plug: peers get no goodbye, and the disk stays."""
        self._hang_up()
        self._link.destroy()
        if self._container:
            self._container.kill()
            self._container = None

    def power_on(self) -> None:
        """Boot, and return when SSH answers. Other enabled units may still be starting."""
        if self.is_on:
            return
        self.power_off()
        is_new = not self._blueprint.disk.exists()
        if is_new:
            self._format_disk()
        self._link.create()
        self._container = Container(self._blueprint)
        self.run(["systemctl", "start", "ssh.service", "dbus.service"])
        if is_new and self.etcd and programs.has_packages(self.etcd):
            self.offer(self.etcd)

    def reinstall(self) -> None:
        """Come back with an empty disk at the same address."""
        self.destroy()
        self.tls = None
        self.power_on()

    def add_address(self, address: str) -> None:
        """Have one of `lab.free_address()` too, until the next boot."""
        self.run(["ip", "address", "add", f"{address}/24", "dev", "eth0"])

    def readdress(self, address: str = "") -> None:
        """Come back with the same disk and name at new addresses, or at this one, which no running host may have."""
        self.power_off()
        self._link.number = int((address or self._lab.free_address()).rpartition(".")[2])
        self._lab.publish_names()
        self.power_on()

    def destroy(self) -> None:
        self.power_off()
        if self._blueprint.disk.exists():
            shutil.rmtree(self._blueprint.disk)

    def cut_off(self, controller: bool = False) -> None:
        """Lose all traffic to and from the other hosts and, if asked, the controller."""
        if controller:
            self._hang_up()
        self._link.partitioned, self._link.unplugged = True, controller
        self._link.apply()

    def reconnect(self) -> None:
        self._link.partitioned = self._link.unplugged = False
        self._link.apply()

    def cable_cut_open(self) -> AbstractContextManager[tuple[str, str]]:
        return self._link.cut_open()

    def block_port(self, port: int, reject: bool = False) -> None:
        """Drop, or refuse, what anyone else sends to this TCP port."""
        self._link.blocked[port] = "reject with tcp reset" if reject else "drop"
        self._link.apply()

    def unblock_port(self, port: int) -> None:
        self._link.blocked.pop(port, None)
        self._link.apply()

    @property
    def _pid(self) -> int:
        if self._container is None or not self._container.alive:
            raise LabError(f"{self.name} is powered off")
        return self._container.pid

    def _hang_up(self) -> None:
        self._lab.ssh.hang_up(self.address, self.address6, self.fqdn, self.name)

    def _format_disk(self) -> None:
        disk = self._blueprint.disk
        for name in ("upper/etc", "work", "root"):
            (disk / name).mkdir(parents=True)
        (disk / "upper/etc/hostname").write_text(f"{self.name}\n")
        (disk / "upper/etc/machine-id").write_text(f"{uuid.uuid4().hex}\n")
        run("chmod", "-R", "u=rwX,go=rX", disk / "upper")
