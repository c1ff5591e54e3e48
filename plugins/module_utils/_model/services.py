"""The names of systemd services, and where packages put their units."""

from __future__ import annotations

import re

from .._base.errors import QuorateError

# Where packages put their units.
VENDOR_FOLDERS = ("/lib/", "/usr/lib/")
# It confines an etcd whose unit this collection has written.
SANDBOX_DROP_IN = "10-quorate-sandbox.conf"


def unit_name(service: str) -> str:
    """`etcd.service` for `etcd`."""
    if not re.fullmatch(r"[\w:.\\][\w:.\\@-]{0,240}", service, re.ASCII):
        raise QuorateError(f"{service!r} is not the name of a systemd service. Give one such as etcd or etcd@events.")
    return service if service.endswith(".service") else f"{service}.service"


def short_name(unit: str) -> str:
    return re.sub(r"\.service$", "", unit)
