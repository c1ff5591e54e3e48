"""etcd's automatic compaction, without which every write stays in the database for ever."""

from __future__ import annotations

import re
from collections.abc import Mapping

MODE = "ETCD_AUTO_COMPACTION_MODE"
RETENTION = "ETCD_AUTO_COMPACTION_RETENTION"
# Some releases have no default mode in a YAML file, so it is written too.
HOURLY = {MODE: "periodic", RETENTION: "1h"}
GROWS_FOR_EVER = "Every write stays in the database until that reaches its quota, and then the cluster takes no more."


def compacts(settings: Mapping[str, str]) -> bool:
    """A retention such as `0` or `0s` turns it off."""
    return bool(re.search("[1-9]", settings.get(RETENTION, "")))


def compaction_for(chosen: Mapping[str, str | None]) -> dict[str, str]:
    """The settings of a new cluster. What the operator has `chosen`, also to be unset, comes first."""
    if RETENTION in chosen or chosen.get(MODE) == "revision":
        return {key: chosen[key] or "" for key in HOURLY if chosen.get(key)}
    return dict(HOURLY)
