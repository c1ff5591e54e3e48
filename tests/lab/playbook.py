"""Running ansible-playbook as a user does, and reading what it printed."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import checkout
from .cgroups import Cgroup
from .shell import LabError, wait_until

PLAIN_CALLBACK = "quorate.etcd.plain"


@dataclass(frozen=True)
class Run:
    rc: int
    output: str = field(repr=False)
    seconds: float

    @property
    def recap(self) -> dict[str, dict[str, int]]:
        _, _, table = self.output.rpartition("PLAY RECAP")
        return {
            host: {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", counts)}
            for host, counts in re.findall(r"^(\S+)\s+: (ok=\d.*)", table, re.MULTILINE)
        }

    @property
    def changed(self) -> int:
        if "PLAY RECAP" not in self.output:
            raise LabError(f"The run ended without a recap:\n{self.output}")
        return sum(counts["changed"] for counts in self.recap.values())


class PlaybookFailed(LabError):
    def __init__(self, run: Run) -> None:
        super().__init__(f"ansible-playbook exited with {run.rc}:\n{run.output}")
        self.run = run


def ansible_bin() -> Path:
    return Path(os.environ.get("QUORATE_ANSIBLE_BIN") or Path(sys.executable).parent)


def environment(folder: Path) -> dict[str, str]:
    """This process's environment with the lab's Ansible settings in place of the user's."""
    config = folder / "ansible.cfg"
    config.touch()
    return {
        **{key: value for key, value in os.environ.items() if not key.startswith("ANSIBLE_")},
        "PATH": f"{ansible_bin()}:{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "ANSIBLE_CONFIG": str(config),
        "ANSIBLE_HOME": str(folder),
        "ANSIBLE_COLLECTIONS_PATH": str(checkout.collections_path()),
        "ANSIBLE_FORKS": "10",
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_INVENTORY_UNPARSED_FAILED": "1",
    }


def _with_callback(env: Mapping[str, str]) -> Mapping[str, str]:
    """The callback that the README recommends, unless the test names another, or runs a release that may lack it."""
    if env.get("ANSIBLE_COLLECTIONS_PATH") != str(checkout.collections_path()):
        return env
    return {"ANSIBLE_STDOUT_CALLBACK": PLAIN_CALLBACK, **env}


class RunningPlaybook:
    def __init__(
        self,
        arguments: Sequence[object],
        env: Mapping[str, str],
        folder: Path,
        cgroup: Cgroup,
        *,
        program: Path | None = None,
        cwd: Path | None = None,
        check_result: Callable[[Run], None] | None = None,
    ) -> None:
        self._check_result = check_result
        self._log = folder / "output"
        self._cgroup = cgroup
        self._started = time.monotonic()
        self._seen = 0
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                cgroup.wrap(program or ansible_bin() / "ansible-playbook", *arguments),
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=env if program else _with_callback(env),
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def wait_for(self, text: str, timeout: float = 300) -> None:
        """Return once ``text`` is printed, after whatever the previous call waited for."""

        def settled() -> bool:
            return not self.running or text in self.output[self._seen :]

        try:
            wait_until(settled, "the playbook", timeout, interval=0.02)
            self._seen = self.output.index(text, self._seen) + len(text)
        except (LabError, ValueError):
            raise LabError(f"The playbook did not print {text!r}:\n{self.kill().output}") from None

    def follow(self) -> None:
        """Print the output as it comes, until the run ends."""
        with self._log.open(encoding="utf-8", errors="replace") as log:

            def ended() -> bool:
                running = self.running
                print(log.read(), end="", flush=True)
                return not running

            wait_until(ended, "the playbook", timeout=900)

    def wait(self, check: bool = True, timeout: float = 900) -> Run:
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise LabError(f"The playbook still ran after {timeout:g} s:\n{self.kill().output}") from None
        run = Run(self._process.returncode, self.output, time.monotonic() - self._started)
        if check and run.rc:
            raise PlaybookFailed(run)
        if self._check_result:
            self._check_result(run)
        return run

    def kill(self) -> Run:
        """SIGKILL the run with its workers, which newer Ansible moves out of the process group."""
        self._process.kill()
        self._cgroup.destroy()
        return self.wait(check=False)
