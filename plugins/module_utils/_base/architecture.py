"""This host's architecture, and the variable without which etcd exits on one that it does not support.

Upstream's 3.3 and 3.4 support neither arm nor arm64, and check that even for `--version`.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Mapping

_VARIABLE = "ETCD_UNSUPPORTED_ARCH"
_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64", "armv6l": "arm", "armv7l": "arm", "i686": "386"}


def go_architecture() -> str:
    return _GO_NAMES.get(platform.machine(), platform.machine())


def keep_architecture(variables: Mapping[str, str]) -> None:
    """Pass the variable on from a member's service to every etcd that this process starts."""
    if variables.get(_VARIABLE):
        os.environ[_VARIABLE] = variables[_VARIABLE]


def architecture_environment() -> dict[str, str]:
    value = os.environ.get(_VARIABLE) or ("" if go_architecture() == "amd64" else go_architecture())
    return {_VARIABLE: value} if value else {}
