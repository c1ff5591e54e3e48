"""Running processes, as /proc shows them."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from .poll import attempts

# kubelet waits this long between SIGTERM and SIGKILL too.
_GRACE_SECONDS = 30
# The kernel gives a process's start in ticks of 10 ms, and a program needs longer than this to reach its files.
_CLOCK_SLACK = 0.03
# The kernel follows this many symbolic links too.
_MAX_LINKS = 40
# These are positions in /proc/PID/stat, counted from the field after the program's name.
_STATE_FIELD = 0
_GROUP_FIELD = 2
_START_TIME_FIELD = 19


@dataclass(frozen=True)
class Process:
    pid: int
    argv: tuple[str, ...]
    # None when this user may not read it.
    environment: dict[str, str] | None = field(repr=False)
    # Seconds since the epoch.
    started: float
    # The pid and the start in clock ticks. No other process has the same until the next boot.
    identity: str
    # The service in whose control group it runs, such as etcd.service, or an empty string.
    unit: str
    # The program's path as the process sees it, or an empty string.
    executable: str
    # A signal or a debugger has stopped it.
    stopped: bool = False

    def is_older_than(self, path: str) -> bool:
        """A date in the future would cause a restart at every run, so the time at which it was set counts then."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return False
        now = time.time()
        changed = status.st_mtime if status.st_mtime <= now else status.st_ctime
        return self.started + _CLOCK_SLACK < changed <= now


def read_process(pid: int) -> Process | None:
    """None if there is no such process, or it has ended."""
    status = _read(pid, "stat")
    arguments = _read(pid, "cmdline")
    if not status or not arguments:
        return None
    fields = status.rpartition(")")[2].split()
    ticks = int(fields[_START_TIME_FIELD])
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    variables = _read(pid, "environ")
    pairs = (item.partition("=") for item in (variables or "").split("\0") if item)
    units = re.findall(r"(?m)^\d+:(?:name=systemd)?:.*/([^/\n]+\.service)(?:/|$)", _read(pid, "cgroup") or "")
    try:
        executable = re.sub(r" \(deleted\)$", "", os.readlink(f"/proc/{pid}/exe"))
    except OSError:
        executable = ""
    return Process(
        pid=pid,
        argv=tuple(re.sub(r"\0\Z", "", arguments).split("\0")),
        environment=None if variables is None else {name: value for name, dummy, value in pairs},
        started=time.time() - age,
        identity=f"{pid}.{ticks}",
        unit=units[0] if units else "",
        executable=executable,
        stopped=fields[_STATE_FIELD] in "Tt",
    )


def find_processes(program: str) -> tuple[Process, ...]:
    """The processes of the program with that file name, containers included, oldest first."""
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    # The kernel keeps 15 characters of a name. A script of the same name has its interpreter in argv[0].
    found = (read_process(pid) for pid in pids if _read(pid, "comm") == program[:15] + "\n")
    own = (process for process in found if process and os.path.basename(process.argv[0]) == program)
    return tuple(sorted(own, key=lambda process: process.started))


def find_group(group: int) -> tuple[Process, ...]:
    """The processes of this process group that have not ended."""
    found = []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        fields = (_read(pid, "stat") or "").rpartition(")")[2].split()
        process = read_process(pid) if fields and int(fields[_GROUP_FIELD]) == group else None
        if process:
            found.append(process)
    return tuple(found)


def without_links(pid: int, path: str) -> str:
    """An absolute link in a container would lead to the host's own files, so links are followed by hand."""
    resolved = "/"
    remaining = path.split("/")
    links = 0
    while remaining:
        step = os.path.normpath(os.path.join(resolved, remaining.pop(0)))
        try:
            target = os.readlink(f"/proc/{pid}/root{step}") if step != "/" and links < _MAX_LINKS else ""
        except OSError:
            target = ""
        if not target:
            resolved = step
            continue
        links += 1
        remaining = [*target.split("/"), *remaining]
        if target.startswith("/"):
            resolved = "/"
    return resolved


def _read(pid: int, name: str) -> str | None:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as stream:
            return stream.read().decode("utf-8", "surrogateescape")
    except OSError:
        return None


def terminate(processes: Iterable[Process], signal_number: int = signal.SIGTERM) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, signal_number)


def are_gone(find: Callable[[], Sequence[Process]], seconds: float) -> bool:
    """Wait until `find` gives no process."""
    return any(not find() for dummy in attempts(seconds, 0.1))


def end(find: Callable[[], Sequence[Process]]) -> bool:
    """Ask the processes to end, and kill those that do not. False if one outlives that too."""
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        terminate(find(), signal_number)
        if are_gone(find, _GRACE_SECONDS):
            return True
    return False
