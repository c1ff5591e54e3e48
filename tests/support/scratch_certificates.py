"""A throw-away CA for scratch etcd processes."""

from __future__ import annotations

import subprocess
from pathlib import Path

_NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2")


class Authority:
    def __init__(self, folder: Path, name: str = "ca") -> None:
        self._folder = folder
        self.cert, self._key = self._make(name)

    def issue(self, name: str, usages: str) -> tuple[str, str]:
        """The paths of a certificate for 127.0.0.1 with `name` as its CN, and of its key."""
        extensions = ("basicConstraints=CA:FALSE", f"extendedKeyUsage={usages}", "subjectAltName=IP:127.0.0.1")
        options = [word for extension in extensions for word in ("-addext", extension)]
        return self._make(name, "-CA", self.cert, "-CAkey", self._key, *options)

    def _make(self, name: str, *options: str) -> tuple[str, str]:
        cert, key = (str(self._folder / f"{name}.{end}") for end in ("crt", "key"))
        command = ["openssl", "req", "-x509", *_NEW_KEY, "-subj", f"/CN={name}", "-out", cert, "-keyout", key]
        subprocess.run([*command, *options], check=True, capture_output=True)
        return cert, key
