"""The two transient units with which `readdress` runs a member behind a relay."""

from __future__ import annotations

import os
import shutil

from .._base.folders import relay_folder
from .systemd import show, systemctl


def relay_unit(service: str) -> str:
    return f"quorate-relay-{_bare(service)}.service"


def relayed_unit(service: str) -> str:
    return f"quorate-relayed-{_bare(service)}.service"


def relayed_pid(service: str) -> int:
    return show(relayed_unit(service)).main_pid if os.path.isdir(relay_folder(service)) else 0


def stop_relayed_member(service: str) -> None:
    """It holds the member's data and peer port, so it ends before anything else starts or moves them."""
    folder = relay_folder(service)
    if not os.path.isdir(folder):
        return
    for unit in (relayed_unit(service), relay_unit(service)):
        # A transient unit that has ended is not known any more, which is no error here.
        systemctl("stop", "--", unit, check=False)
        systemctl("reset-failed", "--", unit, check=False)
    shutil.rmtree(folder)


def _bare(service: str) -> str:
    return service.replace("@", "-")
