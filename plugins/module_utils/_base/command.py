"""Running a program on the managed host, never through a shell."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from .architecture import architecture_environment
from .errors import QuorateError
from .poll import attempts

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_WATCH_SECONDS = 0.2
_CLEAN_UP_SECONDS = 5


class CommandStoppedError(QuorateError):
    """A watched program was stopped before its end."""

    def __init__(self, program: str, stderr: str) -> None:
        super().__init__(f"{program} was stopped before its end.")
        self.stderr = stderr


def which(name: str, *folders: str) -> str:
    """Return the program's path, or an empty string.

    It looks in `folders`, in PATH, and then in the system's folders, because sudo often shortens PATH.
    """
    return shutil.which(name, path=os.pathsep.join(filter(None, (*folders, os.getenv("PATH"), _SYSTEM_PATH)))) or ""


def run(
    argv: Sequence[str],
    *,
    check: bool = True,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = 120,
    cwd: str | None = None,
    output: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[str]:
    program = _program(argv[0])
    try:
        done = subprocess.run(
            [program, *argv[1:]],
            input=stdin,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            encoding="utf-8",
            errors="replace",
            env=_environment(env),
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise QuorateError(f"`{' '.join(argv)}` did not end within {timeout} s.") from None
    except OSError as error:
        raise QuorateError(f"{program} cannot be run: {error.strerror}.") from None
    if check and done.returncode:
        raise QuorateError(f"`{' '.join(argv)}` failed: {(done.stderr or done.stdout or '').strip()[-2000:]}")
    return done


def run_watched(
    argv: Sequence[str],
    should_stop: Callable[[str], bool],
    *,
    env: Mapping[str, str],
    timeout: float,
    cwd: str | None = None,
    output: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a program that reports a failure long before it ends.

    It is stopped at the time-out, or once `should_stop` is true of the whole lines that it has written to stderr.
    """
    program = _program(argv[0])
    try:
        process = subprocess.Popen(
            [program, *argv[1:]],
            stdin=subprocess.DEVNULL,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=_environment(env),
        )
    except OSError as error:
        raise QuorateError(f"{program} cannot be run: {error.strerror}.") from None
    stderr_so_far = ""
    with process:
        try:
            for dummy in attempts(timeout, 0):
                try:
                    stdout, stderr = process.communicate(timeout=_WATCH_SECONDS)
                    return subprocess.CompletedProcess(argv, process.returncode, _text(stdout), _text(stderr))
                except subprocess.TimeoutExpired as running:
                    stderr_so_far = _text(running.stderr).rpartition("\n")[0] or stderr_so_far
                if should_stop(stderr_so_far):
                    break
        finally:
            _stop(process)
    raise CommandStoppedError(program, stderr_so_far)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Interrupt the program before killing it, so that it can release its locks."""
    if process.poll() is not None:
        return
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=_CLEAN_UP_SECONDS)
    process.kill()


def _text(printed: bytes | None) -> str:
    return (printed or b"").decode("utf-8", "replace")


def _program(name: str) -> str:
    program = which(name)
    if not program:
        raise QuorateError(f"The program {name} is missing. Install it and run again.")
    return program


def _environment(given: Mapping[str, str] | None) -> dict[str, str]:
    """Leave out inherited etcd variables, because etcd's tools refuse a variable that repeats a flag."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("ETCD_", "ETCDCTL_"))}
    return {**inherited, **architecture_environment(), "LC_ALL": "C.UTF-8", **(given or {})}
