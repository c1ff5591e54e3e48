"""A program that a systemd service runs."""

from __future__ import annotations

import glob
import math
import os
from collections.abc import Callable, Iterable

from .._base.errors import QuorateError
from .._base.files import Reader, write_file
from .._base.process import Process, find_processes, read_process
from .._formats.flags import Flag, parse_flags
from .._model.services import unit_name
from .interface import Program, Runtime
from .launch import load_launch
from .starts import LINES, Start
from .systemd import Unit, reload_units, remove_drop_in, show, systemctl

_KEEP_STOPPED = "/etc/systemd/system/{unit}.d/zz-quorate-held.conf"
_STOP_SECONDS = 600


class SystemdUnit(Runtime):
    follows_files = False

    def __init__(self, service: str, program: Program, shown: Unit | None = None) -> None:
        """`shown` names the unit's files, where the caller has them already or systemd does not know them."""
        self.name = shown.name if shown else unit_name(service)
        self._program = program
        self._shown = shown
        self._drop_in = _KEEP_STOPPED.format(unit=self.name)

    @property
    def files(self) -> tuple[str, ...]:
        return (self._shown or show(self.name)).files

    def flags(self, read: Reader) -> tuple[Flag, ...]:
        launch = load_launch(self._shown or show(self.name), read)
        command = launch.command(self._program.name)
        if command and command.uncertain:
            raise QuorateError(
                f"{command.program.text.place}: a shell sets variables before it starts {self._program.name}, so its "
                "flags cannot be determined. Load them with EnvironmentFile=, or give the file with the endpoints as "
                "`path`."
            )
        words = command.arguments if command else launch.argv()
        flags = parse_flags(words)
        # Other words count as nameless flags, so that an edit is caught if it pulls the next line into the command.
        taken = {id(word) for flag in flags for word in flag.words}
        return (*flags, *(Flag("", word.text, (word,)) for word in words if id(word) not in taken))

    def processes(self) -> list[Process]:
        """If the program is built into another, as in k3s and microk8s, return the unit's main process."""
        own = [process for process in find_processes(self._program.name) if process.unit == self.name]
        if own:
            return own
        main = read_process(show(self.name).main_pid)
        return [main] if main else []

    def is_running(self) -> bool:
        """A service that waits for systemd's next attempt counts as running, because it is meant to run."""
        return bool(self.processes()) or show(self.name).state == "activating"

    def is_stopped(self) -> bool:
        return show(self.name).state in ("inactive", "failed")

    def start_hint(self) -> str:
        if self.kept_stopped:
            return f"Run `rm {self._drop_in} && systemctl daemon-reload && systemctl start {self.name}` there."
        if self.is_stopped():
            # systemd refuses to start a unit that has failed too often, until it is told to forget that.
            return f"Run `systemctl reset-failed {self.name}; systemctl start {self.name}` there."
        return f"Run `systemctl restart {self.name}` there."

    def start(self) -> None:
        remove_drop_in(self._drop_in)
        self._queue_job("start")

    def stop(self, *, keep_stopped: bool = False) -> None:
        if keep_stopped:
            note = "# quorate.etcd keeps this service stopped until a restore of etcd is finished."
            write_file(self._drop_in, f"{note}\n[Unit]\nConditionPathExists=!{self._drop_in}\n")
            reload_units()
        systemctl("stop", "--", self.name, timeout=_STOP_SECONDS)

    def restart(self, unchanged: Iterable[Process]) -> None:
        self._queue_job("restart")

    @property
    def kept_stopped(self) -> bool:
        return os.path.exists(self._drop_in)

    def count_exits(self) -> Callable[[], float]:
        def exits() -> float:
            shown = systemctl("show", "--property=ActiveState,SubState,Job,NRestarts", "--", self.name)
            unit = dict(line.partition("=")[::2] for line in shown.splitlines())
            if unit["ActiveState"] in ("failed", "inactive") and unit.get("Job", "") in ("", "0"):
                return math.inf
            restarts = int(unit.get("NRestarts") or 0)
            # systemd has not yet counted the exit of a service that waits for its restart.
            return restarts + 1 if unit["SubState"].startswith("auto-restart") else restarts

        return exits

    def starts(self, since: float, lines: int = LINES) -> list[Start]:
        from .journal import read_starts

        return read_starts(self.name, since, lines)

    def note_edits(self) -> None:
        if show(self.name).reload_owed:
            reload_units()

    def _queue_job(self, verb: str) -> None:
        self.note_edits()
        # This also sets the count of restarts to 0.
        systemctl("reset-failed", "--", self.name, check=False)
        systemctl(verb, "--no-block", "--", self.name)


def units_kept_stopped() -> set[str]:
    return {path.split("/")[-2][: -len(".d")] for path in glob.glob(_KEEP_STOPPED.format(unit="*"))}
