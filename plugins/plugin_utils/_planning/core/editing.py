"""Changing the settings of a member which is stopped or serves nobody, and checking that a setting can be changed."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import Configure, EditManifest
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import PlacedMember
from ..._analysis.hosts.world import Host


def editing(host: Host, settings: Mapping[str, str | None], config_file: str = "") -> Operation:
    """`config_file` is the file that a unit which is still to be written will read."""
    if abilities_of(host).restarts_when_edited:
        return EditManifest(settings)
    return Configure(settings, config_file=config_file)


def require_editable(placed: PlacedMember, settings: Mapping[str, str | None]) -> None:
    origins = placed.host.node.setup.origins
    for key in settings:
        if key in origins and origins[key].locked:
            raise Refusal(
                f"{placed.host.name}: {key} has to change, and cannot be edited, as {origins[key].locked}.",
                code=RefusalCode.UNSUPPORTED,
            )
