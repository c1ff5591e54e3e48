"""Every process of a lab lives in one of its cgroups, which is how they are all found and ended."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .shell import LabError, wait_until


@dataclass(frozen=True)
class Cgroup:
    path: Path

    @classmethod
    def of_lab(cls, name: str) -> Cgroup:
        for mount in (Path("/sys/fs/cgroup"), Path("/sys/fs/cgroup/unified")):
            if (mount / "cgroup.controllers").exists():
                return cls(mount / f"quorate-lab-{name}")
        raise LabError("The lab needs cgroup2 at /sys/fs/cgroup or /sys/fs/cgroup/unified")

    def child(self, name: str) -> Cgroup:
        return Cgroup(self.path / name)

    def wrap(self, *command: object) -> list[str]:
        """A command line that runs ``command`` in this cgroup."""
        self.path.mkdir(parents=True, exist_ok=True)
        return ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.path / "cgroup.procs"), *map(str, command)]

    def destroy(self) -> None:
        """Kill everything in and below this cgroup at once, and remove it."""
        wait_until(self._try_to_destroy, f"the processes of {self.path} to end", interval=0.01)

    def _try_to_destroy(self) -> bool:
        if not self.path.exists():
            return True
        (self.path / "cgroup.kill").write_text("1")
        with suppress(OSError):
            for folder in sorted(self.path.glob("**/"), reverse=True):
                folder.rmdir()
        return not self.path.exists()
