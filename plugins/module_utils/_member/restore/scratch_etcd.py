"""An etcd that runs for a moment on a copy of some data, and serves nobody but the process that started it.

Every user of a host can connect to loopback. So both of its ports demand a certificate that is made for this one run.
"""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from ..._base.architecture import architecture_environment
from ..._base.command import run
from ..._base.errors import QuorateError
from ..._base.files import write_file
from ..._base.poll import attempts
from ..._base.process import are_gone, find_group
from ..._model.connection import Connection
from ..host.network import free_urls
from ..service.service import is_fault_of_host, summarize_log
from ..tls.new_keys import new_private_key

T = TypeVar("T")

# For data that is restored to be given to a scratch etcd. Its member is alone, so nothing connects to this URL.
LONE_PEER_URL = "https://127.0.0.1:2380"
# A scratch etcd reads its whole database and log before it answers, which may take this long.
SCRATCH_SECONDS = 600
# No alarm is raised for the size of a copy.
_QUOTA = 1 << 36
_STOP_SECONDS = 60
# The extensions are in a file, because `-addext` needs OpenSSL 1.1.1.
# The common name is root, in case the data has authentication on.
_REQUEST = """\
[req]
prompt = no
default_md = sha256
distinguished_name = subject
x509_extensions = extensions
[subject]
CN = root
[extensions]
basicConstraints = critical,CA:true
subjectAltName = IP:127.0.0.1
"""


class NoStartError(QuorateError):
    """etcd exited, or did not answer in time. The message is what its log tells."""

    def __init__(self, words: str, has_exited: bool) -> None:
        super().__init__(words if has_exited else f"etcd did not answer in time. {words}")
        # Other data would fare no better.
        self.is_fault_of_host = not has_exited or is_fault_of_host(words)


def ask_scratch_etcd(
    binary: str, data_dir: str, flags: Sequence[str], ask: Callable[[Connection], T], wait: float
) -> T:
    """Run etcd, and call `ask` until it succeeds. `ask` gets a connection with one endpoint, as root.

    Use only that endpoint. The URLs in the member list come from the data, and may be those of a real member.
    """
    client_url, peer_url = free_urls(2)
    with ExitStack() as stack:
        certificate, key = throwaway_certificate(stack.enter_context(tempfile.TemporaryDirectory(dir=data_dir)))
        connection = Connection((client_url,), certificate, certificate, key, tools=os.path.dirname(binary))
        command = [
            # If this process is killed, etcd still ends.
            *("timeout", f"--kill-after={_STOP_SECONDS}", f"{wait + _STOP_SECONDS:g}", binary),
            *flags,
            f"--data-dir={data_dir}",
            f"--listen-client-urls={client_url}",
            f"--advertise-client-urls={client_url}",
            f"--listen-peer-urls={peer_url}",
            f"--quota-backend-bytes={_QUOTA}",
            *_tls_flags("--", certificate, key),
            *_tls_flags("--peer-", certificate, key),
        ]
        log = stack.enter_context(open(f"{data_dir}/log", "w+", encoding="utf-8", errors="replace"))
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=architecture_environment(),
            start_new_session=True,
        )
        try:
            for dummy in attempts(wait, 0.05):
                if process.poll() is not None:
                    break
                with suppress(QuorateError):
                    return ask(connection)
            # The kernel kills a process for want of memory, which says nothing about its data.
            has_exited = process.poll() not in (None, -signal.SIGKILL, 128 + signal.SIGKILL)
        finally:
            _stop(process)
        log.seek(0)
        raise NoStartError(summarize_log(log.read().splitlines()), has_exited)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """The `timeout` of uutils passes no signal on to etcd, so every process of its group gets one."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_STOP_SECONDS)
    if not are_gone(partial(find_group, process.pid), _STOP_SECONDS):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def throwaway_certificate(folder: str) -> tuple[str, str]:
    """The paths of a certificate that is its own CA, and of its key."""
    certificate = f"{folder}/scratch.crt"
    key = f"{folder}/scratch.key"
    request = f"{folder}/scratch.cnf"
    write_file(key, new_private_key(), mode=0o600)
    write_file(request, _REQUEST, mode=0o600)
    run(["openssl", "req", "-new", "-x509", "-config", request, "-key", key, "-out", certificate])
    return certificate, key


def _tls_flags(prefix: str, certificate: str, key: str) -> list[str]:
    return [
        f"{prefix}cert-file={certificate}",
        f"{prefix}key-file={key}",
        f"{prefix}trusted-ca-file={certificate}",
        f"{prefix}client-cert-auth",
    ]
