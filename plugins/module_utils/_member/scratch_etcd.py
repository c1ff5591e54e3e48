"""An etcd that runs for a moment on a copy of some data, on loopback, where no member and no client finds it."""

from __future__ import annotations

import socket
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TypeVar

from .._base.architecture import architecture_environment
from .._base.errors import QuorateError
from .._base.poll import attempts
from .service import telling_lines

T = TypeVar("T")

# No alarm is raised for the size of a copy.
_QUOTA = 1 << 36
_STOP_SECONDS = 60


def free_addresses(count: int) -> list[str]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [f"127.0.0.1:{probe.getsockname()[1]}" for probe in probes]


def ask_scratch_etcd(
    binary: str, data_dir: str, client_url: str, peer_url: str, flags: Sequence[str], ask: Callable[[], T], wait: float
) -> T:
    """Run etcd until `ask` returns, and does not raise. If it never does, the error is what etcd's log tells."""
    command = [
        # If this process is killed, etcd still ends.
        *("timeout", f"--kill-after={_STOP_SECONDS}", f"{wait + _STOP_SECONDS:g}", binary),
        f"--data-dir={data_dir}",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
        f"--quota-backend-bytes={_QUOTA}",
        *flags,
    ]
    with open(f"{data_dir}/log", "w+", encoding="utf-8", errors="replace") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=architecture_environment()
        )
        try:
            for _ in attempts(wait, 0.1):
                if process.poll() is not None:
                    break
                with suppress(QuorateError):
                    return ask()
        finally:
            process.terminate()
            process.wait()
        log.seek(0)
        raise QuorateError(telling_lines(log.read().splitlines()))
