"""A client that writes throughout a change, and then says how long it waited and what was lost."""

from __future__ import annotations

import json
import os
import select
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .host import Host
from .shell import LabError
from .workspace import Workspace

Credentials = tuple[str | Path, str | Path, str | Path]


@dataclass(frozen=True)
class Result:
    acknowledged: int
    missing: list[str]
    longest_pause: float
    foreign: list[str]


class Witness:
    """Entering waits for the first acknowledged write. Leaving stops, verifies and sets ``result``."""

    result: Result

    def __init__(
        self, workspace: Workspace, endpoints: Iterable[Host | str], tls: Credentials | None, login: dict[str, str]
    ) -> None:
        self._workspace = workspace
        self._targets = [
            f"{endpoint.address}:2379" if isinstance(endpoint, Host) else endpoint.rpartition("://")[2].rstrip("/")
            for endpoint in endpoints
        ]
        self._tls = tls
        self._login = login

    def __enter__(self) -> Self:
        folder = self._workspace.scratch("witness")
        self._log = folder / "errors"
        self._cgroup = self._workspace.cgroup.child(folder.name)
        environment = {"PYTHONPATH": str(Path(__file__).parents[1]), "GRPC_DNS_RESOLVER": "native"}
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                self._cgroup.wrap(sys.executable, "-m", "lab.witness_client", *self._targets),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, **environment},
                bufsize=0,
                start_new_session=True,
            )
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._answers = self._process.stdin, self._process.stdout
        try:
            self.use_tls(self._tls)
            self._receive("got no write acknowledged")
        except BaseException:
            self._end()
            raise
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        try:
            if error_type is None:
                self._orders.close()
                self.result = Result(**self._receive("could not check its writes"))
        finally:
            self._end()

    def use_tls(self, tls: Credentials | None) -> None:
        """Connect anew with this CA, certificate and key, each a controller file or PEM text."""
        credentials = dict(self._login)
        if tls:
            folder = self._workspace.scratch("credentials")
            for name, source in zip(("ca_cert", "cert_cert", "cert_key"), tls, strict=True):
                (folder / name).write_text(str(source) if "-----BEGIN" in str(source) else Path(source).read_text())
                credentials[name] = str(folder / name)
        self._orders.write(json.dumps(credentials).encode() + b"\n")

    def _receive(self, failure: str) -> Any:
        readable, _, _ = select.select([self._answers], [], [], 90)
        line = self._answers.readline() if readable else b""
        if not line:
            raise LabError(f"The witness {failure}:\n{self._log.read_text()[-4000:]}")
        return json.loads(line)

    def _end(self) -> None:
        self._process.kill()
        self._process.wait()
        self._orders.close()
        self._answers.close()
        self._cgroup.destroy()
