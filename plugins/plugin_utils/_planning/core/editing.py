"""The operation that changes the settings of a member which is stopped, or which serves nobody."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import Configure, EditManifest
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.world import Host


def editing(host: Host, settings: Mapping[str, str | None], config_file: str = "") -> Operation:
    """`config_file` is the file that a unit which is still to be written will read."""
    if abilities_of(host).restarts_when_edited:
        return EditManifest(settings)
    return Configure(settings, config_file=config_file)
