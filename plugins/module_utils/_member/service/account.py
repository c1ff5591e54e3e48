"""Running a temporary etcd as the member itself runs."""

from __future__ import annotations

from ..._model.services import unit_name
from ..._model.setup import Setup
from ..._runtime.systemd import systemctl

_ACCOUNT_PROPERTIES = "Group,SupplementaryGroups,UMask,WorkingDirectory"


def account_properties(setup: Setup) -> list[str]:
    """The unit's properties with which another etcd can use the member's files, and the member those that it makes."""
    lines = [f"User={setup.user}"]
    if setup.unit_file:
        lines += systemctl("show", f"--property={_ACCOUNT_PROPERTIES}", "--", unit_name(setup.service)).splitlines()
    # systemd shows a working directory that may be missing with a `!`, and takes it with a `-`.
    return [line.replace("=!", "=-") for line in lines if not line.endswith("=")]
