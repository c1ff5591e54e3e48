"""How a program runs on this host, whatever runs it. The implementations are `SystemdUnit` and `StaticPod`."""

from __future__ import annotations

import abc
import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from .._base.files import FileEdit, Reader
from .._base.process import Process
from .._formats.flags import Flag
from .starts import LINES, Start, last_start


@dataclass(frozen=True)
class Program:
    """What a runtime must know of etcd or of kube-apiserver."""

    # The file name of the program.
    name: str
    # This finds the processes that run with the given flags. Nothing else links a pod's process to its manifest.
    find: Callable[[tuple[str, ...]], list[Process]]
    # A container that has this flag runs the program, whatever its command is.
    marker: str = ""


class Runtime(abc.ABC):
    # The unit's name or the manifest's path. It is the same whether the program runs or not.
    name: str
    # This is true if the runtime replaces the process by itself when the files change.
    follows_files: ClassVar[bool]

    @property
    @abc.abstractmethod
    def files(self) -> tuple[str, ...]:
        """The files that define the program."""

    @abc.abstractmethod
    def flags(self, read: Reader) -> tuple[Flag, ...]:
        """The flags that the program would get now, each traced to where it is written."""

    @abc.abstractmethod
    def processes(self) -> list[Process]:
        """The running process. There are two while one replaces the other."""

    @abc.abstractmethod
    def start(self) -> None:
        """Start the program, even if it is kept stopped. Do not wait for it: without quorum etcd is never ready."""

    @abc.abstractmethod
    def stop(self, *, keep_stopped: bool = False) -> None:
        """Returns when its process is gone. With `keep_stopped`, not even a reboot starts it before `start`."""

    @abc.abstractmethod
    def restart(self, unchanged: Iterable[Process]) -> None:
        """Have the process replaced, without waiting. `unchanged` are those whose flags the files still give."""

    @property
    @abc.abstractmethod
    def kept_stopped(self) -> bool:
        """Whether `stop` has been told to keep it stopped, and `start` has not been called since."""

    @abc.abstractmethod
    def count_exits(self) -> Callable[[], float]:
        """Return a counter of the exits since the last start. It gives infinity once the runtime has given up."""

    @abc.abstractmethod
    def starts(self, since: float, lines: int = LINES) -> list[Start]:
        """Its newest starts, oldest first, with the lines written since that time, in seconds of the epoch."""

    def log(self, since: float, outcome: re.Pattern[str]) -> list[str]:
        """The newest lines of its last start alone. `outcome` matches a line that shows how a start went."""
        starts = self.starts(since)
        running_for = None
        if len(starts) > 1:
            running_for = min((time.time() - process.started for process in self.processes()), default=None)
        return last_start(starts, outcome, running_for).texts

    def note_edits(self) -> None:
        """After its files have been edited with no restart, see to it that the next start follows them."""
        return

    def is_running(self) -> bool:
        return bool(self.processes())

    @abc.abstractmethod
    def is_stopped(self) -> bool:
        """Whether the runtime is not going to start the program."""

    @abc.abstractmethod
    def start_hint(self) -> str:
        """Tell the operator how to start the program at once, in full sentences."""

    def refusal(self) -> str:
        """Return why the program cannot be started or stopped now, with the fix. Return "" if it can."""
        return ""

    def on_host(self, path: str) -> str:
        """The host's name for a file that the program sees."""
        return path

    def inside(self, path: str) -> str:
        """The program's name for a file of the host. Empty when it cannot see the file."""
        return path

    def with_access_to(self, paths: Sequence[str], edits: tuple[FileEdit, ...]) -> tuple[FileEdit, ...]:
        """`edits`, and those that let the program see these files of the host."""
        return edits
